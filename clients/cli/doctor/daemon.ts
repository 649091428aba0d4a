import { existsSync } from "node:fs";
import type { Config } from "../../../protocol/config/load.ts";
import type { Status } from "../../../protocol/methods/status.ts";
import { Exclusions } from "../../../protocol/policy/exclusions.ts";
import { parsePolicy } from "../../../protocol/policy/parse.ts";
import { EXIT, UsageError } from "../../../system/exit.ts";
import { Git } from "../../../system/git/git.ts";
import { repositoryRoot } from "../../../system/paths.ts";
import type { GarrisonClient } from "../../sdk/client.ts";
import { openSessionAt, rootsFor } from "../../sdk/document.ts";
import { verifyTrail } from "../../sdk/trail.ts";
import { describeHub } from "../hub-text.ts";
import { count } from "../output.ts";
import { describeGateway, describePolicy } from "../status-text.ts";
import { describeFailure } from "../trail/verification-text.ts";
import { type CheckResult, failed, ok, warning } from "./check-result.ts";

export function checkDaemon(
  client: GarrisonClient,
  { version, pid, warnings, providers, gateway }: Status,
): CheckResult[] {
  const mismatch = client.versionMismatch;
  const missingKeys = providers.flatMap(({ problem, usedFor }) =>
    problem && (usedFor.length > 0 || gateway?.keys) ? problem : [],
  );
  return [
    mismatch ? failed("Daemon", mismatch) : ok("Daemon", `version ${version}, pid ${pid}`),
    ...missingKeys.map((problem) => failed("Keys", problem)),
    ...warnings
      .filter((text) => text !== mismatch && text !== gateway?.problem && !missingKeys.includes(text))
      .map((text) => warning("Daemon", text)),
  ];
}

export function checkPolicy({ admission, policy }: Status): CheckResult[] {
  const reasons = new Set([admission.completion, admission.turn].flatMap((each) => (each.admitted ? [] : each.reason)));
  return reasons.size > 0
    ? [...reasons].map((reason) => failed("Policy", reason, EXIT.refused))
    : [ok("Policy", describePolicy(policy))];
}

/** Syncs with the hub, if there is one. Work goes on without it for now, but that is a failure all the same. */
export async function checkHub(client: GarrisonClient, { hub }: Status): Promise<CheckResult[]> {
  if (!hub) return [];
  const result = await client.call("_garrison/hub/sync", {});
  if (result.outcome === "granted")
    return [result.hub.problem ? failed("Hub", result.hub.problem, EXIT.refused) : ok("Hub", describeHub(result.hub))];
  if (hub.signedSeat && hub.seat === "none") return [warning("Hub", result.reason)];
  return [failed("Hub", result.reason, result.outcome === "refused" ? EXIT.refused : EXIT.malfunction)];
}

export function checkGateway({ gateway }: Status): CheckResult {
  const detail = describeGateway(gateway);
  if (!gateway?.keys) return ok("Gateway", detail);
  if (gateway.problem) return failed("Gateway", gateway.problem);
  if (!gateway.admission.admitted) return failed("Gateway", detail, EXIT.refused);
  return gateway.dialects.length > 0 ? ok("Gateway", detail) : warning("Gateway", detail);
}

/** Verifies the whole trail, since the daemon checks only its end when it starts. */
export async function checkTrail({ audit, install }: Status): Promise<CheckResult> {
  const result = await verifyTrail(audit.trail, { key: install.key });
  if (result.intact && result.exitCode === EXIT.ok)
    return ok("Trail", `${count(result.entries, "entry", "entries")}, intact and signed`);
  const fix = "Put the file back as it was, or run `garrison trail reset`.";
  return failed("Trail", `${describeFailure(audit.trail, result)} ${fix}`, result.exitCode);
}

export async function checkTrackedFiles(client: GarrisonClient): Promise<CheckResult[]> {
  const top = repositoryRoot(process.cwd());
  const { text } = await client.call("_garrison/policy/show", {});
  const content = text === undefined ? undefined : parsePolicy(Buffer.from(text), "the policy").content;
  const exclusions = new Exclusions(content?.exclude ?? []);
  if (top === undefined || exclusions.none) return [];
  const listed = await new Git(top, process.env, new AbortController().signal).trackedFiles().catch(() => undefined);
  if (!listed)
    return [
      warning("Excluded files", "Git could not list this repository's files; check that `git ls-files` works here."),
    ];
  const tracked = listed.filter((path) => exclusions.ruleFor(path) !== undefined);
  if (tracked.length === 0) return [ok("Excluded files", "git tracks none here")];
  const names = tracked.slice(0, 5).join(", ") + (tracked.length > 5 ? ", ..." : "");
  const risk =
    content?.copies === "allow"
      ? "A shell command can print their past; remove them from the history, or deny such git commands."
      : "Their past is withheld as git prints it, except for build output and what a command has encoded; remove them from the history.";
  return [warning("Excluded files", `Git tracks ${count(tracked.length, "excluded file")}: ${names}. ${risk}`)];
}

/** Opens a session in the current project, or else in an approved root. */
export async function openCheckSession(client: GarrisonClient, { roots }: Config): Promise<string> {
  const root = roots.find((each) => existsSync(each));
  if (root === undefined) throw new UsageError("No approved root exists; correct roots under [workspace].");
  return await openSessionAt(client, [...rootsFor(process.cwd()), root]);
}

/** Asks for a completion of harmless text, which differs each time so that the cache cannot answer. */
export async function checkCompletion(client: GarrisonClient, config: Config): Promise<CheckResult> {
  const { completion } = config;
  const sessionId = await openCheckSession(client, config);
  const prefix = `// Checked at ${Date.now()}.\nconst firstNumber = 1;\nconst doubled = 2 * firstN`;
  const started = performance.now();
  const { _meta } = await client.complete({
    sessionId,
    prefix,
    suffix: "\n",
    uri: "untitled:doctor",
    languageId: "javascript",
  });
  const ms = Math.round(performance.now() - started);
  const { outcome, reason = "", provider = completion.provider.name } = _meta.garrison;
  const timing = `${ms} ms of the ${completion.deadlineMs} ms deadline, from ${provider}`;
  const advice = "Use a faster model, or raise deadline_ms; a local model may only be loading, so try once more.";
  if (outcome === "dropped") return warning("Completion", `${reason} Try once more.`);
  if (outcome === "served" || outcome === "empty")
    return ms > completion.deadlineMs / 2 ? warning("Completion", `${timing}. ${advice}`) : ok("Completion", timing);
  return failed(
    "Completion",
    outcome === "timed_out" ? `${reason} ${advice}` : reason,
    outcome === "refused" ? EXIT.refused : EXIT.malfunction,
  );
}
