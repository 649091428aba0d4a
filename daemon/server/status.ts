import type { Config } from "../../protocol/config/load.ts";
import type { CopyIndexStatus, ProviderStatus, ShippingStatus, Status } from "../../protocol/methods/status.ts";
import { chooseProvider } from "../../protocol/policy/scopes/provider.ts";
import { upgradeWarning } from "../../system/upgrade.ts";
import { VERSION } from "../../system/version.ts";
import type { Admission } from "../admission/admission.ts";
import type { Budgets } from "../budget/budgets.ts";
import type { Completions } from "../completion/completions.ts";
import type { Routes } from "../features/routes/routes.ts";
import type { Gateway } from "../gateway/gateway.ts";
import type { Hub } from "../hub/hub.ts";
import type { Copies } from "../policy/copies/copies.ts";
import type { PolicyReport } from "../policy/report.ts";
import type { Sessions } from "../sessions/registry.ts";
import type { Shipper } from "../trail/shipping/shipper.ts";
import type { Trail } from "../trail/trail.ts";

export interface StatusSources {
  readonly installId: string;
  readonly config: Config;
  readonly admission: Admission;
  readonly policy: PolicyReport;
  readonly budgets: Budgets;
  readonly copies: Copies;
  readonly routes: Routes;
  readonly trail: Trail;
  readonly shipper: Shipper;
  readonly hub: Hub;
  readonly completions: Completions;
  readonly gateway: Gateway;
  readonly sessions: Sessions;
  readonly providerStatus: () => ProviderStatus[];
}

/** Asks the real gates, so that status cannot disagree with them. It seals nothing and spends nothing. */
export async function reportStatus(sources: StatusSources): Promise<Status> {
  const { config, admission, policy, budgets, trail } = sources;
  const snapshot = policy.snapshot();
  const nothing = { session: undefined, promptBytes: 0, ...snapshot };
  const forTurns = chooseProvider(snapshot.policy, config.turnProvider, config.modelProviders);
  const forCompletions = chooseProvider(snapshot.policy, config.completion.provider, config.modelProviders);
  const turn = await admission.preview({ kind: "turn", provider: forTurns.provider, turnId: undefined, ...nothing });
  const completion = await admission.preview({ kind: "completion", provider: forCompletions.provider, ...nothing });
  const gateway = await sources.gateway.status();
  const chosen = [
    ["turn", forTurns],
    ["completion", forCompletions],
  ] as const;
  const providers = sources.providerStatus().map((each) => ({
    ...each,
    usedFor: chosen.flatMap(([kind, { provider }]) => (provider.name === each.name ? kind : [])),
  }));
  const hub = sources.hub.url === undefined ? undefined : (await sources.hub.load()).report();
  const toCollector = sources.shipper.status();
  const shipping = toCollector.url === undefined && hub ? hub.status.shipping : toCollector;
  const copies = sources.copies.status(snapshot.policy);
  const changed = config.changed();
  return {
    agent: "garrison",
    version: VERSION,
    protocolVersion: 1,
    pid: process.pid,
    install: { id: sources.installId, key: trail.key, team: snapshot.policy?.scope.team?.name },
    admission: { turn, completion },
    policy: policy.status(),
    hub: hub?.status,
    budget: budgets.status(snapshot.policy),
    routes: sources.routes.status(snapshot.policy),
    copies,
    audit: trail.status(),
    shipping,
    completions: sources.completions.status(),
    gateway,
    runs: sources.gateway.runs.list(),
    providers,
    sessions: sources.sessions.status(),
    config: { path: config.path, changed },
    warnings: [
      ...(changed ? ["The config has changed since the daemon started; run `garrison restart` to apply it."] : []),
      ...[upgradeWarning() ?? []].flat(),
      ...config.warnings,
      ...new Set([forTurns, forCompletions].flatMap(({ notice }) => notice ?? [])),
      ...policy.warnings(),
      ...budgets.warnings(snapshot.policy),
      ...(hub?.warnings ?? []),
      ...shippingWarnings(toCollector, !hub && snapshot.policy?.parsed.shipping.max_lag_secs !== undefined),
      ...copies.flatMap(copyWarnings),
      ...(gateway.problem ? [gateway.problem] : []),
      ...providers.flatMap((provider) => providerWarnings(provider, gateway.keys > 0)),
    ],
  };
}

function copyWarnings({ project, leftOut }: CopyIndexStatus): string[] {
  return leftOut.map(
    (gap) => `The index of excluded text in ${project} leaves out ${gap}. Copies of that are not recognised.`,
  );
}

function providerWarnings(
  { name, usedFor, problem, lastFailure, heldUntil }: ProviderStatus,
  gatewayInUse: boolean,
): string[] {
  if (usedFor.length === 0 && !gatewayInUse) return [];
  if (problem) return [problem];
  if (heldUntil)
    return [`The provider "${name}" asked for no requests until ${heldUntil}, so none is sent before then.`];
  if (!lastFailure || lastFailure.recovered) return [];
  return [`The last call to the provider "${name}" failed at ${lastFailure.time}. ${lastFailure.reason}`];
}

function shippingWarnings(
  { url, pending, lagSecs, lastError, rejected, remark }: ShippingStatus,
  required: boolean,
): string[] {
  const said = remark === undefined ? "" : ` ("${remark}")`;
  return [
    required &&
      url === undefined &&
      "The policy requires the trail to be shipped; set otlp_url under [shipping] and run `garrison restart`.",
    lastError !== undefined && `Shipping is ${pending} entries and ${lagSecs} s behind. ${lastError}`,
    rejected > 0 &&
      `The collector dropped ${rejected} records${said}; \`garrison trail ship --all\` sends everything again.`,
  ].filter((warning) => typeof warning === "string");
}
