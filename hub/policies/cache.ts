import { hash } from "node:crypto";
import { readEnvelope } from "../../protocol/policy/bundle.ts";
import { parsePolicy } from "../../protocol/policy/parse.ts";
import type { Policy, Seat } from "../../protocol/policy/schema.ts";
import { plainInstallId } from "../../protocol/policy/scopes/schemas.ts";
import { HubFailure } from "../failure.ts";
import type { Database, PolicyRow, Tables } from "../store/tables.ts";

const MAX_PARSED = 16;

export type PolicySummary = Omit<PolicyRow, "bundle">;
export const SUMMARY_COLUMNS = [
  "version",
  "name",
  "checksum",
  "percent",
  "halted_at",
  "expires_at",
  "published_at",
  "published_by",
] as const;

/** This is a published policy, ready for use. */
export interface Published {
  readonly version: number;
  readonly checksum: string;
  readonly bundle: string;
  readonly parsed: Policy;
  readonly seats: ReadonlyMap<string, readonly Seat[]>;
}

/** This class keeps the published policies of one process, and reads them again when the head says they changed. */
export class PolicyCache {
  readonly #db: Database;
  readonly #parsed = new Map<string, Promise<Published>>();
  #list: { readonly changes: number; readonly rows: readonly PolicySummary[] } | undefined;

  constructor(db: Database) {
    this.#db = db;
  }

  /** Returns the policies, the newest first, as of a head that was just read or later. */
  async list({ policy_changes: changes }: Tables["head"]): Promise<readonly PolicySummary[]> {
    if (this.#list?.changes === changes) return this.#list.rows;
    const rows = await this.#db.selectFrom("policies").select(SUMMARY_COLUMNS).orderBy("version", "desc").execute();
    this.#list = { changes, rows };
    return rows;
  }

  async newest(head: Tables["head"]): Promise<Published> {
    const [newest] = await this.list(head);
    if (!newest) throw noPolicy();
    return this.load(newest);
  }

  load({ version, checksum }: PolicySummary): Promise<Published> {
    const known = this.#parsed.get(checksum);
    if (known) return known;
    if (this.#parsed.size >= MAX_PARSED) this.#parsed.clear();
    const loading = this.#read(version);
    this.#parsed.set(checksum, loading);
    loading.catch(() => this.#parsed.delete(checksum));
    return loading;
  }

  async #read(version: number): Promise<Published> {
    const row = this.#db.selectFrom("policies").select(["bundle", "checksum"]).where("version", "=", version);
    const { bundle, checksum } = await row.executeTakeFirstOrThrow();
    // It was verified when it was published, perhaps by a root that has since been retired.
    const parsed = parsePolicy(readEnvelope(Buffer.from(bundle)).payload, "the bundle");
    const seats = new Map<string, Seat[]>();
    for (const seat of parsed.seats) {
      const id = plainInstallId(seat.install);
      seats.set(id, [...(seats.get(id) ?? []), seat]);
    }
    return { version, checksum, bundle, parsed, seats };
  }
}

export function noPolicy(): HubFailure {
  return new HubFailure("conflict", "This hub has no policy yet. An admin publishes one with `garrison hub publish`.");
}

/**
 * Returns the policy that an install is to hold: the newest that has reached it, or that it holds already. Each version
 * draws its own installs, and widening only adds to them.
 */
export function policyFor(
  policies: readonly PolicySummary[],
  install: string,
  held: string | undefined,
): PolicySummary {
  const reaches = ({ version, percent, halted_at }: PolicySummary): boolean =>
    halted_at === null && hash("sha256", `${install} ${version}`, "buffer").readUInt32BE() % 100 < percent;
  const found = policies.find((policy) => policy.checksum === held || reaches(policy)) ?? policies.at(-1);
  if (!found) throw noPolicy();
  return found;
}
