import type { HubReply, HubRequest } from "../../protocol/hub/calls.ts";
import { type Grant, grantSchema } from "../../protocol/hub/grant.ts";
import { payloadOf, type Signed } from "../../protocol/hub/signed.ts";
import { decodeText } from "../../system/files/text.ts";
import { grantFault } from "../policy/hub-terms.ts";
import { type HubClient, HubError, quoted } from "./client.ts";
import type { HubDependencies } from "./dependencies.ts";
import { exceptionEntries, seatEntries } from "./entries.ts";
import type { Upload } from "./upload.ts";

/** Another holder of the key, or a second hub process, can make a challenge stale before it is answered. */
const MAX_CHALLENGES = 3;

type GrantedReply = Extract<HubReply<"sync">, { status: "granted" }>;
export type Asks = HubRequest<"sync">["asks"];

export interface Synced {
  readonly grant: Grant;
  readonly declined: GrantedReply["declined"];
  /** The reply may be the one that was lost earlier, and so may know nothing of what this request said. */
  readonly repeated: boolean;
  /** There is more to tell the hub at once. */
  readonly more: boolean;
}

/** Makes one sync: it reports, installs the reply's bundle, and puts its grant in force if that holds. */
export class Sync {
  /** These say why the hub's bundle was rejected, and why the hub took no entries, if the last reply had either. */
  bundleProblem: string | undefined;
  trailProblem: string | undefined;
  readonly #deps: HubDependencies;
  readonly #client: HubClient;
  readonly #upload: Upload;
  readonly #onGrant: () => void;

  constructor(deps: HubDependencies, client: HubClient, upload: Upload, onGrant: () => void) {
    [this.#deps, this.#client, this.#upload, this.#onGrant] = [deps, client, upload, onGrant];
  }

  /** Calls must not overlap. It throws `HubError` unless a grant came into force. */
  async run(hub: string, asks: Asks, signal: AbortSignal): Promise<Synced> {
    const { grants, policies, pool } = this.#deps;
    const { id, repeated } = await grants.nextRequest();
    const trail = await this.#upload.next();
    const surplus = pool.surplus();
    const { lease, need } = await pool.report();
    const { inForce } = policies.current;
    const envelope = inForce && policies.row?.envelope;
    const request = {
      ...{ hub, id, trail, lease, need, asks, ...this.#client.machine },
      token: grants.held?.grant.token ?? null,
      policy: envelope ? { version: inForce.identity.version, checksum: inForce.identity.checksum } : null,
    };
    const shipped = this.#upload.shipped;
    const reply = await this.#ask(request, envelope, signal);

    const installed = await this.#install(reply.bundle);
    const grant = this.#check(reply.grant, hub, id);
    await this.#adopt(reply.grant, grant);
    await this.#upload.follow();
    if (!repeated) pool.answered(need);
    this.trailProblem = reply.trailProblem && `The hub took no entries. ${quoted(reply.trailProblem)}`;

    const more =
      repeated ||
      installed ||
      (this.#upload.behind && this.#upload.shipped !== shipped) ||
      (surplus === 0 && pool.surplus() > 0);
    return { grant, declined: reply.declined, repeated, more };
  }

  async #ask(
    request: Omit<HubRequest<"sync">, "op" | "key">,
    envelope: Buffer | null | undefined,
    signal: AbortSignal,
  ): Promise<GrantedReply> {
    let challenge: string | undefined;
    let bundle: string | undefined;
    for (let count = 0; count <= MAX_CHALLENGES; count++) {
      const reply = await this.#client.call("sync", { ...request, challenge, bundle }, signal);
      if (reply.status === "granted") return reply;
      challenge = reply.challenge;
      if (reply.sendBundle && envelope) bundle = decodeText(envelope, "The bundle");
    }
    throw new HubError("unreachable", "The hub answers only with challenges; tell its admin.");
  }

  /** Returns true if the policy has changed. A bundle from the hub meets the same checks as any other. */
  async #install(bundle: string | undefined): Promise<boolean> {
    const result =
      bundle === undefined
        ? undefined
        : await this.#deps.changes.install(
            { bytes: Buffer.from(bundle), fileName: "the hub's bundle" },
            { via: "hub", sealedBefore: this.bundleProblem },
          );
    this.bundleProblem = result?.installed === false ? result.reason : undefined;
    return result?.installed === true && result.changed;
  }

  #check(signed: Signed, url: string, request: string): Grant {
    const { policies } = this.#deps;
    const policy = policies.current.inForce?.parsed;
    const refused = (reason: string): HubError =>
      new HubError("refused", this.bundleProblem ? `The hub's bundle was rejected. ${this.bundleProblem}` : reason);
    const grant = grantSchema.safeParse(payloadOf(signed)).data;
    if (!policy) {
      const why = grant?.seat === "revoked" ? ", and says that it has revoked this install" : "";
      throw refused(`The hub sent no policy${why}; tell its admin.`);
    }
    if (policy.hub?.url !== url)
      throw refused(
        `The policy "${policy.name}" names ${policy.hub ? `the hub ${policy.hub.url}` : "no hub"}, and not ${url}; tell the policy's author.`,
      );
    const fault = grant && grantFault(signed, grant, policy.hub, policies.grantee);
    if (grant?.request === request && !fault) return grant;
    const why = fault ?? (grant ? "it answers another request" : "it cannot be read");
    throw refused(`The hub's grant was ignored, because ${why}; tell the hub's admin.`);
  }

  async #adopt(signed: Signed, grant: Grant): Promise<void> {
    const { grants, policies, clock } = this.#deps;
    const before = grants.held?.grant;
    grants.adopt(signed, grant, (fresh) => {
      const terms = policies.hubTerms();
      return [...seatEntries(before, grant), ...(terms ? exceptionEntries(terms, fresh, clock()) : [])];
    });
    this.#onGrant();
    await grants.commit();
  }
}
