import type {
  AdmissionStatus,
  CopyIndexStatus,
  ProviderStatus,
  ShippingStatus,
  Status,
} from "../../../protocol/methods/status.ts";
import { EXIT } from "../../../system/exit.ts";
import { defineCommand, JSON_FLAG, type OptionsOf, withAction } from "../command.ts";
import { withDaemon } from "../daemon.ts";
import { hubRows } from "../hub-text.ts";
import { count, labelled, report } from "../output.ts";
import { describeBudget, describeGateway, describePolicy, describeRun } from "../status-text.ts";

const command = defineCommand("say whether work would be admitted now, and if not, why", "status").addOption(JSON_FLAG);

type Options = OptionsOf<typeof command>;

export default withAction(command, run);

async function run(options: Options): Promise<number> {
  const status = await withDaemon((client) => client.status(), { start: false, quiet: true });
  report(options, status, () => describe(status));
  return status.admission.turn.admitted && status.admission.completion.admitted ? EXIT.ok : EXIT.refused;
}

function describe(status: Status): string {
  const { admission, audit, completions: done, providers } = status;
  const provider = (kind: "turn" | "completion"): string =>
    describeProvider(
      providers.find(({ usedFor }) => usedFor.includes(kind)),
      kind,
    );
  const details = labelled([
    ["Daemon", `version ${status.version}, pid ${status.pid}, ${count(status.sessions.open, "open session")}`],
    ["Policy", describePolicy(status.policy)],
    ...(status.install.team === undefined ? [] : [["Team", status.install.team] as const]),
    ["Budget", describeBudget(status.budget)],
    ...hubRows(status.hub, status.budget.pool),
    ["Completions", provider("completion")],
    ["Turns", provider("turn")],
    ["Gateway", describeGateway(status.gateway)],
    ...(status.runs ?? []).map((each, index) => [index === 0 ? "Runs" : "", describeRun(each)] as const),
    ...(status.routes ?? []).map(({ text }, index) => [index === 0 ? "Routes" : "", text] as const),
    ...(status.copies ?? []).map((each, index) => [index === 0 ? "Excluded" : "", describeIndex(each)] as const),
    ["Trail", `${audit.state}, ${count(audit.sequence, "entry", "entries")}, ${audit.trail}`],
    ["Shipping", describeShipping(status.shipping)],
    [
      "So far",
      `${done.served} served, ${done.cached} cached, ${done.empty} empty, ${done.refused} refused, ` +
        `${done.dropped} dropped, ${done.timedOut} timed out, ${done.failed} failed`,
    ],
  ]);
  const warnings = status.warnings.map((warning) => `Warning: ${warning}`).join("\n");
  return [describeAdmission(admission.completion, admission.turn), details, warnings].filter(Boolean).join("\n\n");
}

function describeIndex({ project, ready, files, versions }: CopyIndexStatus): string {
  return `${ready ? `${count(files, "file")} and ${count(versions, "version")} indexed` : "being indexed"} in ${project}`;
}

function describeAdmission(completion: AdmissionStatus, turn: AdmissionStatus): string {
  const says = (status: AdmissionStatus): string => (status.admitted ? "admitted." : `refused. ${status.reason}`);
  if (says(completion) === says(turn)) return `Completions and turns are ${says(turn)}`;
  return `Completions are ${says(completion)}\nTurns are ${says(turn)}`;
}

function describeProvider(provider: ProviderStatus | undefined, kind: "turn" | "completion"): string {
  if (provider && provider.type !== "builtin") return `${provider.name}: ${provider.model} at ${provider.endpoint}`;
  return kind === "turn" ? "no model; add a provider to garrison.toml" : "builtin (no language model; sends nothing)";
}

function describeShipping({ url, pending, lagSecs }: ShippingStatus): string {
  if (url === undefined) return "off";
  return `${pending === 0 ? "up to date" : `${count(pending, "entry", "entries")} waiting, ${lagSecs} s behind`}, ${url}`;
}
