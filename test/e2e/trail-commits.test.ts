import { appendFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { checkpointPath } from "../../protocol/trail/checkpoint.ts";
import { approving, call, calling, gitIn } from "../support/agent.ts";
import { runRecipe } from "../support/recipe.ts";
import { startRig } from "../support/rig.ts";

const COMMIT = "git -c user.name=Agent -c user.email=agent@example.com";
const adding = (name) => `echo ${name} > ${name} && git add ${name} && ${COMMIT} commit -qm ${name}`;

async function repository(onApproval = () => {}) {
  const { rig, model, session } = await startRig();
  const git = gitIn(rig);
  const byHand = (name) => {
    rig.write(name, name);
    git("add", name);
    git("commit", "-qm", name);
  };
  git("init", "-q");
  byHand("base");
  await rig.install(rig.policy("[sandbox]\nrequired = false"));
  approving(session.client, () => {
    onApproval(byHand);
    return "allow_once";
  });
  const byAgent = async (command) => {
    model.queue(calling(call("bash", { command })));
    await session.prompt();
    expect(rig.trail("tool_result").at(-1), model.requests.at(-1).body.messages.at(-1).content).toMatchObject({
      exitCode: 0,
    });
  };
  const sealed = (...where) =>
    rig.trail("commit").map(({ commit }) => git(...where, "log", "-1", "--format=%s", commit));
  const verdicts = async (range) => {
    const { commits } = (await rig.cli("trail", "commits", range, "--json")).json;
    return Object.fromEntries(commits.map(({ subject, governed, match }) => [subject, governed && match]));
  };
  return { rig, git, byHand, byAgent, sealed, verdicts };
}

test("a turn's commits are known after a rebase and a cherry-pick, and a person's are not taken for them", async () => {
  const { rig, git, byHand, byAgent, verdicts } = await repository((commit) => commit("meanwhile"));
  git("checkout", "-qb", "feature");
  await byAgent(`${adding("one")} && ${adding("two")} && echo edit > edited`);
  git("add", "edited");
  git("commit", "-qm", "edited");
  expect(await verdicts("main..feature")).toEqual({ meanwhile: false, one: "id", two: "id", edited: false });
  expect(rig.trail("commit")[0]).toMatchObject({ agent: "garrison", turn: rig.trail("turn")[0].turn });

  git("checkout", "-q", "main");
  byHand("later");
  git("rebase", "-q", "main", "feature");
  expect(await verdicts("main..feature")).toEqual({ meanwhile: false, one: "patch", two: "patch", edited: false });
  git("checkout", "-q", "main");
  git("cherry-pick", "feature~1");
  expect(await verdicts("HEAD")).toEqual({ base: false, later: false, two: "patch" });

  expect(await rig.cli("trail", "commits", "nowhere..HEAD")).toMatchObject({ code: 2 });
  await rig.stop();
  const copy = rig.write("copy.jsonl", readFileSync(rig.paths.trail));
  rig.write("copy.checkpoint", readFileSync(checkpointPath(rig.paths.trail)));
  appendFileSync(rig.paths.trail, '{"kind":"commit"}\n');
  expect(await rig.cli("trail", "commits", "HEAD")).toMatchObject({ code: 3, stdout: "" });
  expect((await rig.cli("trail", "commits", "HEAD", "--trail", copy)).stdout).toContain("made 1 of the 3 commits");
});

test("what a turn only fetches, checks out or rebases is not its own patch", async () => {
  const { git, byHand, byAgent, sealed, verdicts } = await repository();
  git("checkout", "-qb", "theirs");
  byHand("theirs");
  git("checkout", "-qb", "mine", "main");
  byHand("mine");
  git("branch", "original");
  await byAgent("git checkout -q main && git pull -q --ff-only . theirs && git checkout -q mine");
  expect(sealed()).toEqual([]);
  await byAgent(`${COMMIT} rebase -q main`);
  expect(await verdicts("mine")).toEqual({ base: false, theirs: false, mine: "id" });
  expect(await verdicts("original")).toEqual({ base: false, mine: false });
});

test("a person's commit that a turn only rewords stays theirs, and the answer says how much a match shows", async () => {
  const { rig, git, byHand, byAgent, verdicts } = await repository();
  byHand("theirs");
  git("branch", "original");
  await byAgent(
    `${COMMIT} commit -q --amend -m reworded && ${adding("own")} && ${COMMIT} commit -q --amend -m renamed`,
  );
  expect(await verdicts("original")).toEqual({ base: false, theirs: false });
  git("revert", "--no-edit", "HEAD");
  git("revert", "--no-edit", "HEAD");
  const { commits, unproved } = (await rig.cli("trail", "commits", "HEAD", "--json")).json;
  expect(commits.map(({ match, replayed }) => [match, replayed])).toEqual([
    ["patch", undefined],
    [undefined, undefined],
    ["id", undefined],
    ["id", true],
    [undefined, undefined],
  ]);
  expect(unproved.join()).toContain("a person who makes the same change");
});

test("commits by plumbing, in a new worktree, with no reflog and in a nested repository are sealed", async () => {
  const { rig, git, byAgent, sealed } = await repository();
  await byAgent(`git update-ref HEAD $(${COMMIT} commit-tree -p HEAD -m plumbing HEAD^{tree})`);
  git("worktree", "add", "-q", "side");
  await byAgent(`cd side && ${adding("aside")}`);
  expect(sealed()).toEqual(["plumbing", "aside"]);
  git("-c", "core.logAllRefUpdates=false", "init", "-q", "inner");
  git("-C", "inner", "config", "core.logAllRefUpdates", "false");
  await byAgent(`cd inner && ${adding("unlogged")}`);
  expect(rig.trail("commit").slice(2)).toMatchObject([
    { repository: "inner", commit: git("-C", "inner", "rev-parse", "HEAD") },
  ]);
});

test("the recipe for a pull request runs as written", async () => {
  const { rig, git, byAgent } = await repository();
  git("checkout", "-qb", "feature");
  await byAgent(adding("one"));
  await rig.cli("trail", "export", "--out", "evidence/ada");
  rig.write("keys/ada.vkey", (await rig.status()).install.key);
  const check = () =>
    runRecipe("docs/verifying.md", rig.project, { env: { BASE: "main" }, section: "### Checking a pull request" });
  expect(await check()).toMatchObject({ code: 1, output: expect.stringContaining("one") });
  git("commit", "-q", "--amend", "-m", "one\n\nAssisted-by: garrison");
  expect(await check()).toMatchObject({ code: 0 });
  rig.write(
    "evidence/ada/trail.jsonl",
    readFileSync(join(rig.project, "evidence/ada/trail.jsonl"), "utf8").replace(/.*\n$/, ""),
  );
  expect(await check()).toMatchObject({ code: 4 });
});
