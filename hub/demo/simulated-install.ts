import { generateKeyPairSync, type KeyObject } from "node:crypto";
import {
  failureSchema,
  HUB_CALLS,
  type HubOperation,
  type HubReply,
  type HubRequest,
  MAX_SYNC_ENTRIES,
} from "../../protocol/hub/calls.ts";
import { type Grant, grantSchema } from "../../protocol/hub/grant.ts";
import { keyToText, payloadOf, type Signed, signDocument } from "../../protocol/hub/signed.ts";
import { readEnvelope } from "../../protocol/policy/bundle.ts";
import { parsePolicy, policyChecksum } from "../../protocol/policy/parse.ts";
import { signCheckpoint } from "../../protocol/trail/checkpoint.ts";
import { type VerifierKey, verifierKey } from "../../protocol/trail/key.ts";
import { EMPTY_HEAD, type EntryFields, FORMAT, formatLine, type Head } from "../../protocol/trail/line.ts";
import { MerkleTree } from "../../protocol/trail/merkle.ts";
import type { HttpClient } from "../../system/net/client.ts";
import { VERSION } from "../../system/version.ts";
import { newId } from "../ids.ts";
import { installIdOf } from "../installs/rows.ts";

type Granted = Extract<HubReply<"sync">, { status: "granted" }>;
type Fields<Op extends HubOperation> = Partial<HubRequest<Op>>;

export interface Simulation {
  readonly http: HttpClient;
  /** This is the hub's URL. Requests go to `address`, if that differs. */
  readonly url: string;
  readonly address?: string;
  readonly host?: string;
  readonly privateKey?: KeyObject;
  readonly since?: number;
  readonly clock?: () => number;
}

/** This class speaks to a hub as a daemon does, with a real key and a real trail, but does no work. */
export class SimulatedInstall {
  readonly id: string;
  readonly privateKey: KeyObject;
  lines: string[] = [];
  grant: Grant | undefined;
  held: { readonly version: number; readonly checksum: string; readonly bundle: string } | undefined;
  readonly #simulation: Simulation;
  readonly #key: string;
  #trailKey: VerifierKey;
  #trails = 1;
  #head: Head = EMPTY_HEAD;
  #tree = new MerkleTree();
  #pending: string | undefined;

  constructor(simulation: Simulation) {
    this.#simulation = simulation;
    this.privateKey = simulation.privateKey ?? generateKeyPairSync("ed25519").privateKey;
    this.id = installIdOf(this.privateKey);
    this.#key = keyToText(this.privateKey);
    this.#trailKey = verifierKey(`garrison/${this.id}/1`, this.privateKey);
    this.seal({ kind: "genesis", format: FORMAT, key: this.#trailKey.text, version: VERSION }, simulation.since);
  }

  get trailKey(): string {
    return this.#trailKey.text;
  }

  seal(fields: EntryFields, time: number = (this.#simulation.clock ?? Date.now)()): void {
    const { line, head } = formatLine(this.#head, new Date(time), fields);
    this.lines.push(line);
    this.#head = head;
    this.#tree.add(Buffer.from(head.hash, "hex"));
  }

  checkpoint(): string {
    return signCheckpoint(this.#tree.size, this.#tree.root(), this.#trailKey, this.privateKey);
  }

  /** Begins the next trail, as `garrison trail reset` does. */
  reset(): void {
    const previous = { key: this.trailKey, size: this.#tree.size, root: this.#tree.root().toString("base64") };
    this.#trailKey = verifierKey(`garrison/${this.id}/${++this.#trails}`, this.privateKey);
    [this.lines, this.#head, this.#tree] = [[], EMPTY_HEAD, new MerkleTree()];
    this.seal({ kind: "genesis", format: FORMAT, key: this.trailKey, version: VERSION, event: "reset", previous });
  }

  sign<Op extends HubOperation>(op: Op, fields: Fields<Op>): Signed {
    const { url: hub, host = "simulated" } = this.#simulation;
    const common = { op, hub, id: newId(), key: this.#key, token: this.grant?.token ?? null };
    return signDocument("request", { ...common, install: this.id, host, version: VERSION, ...fields }, [
      this.privateKey,
    ]);
  }

  async send<Op extends HubOperation>(
    op: Op,
    signed: Signed,
    signal: AbortSignal = new AbortController().signal,
  ): Promise<HubReply<Op>> {
    const { http, url, address = url } = this.#simulation;
    const request = {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify(signed),
      signal,
    } as const;
    const { status, body } = await http.endpoint(`${address}/install/${op}`).send(request);
    const reply: unknown = JSON.parse(body.toString());
    if (status !== 200) throw new Error(`${status}: ${failureSchema.parse(reply).error.message}`);
    return HUB_CALLS[op].reply.parse(reply) as HubReply<Op>;
  }

  enrol(fields: Fields<"enrol"> = {}): Promise<HubReply<"enrol">> {
    return this.send("enrol", this.sign("enrol", fields));
  }

  async wait(signal?: AbortSignal): Promise<boolean> {
    return (await this.send("wait", this.sign("wait", {}), signal)).sync;
  }

  /** Signs the next sync, with the entries that the hub lacks. */
  signSync(fields: Fields<"sync"> = {}): Signed {
    const from = this.grant?.trail?.origin === this.#trailKey.name ? this.grant.trail.size : 0;
    const trail = { checkpoint: this.checkpoint(), lines: this.lines.slice(from, from + MAX_SYNC_ENTRIES).join("\n") };
    const policy = this.held ? { version: this.held.version, checksum: this.held.checksum } : null;
    this.#pending ??= newId();
    return this.sign("sync", { id: this.#pending, trail, policy, lease: null, ...fields });
  }

  /** Syncs once, and takes the grant. It seals a bundle that comes with it, which the next sync reports. */
  async sync(fields: Fields<"sync"> = {}): Promise<Omit<Granted, "grant"> & { readonly grant: Grant }> {
    const reply = await this.send("sync", this.signSync(fields));
    if (reply.status === "challenge")
      return this.sync({
        ...fields,
        challenge: reply.challenge,
        ...(reply.sendBundle && { bundle: this.held?.bundle }),
      });
    this.#pending = undefined;
    this.grant = grantSchema.parse(payloadOf(reply.grant));
    if (reply.bundle !== undefined) this.#install(reply.bundle);
    return { ...reply, grant: this.grant };
  }

  #install(bundle: string): void {
    const { payload } = readEnvelope(Buffer.from(bundle));
    const { name, version } = parsePolicy(payload, "the bundle");
    this.held = { version, checksum: policyChecksum(payload), bundle };
    this.seal({
      kind: "policy",
      action: "installed",
      via: "hub",
      signed: true,
      name,
      version,
      checksum: this.held.checksum,
    });
  }
}
