import type { Trust } from "../../protocol/config/load.ts";
import type { ShowResult } from "../../protocol/methods/policy.ts";
import type { PolicyStatus, PollStatus } from "../../protocol/methods/status.ts";
import { displayUrl } from "../../protocol/policy/endpoints.ts";
import { moment } from "../../system/clock.ts";
import { decodeText } from "../../system/files/text.ts";
import type { PolicySnapshot } from "../conversation/session.ts";
import type { Policies } from "./policies.ts";
import type { Poller } from "./poller.ts";
import { graceLeftMs, validityWarnings } from "./validity.ts";

const LAST_DATE = 8.64e15;

/** This is what status and `policy show` say of the policy. */
export class PolicyReport {
  readonly #policies: Policies;
  readonly #poller: Poller;
  readonly #url: string | undefined;

  constructor(policies: Policies, poller: Poller, trust: Trust | undefined) {
    this.#policies = policies;
    this.#poller = poller;
    this.#url = trust?.policyUrl;
  }

  /** Status has no session, so it asks the gates under the team's policy, outside any repository. */
  snapshot(): PolicySnapshot {
    return this.#policies.snapshot(undefined);
  }

  status(): PolicyStatus {
    const { state, inForce } = this.#policies.current;
    const expires = inForce?.parsed.expires;
    return {
      governance: { state, bundle: state === "governed" ? inForce?.identity : undefined },
      inForce: inForce && {
        ...inForce.identity,
        origin: inForce.origin,
        expires: expires === undefined ? undefined : moment(expires),
      },
      poll: this.#url === undefined ? undefined : this.#poll(this.#url),
    };
  }

  show(): ShowResult {
    const { inForce, reason } = this.#policies.current;
    const timed = this.#policies.timed();
    const install = timed && {
      id: timed.installId,
      time: moment(timed.time.latest),
      team: this.snapshot().policy?.scope.team?.name,
      granted: timed.hub?.granted,
    };
    return { ...this.status(), install, text: inForce && decodeText(inForce.source, "the policy"), reason };
  }

  warnings(): string[] {
    const timed = this.#policies.timed();
    const error = this.#poller.last?.error;
    return [
      ...(this.#policies.trusted?.problems ?? []),
      ...(timed ? validityWarnings(timed) : []),
      ...(error === undefined ? [] : [`The last poll of policy_url failed. ${error}`]),
    ];
  }

  #poll(url: string): PollStatus {
    const timed = this.#policies.timed();
    const { last } = this.#poller;
    return {
      url: displayUrl(url),
      confirmedAt: timed && moment(timed.time.confirmedAt),
      graceEndsAt: timed && moment(Math.min(timed.time.lastSeen + graceLeftMs(timed), LAST_DATE)),
      lastPollAt: last && moment(last.at),
      lastError: last?.error,
    };
  }
}
