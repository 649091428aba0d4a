import { toMicroUsd } from "../../protocol/hub/values.ts";
import type { EnrolStep, ExceptionResult, HubAbout, HubFailure, SyncResult } from "../../protocol/methods/hub.ts";
import type { Methods } from "../../protocol/methods/index.ts";
import type { RefreshResult } from "../../protocol/methods/policy.ts";
import type { HubStatus } from "../../protocol/methods/status.ts";
import type { ShipResult } from "../../protocol/methods/trail.ts";
import type { CompiledPolicy } from "../../protocol/policy/compiled.ts";
import { exceptionSecsOf } from "../../protocol/policy/scopes/granted.ts";
import { formatDuration } from "../../system/duration.ts";
import { HubError, quoted, randomId } from "./client.ts";
import { type HubDependencies, hubUrlOf } from "./dependencies.ts";
import { HubLink } from "./link.ts";
import { hubStatus, hubWarnings } from "./report.ts";
import { originOf } from "./upload.ts";

type ExceptionWish = Methods["_garrison/exception/request"]["params"];

const NO_HUB = "This install has no hub; join one with `garrison enrol URL`.";

/** This is all that clients and status ask of the hub. An install with no hub never loads it. */
export class HubService {
  readonly link: HubLink;
  readonly #deps: HubDependencies;

  constructor(deps: HubDependencies, onGrant: () => void) {
    this.#deps = deps;
    this.link = new HubLink(deps, onGrant);
  }

  about(url: string, signal: AbortSignal): Promise<HubAbout | HubFailure> {
    return orFailure(async () => {
      this.#refuseAnother(url);
      return { outcome: "answered", ...(await this.link.client.about(url, signal)) };
    });
  }

  enrol(
    { url, token, code }: Methods["_garrison/hub/enrol"]["params"],
    signal: AbortSignal,
  ): Promise<EnrolStep | HubFailure> {
    const { client } = this.link;
    return orFailure(async () => {
      this.#refuseAnother(url);
      const request = { hub: url, id: randomId(), token: null, ...client.machine, enrolmentToken: token, code };
      const reply = await client.call("enrol", request, signal);
      if (reply.status === "enrolled") return { outcome: "enrolled" };
      return {
        outcome: "waiting",
        code: quoted(reply.code),
        link: quoted(reply.link),
        expiresInSecs: reply.expiresInSecs,
      };
    });
  }

  sync(given?: string): Promise<SyncResult> {
    const { policies, grants } = this.#deps;
    return orFailure(async () => {
      const url = given ?? hubUrlOf(this.#deps);
      if (url === undefined || !policies.trusted) throw new HubError("refused", NO_HUB);
      this.#refuseAnother(url);
      grants.remember(url);
      const { more } = await this.link.syncNow(url);
      // The hub shows the version that an install has sealed, so it is told of a new one before anyone looks.
      if (more) await this.link.ship(url).catch(() => {});
      return { outcome: "granted", hub: hubStatus(this.#deps, this.link, url) };
    });
  }

  /** This stands in for a poll where there is no `policy_url`. */
  async refresh(): Promise<RefreshResult> {
    const { policies } = this.#deps;
    const before = policies.current.inForce;
    const result = await this.sync();
    const { inForce, reason = "" } = policies.current;
    if (result.outcome !== "granted")
      return { outcome: result.outcome === "refused" ? "rejected" : "unreachable", reason: result.reason };
    const problem = this.link.sync.bundleProblem;
    if (problem !== undefined || !inForce) return { outcome: "rejected", reason: problem ?? reason };
    const changed = before?.identity.checksum !== inForce.identity.checksum;
    return { outcome: changed ? "installed" : "unchanged", warnings: [], ...inForce.identity };
  }

  async ship(url: string): Promise<ShipResult> {
    const { upload } = this.link;
    const before = upload.shipped;
    await orFailure(() => this.link.ship(url));
    return { sent: Math.max(0, upload.shipped - before), ...hubStatus(this.#deps, this.link, url).shipping };
  }

  /** The hub is asked only for what the signed policy would let it give. */
  requestException(wish: ExceptionWish): Promise<ExceptionResult> {
    const { policies, trail } = this.#deps;
    return orFailure(async () => {
      const { policy, policyProblem, seatProblem } = policies.snapshot(undefined);
      const url = policy && hubUrlOf(this.#deps);
      if (!policy || url === undefined) throw new HubError("refused", policyProblem?.reason ?? NO_HUB);
      const problem = policyProblem?.reason ?? seatProblem ?? beyondLimits(policy, wish);
      if (problem !== undefined) throw new HubError("refused", problem);

      const id = randomId();
      const { reason, ...wanted } = wish;
      const ask = "usd" in wanted ? { id, reason, microUsd: toMicroUsd(wanted.usd) } : { id, reason, ...wanted };
      await trail.sealEventually({ kind: "exception", action: "requested", exception: id, ...wanted });
      const { grant, declined } = await this.link.syncNow(url, [ask]);
      if (grant.exceptions.some((each) => each.id === id)) return { outcome: "asked", id };
      const said = declined.find((each) => each.id === id)?.reason ?? "It gave no reason; tell its admin.";
      throw new HubError("refused", `The hub did not take the request. ${quoted(said)}`);
    });
  }

  report(): { status: HubStatus; warnings: string[] } | undefined {
    const url = hubUrlOf(this.#deps);
    if (url === undefined) return undefined;
    return { status: hubStatus(this.#deps, this.link, url), warnings: hubWarnings(this.#deps, this.link, url) };
  }

  /** Returns why the trail may be set aside though it is healthy, as a clause. */
  disowned(): string | undefined {
    const grant = this.#deps.policies.hubTerms()?.grant;
    const isOwn = grant?.trail?.origin === originOf(this.#deps.trail.key);
    return grant?.flag && isOwn ? `the hub has flagged it as ${grant.flag}` : undefined;
  }

  #refuseAnother(url: string): void {
    const { policies } = this.#deps;
    const policy = policies.current.inForce?.parsed;
    if (policies.trusted && policy?.hub && policy.hub.url !== url)
      throw new HubError(
        "refused",
        `The policy "${policy.name}" names the hub ${policy.hub.url}, and no other counts; give that address.`,
      );
  }
}

function beyondLimits({ parsed, whole, scope }: CompiledPolicy, wish: ExceptionWish): string | undefined {
  const named = `The policy "${parsed.name}"`;
  if ("usd" in wish) {
    const room = Number(((parsed.hub?.max_extra_usd ?? 0) - (scope.extraUsd ?? 0)).toFixed(6));
    if (parsed.budget.usd_per_month === undefined)
      return `${named} sets no usd_per_month for this install, so there is none to raise.`;
    if (room <= 0) return `${named} lets the hub add no more to this month (max_extra_usd); ask the policy's author.`;
    return wish.usd > room
      ? `${named} lets the hub add at most $${room} more to this month (max_extra_usd); ask for less.`
      : undefined;
  }
  const secs = exceptionSecsOf(whole.parsed, scope.team?.name, wish.rule);
  if (secs === 0)
    return `${named} has no rule "${wish.rule}" that allows exceptions (exception_secs); check the id, or ask the policy's author.`;
  return wish.secs > secs
    ? `${named} allows an exception to "${wish.rule}" for at most ${formatDuration(secs)}; ask for less.`
    : undefined;
}

async function orFailure<const Result>(steps: () => Promise<Result>): Promise<Result | HubFailure> {
  try {
    return await steps();
  } catch (error) {
    if (!(error instanceof HubError)) throw error;
    return { outcome: error.outcome, reason: error.message };
  }
}
