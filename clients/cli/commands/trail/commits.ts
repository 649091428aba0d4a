import { findPaths } from "../../../../protocol/config/paths.ts";
import type { Verification } from "../../../../protocol/trail/verify/verify.ts";
import { oneLine } from "../../../../protocol/trail/wording/fields.ts";
import { causeOf } from "../../../../system/errors.ts";
import { EXIT, UsageError } from "../../../../system/exit.ts";
import { Git } from "../../../../system/git/git.ts";
import { findProgram, SYSTEM_PATH } from "../../../../system/programs.ts";
import { defineCommand, JSON_FLAG, type OptionsOf, repeatable, withAction } from "../../command.ts";
import { count, report } from "../../output.ts";
import { table } from "../../table.ts";
import { SealedCommits } from "../../trail/commits.ts";
import { readVerifierKey } from "../../trail/flags.ts";
import { describeConclusions } from "../../trail/verification-text.ts";

const MAX_COMMITS = 100_000;
const HEADING = ["Commit", "Made by", "Evidence", "Subject"];
const UNSEEN = [
  "An agent's edit that a person committed, or a commit whose patch has changed since, as by a squash or a conflict.",
  "An empty commit or a merge that has been rebased since, which has no patch to go by.",
  "Agents outside Garrison, tools that only hold a gateway key, and installs whose trails were not given.",
  "Commits made after a trail was exported, or under a Garrison that sealed none.",
];

const command = defineCommand(
  "tell which commits of a git range a turn or a run made; needs no daemon",
  "trail commits origin/main..HEAD --trail evidence/ada/trail.jsonl",
)
  .argument("<range>")
  .argument("[trails...]", "more trails, as with --trail")
  .option("--trail <file>", "a trail to look in, by default this install's; repeats", repeatable)
  .option(
    "--key <key>",
    "a verifier key, or a file with one; repeats, and each trail must be signed by one",
    repeatable,
  )
  .addOption(JSON_FLAG);

type Options = OptionsOf<typeof command>;

export default withAction(command, run);

async function run(range: string, more: readonly string[], options: Options): Promise<number> {
  const given = [...new Set([...(options.trail ?? []), ...more])];
  const keys = (options.key ?? []).map((key) => readVerifierKey(key));
  const sealed = new SealedCommits();
  const verified = new Map<string, Verification>();
  for (const trail of given.length > 0 ? given : [findPaths(process.env).trail])
    verified.set(trail, await sealed.read(trail, keys));

  const git = new Git(process.cwd(), process.env, new AbortController().signal);
  const listed = await listCommits(git, range);
  const unknown = listed.filter(({ id }) => sealed.hasPatches && !sealed.find(id, undefined)).map(({ id }) => id);
  const patchIds = await git.patchIds(unknown).catch((error: unknown) => {
    throw new UsageError(
      `Cannot read the patches of ${range}: ${causeOf(error)}. A partial clone lacks them; use a full one.`,
    );
  });
  const commits = listed.map(({ id, subject }) => {
    const found = sealed.find(id, patchIds.get(id));
    return { id, governed: found !== undefined, ...found, subject };
  });
  const [shallow] = await git.lines(["rev-parse", "--is-shallow-repository"]);
  const unproved = [
    ...UNSEEN,
    ...(commits.some(({ match }) => match === "patch")
      ? ["Who made a commit that only has the same patch: a person who makes the same change matches too."]
      : []),
    ...(shallow === "true"
      ? ["The commits that this shallow clone lacks, and the patches of its oldest. Fetch the whole history."]
      : []),
    ...new Set(
      [...verified.values()].flatMap((result) => result.unproved.filter((each) => !each.includes("--extends"))),
    ),
  ];
  report(options, { range, commits, trails: [...verified.keys()], unproved }, () => {
    const rows = commits.map(({ id, agent = "-", seq, trail, match, replayed, subject }) => [
      id.slice(0, 12),
      agent,
      seq === undefined
        ? "none"
        : `entry ${seq}${verified.size > 1 ? ` of ${trail}` : ""}${match === "patch" ? ", same patch" : ""}${replayed ? ", only replayed" : ""}`,
      subject,
    ]);
    const made = commits.filter(({ governed }) => governed).length;
    const summary = `A turn or a run made ${made} of the ${count(commits.length, "commit")} in ${range}, by ${count(verified.size, "verified trail")}.`;
    const listing = rows.length > 0 ? [table([HEADING, ...rows], HEADING.length), ""] : [];
    return [...listing, summary, ...describeConclusions({ proved: [], unproved })].join("\n");
  });
  return EXIT.ok;
}

async function listCommits(git: Git, range: string): Promise<{ id: string; subject: string }[]> {
  if (!findProgram("git", process.env.PATH ?? SYSTEM_PATH))
    throw new UsageError("This command needs git, which is not on PATH.");
  const args = ["rev-list", `--max-count=${MAX_COMMITS + 1}`, "--format=oneline", "--end-of-options", range, "--"];
  const lines = await git.lines(args).catch(() => {
    throw new UsageError(
      `git cannot list "${range}" here. Run this in the repository, with a range such as main..HEAD whose ends are fetched.`,
    );
  });
  if (lines.length > MAX_COMMITS)
    throw new UsageError(`${range} has over ${count(MAX_COMMITS, "commit")}, which is the limit.`);
  return lines.map((line) => {
    const [id = ""] = line.split(" ", 1);
    return { id, subject: oneLine(line.slice(id.length + 1), 72) };
  });
}
