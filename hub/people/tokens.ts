import { hash, randomBytes } from "node:crypto";
import { sql } from "kysely";
import type { InputOf, ReplyOf } from "../../protocol/hub/api/index.ts";
import type { Actor } from "../../protocol/hub/log.ts";
import { type Change, change } from "../change.ts";
import { HubFailure } from "../failure.ts";
import type { Hub } from "../hub.ts";
import { newId } from "../ids.ts";
import { iso, pageOf, readHead } from "../store/queries.ts";
import type { Database, TokenRow } from "../store/tables.ts";
import { PERSON_NAME } from "./people.ts";

type Issued = ReplyOf<"POST /api/tokens/api">;
type TokenState = ReplyOf<"GET /api/tokens">["tokens"][number]["state"];

interface TokenRequest extends Partial<Pick<TokenRow, "role" | "team" | "uses_left" | "label">> {
  readonly kind: TokenRow["kind"];
  readonly person_id: string;
  readonly lifeSecs?: number | undefined;
}

/** Makes a token. Only its hash is stored; it is random enough that the hash needs no salt. */
export async function issueToken(
  { db, now, record }: Change,
  actor: Actor,
  { lifeSecs, ...given }: TokenRequest,
): Promise<Issued> {
  const { kind, role, team, uses_left } = given;
  const token = `garrison_${kind}_${randomBytes(32).toString("hex")}`;
  const id = newId();
  const expires_at = lifeSecs === undefined ? null : now + lifeSecs * 1000;
  await db
    .insertInto("tokens")
    .values({ label: "", ...given, id, hash: hash("sha256", token), created_at: now, expires_at })
    .execute();
  const terms = {
    role: role ?? undefined,
    team: team ?? undefined,
    uses: uses_left ?? undefined,
    expires: iso(expires_at) ?? undefined,
  };
  if (kind !== "session") record({ kind: "hub_token", ...actor, action: "issued", id, use: kind, ...terms });
  return { id, token, expiresAt: iso(expires_at) };
}

export async function issueEnrolmentToken(
  hub: Hub,
  actor: Actor & { readonly by: string },
  { team, uses, lifeSecs, label }: InputOf<"POST /api/tokens/enrolment">["body"],
): Promise<Issued> {
  const teams = (await hub.policies.newest(await readHead(hub.db))).parsed.teams.map(({ name }) => name);
  if (team === undefined ? teams.length > 0 : !teams.includes(team)) {
    const listed = teams.length > 20 ? `${teams.slice(0, 20).join(", ")} and more` : teams.join(", ");
    throw new HubFailure(
      "invalid",
      teams.length > 0
        ? `The token needs one of the policy's teams: ${listed}.`
        : "The policy has no teams, so leave the team out.",
    );
  }
  const request = {
    kind: "enrolment",
    person_id: actor.by,
    team: team ?? null,
    uses_left: uses,
    lifeSecs,
    label,
  } as const;
  return change(hub, (change) => issueToken(change, actor, request));
}

export function findToken(db: Database, kind: TokenRow["kind"], token: string): Promise<TokenRow | undefined> {
  return db
    .selectFrom("tokens")
    .selectAll()
    .where("hash", "=", hash("sha256", token))
    .where("kind", "=", kind)
    .executeTakeFirst();
}

export function tokenState({ revoked_at, expires_at, uses_left }: TokenRow, now: number): TokenState {
  if (revoked_at !== null) return "revoked";
  if (expires_at !== null && expires_at <= now) return "expired";
  return uses_left === 0 ? "used_up" : "ok";
}

/** Takes one use of a token, and says whether there was one. */
export async function useToken(db: Database, { id }: TokenRow): Promise<boolean> {
  const taken = db
    .updateTable("tokens")
    .set({ uses_left: sql`uses_left - 1` })
    .where("id", "=", id)
    .where("uses_left", ">", 0);
  return (await taken.returning("id").executeTakeFirst()) !== undefined;
}

export function revokeToken(hub: Hub, actor: Actor, id: string): Promise<void> {
  return change(hub, async ({ db, now, record }) => {
    const found = await db
      .updateTable("tokens")
      .set({ revoked_at: now })
      .where("id", "=", id)
      .returning("kind")
      .executeTakeFirst();
    if (!found || found.kind === "session")
      throw new HubFailure("not_found", "No token has that id. `garrison hub tokens` lists them.");
    record({ kind: "hub_token", ...actor, action: "revoked", id, use: found.kind });
  });
}

export async function listTokens(
  { db, clock }: Hub,
  { kind, ...paging }: InputOf<"GET /api/tokens">["query"],
): Promise<ReplyOf<"GET /api/tokens">> {
  const query = db
    .selectFrom("tokens")
    .innerJoin("people", "people.id", "person_id")
    .selectAll("tokens")
    .select(PERSON_NAME.as("maker"))
    .where("kind", "in", kind ? [kind] : ["enrolment", "api"])
    .orderBy("created_at", "desc")
    .orderBy("tokens.id");
  const { rows, total } = await pageOf(db, query, paging);
  const tokens = rows.map((row) => ({
    id: row.id,
    kind: row.kind === "api" ? ("api" as const) : ("enrolment" as const),
    label: row.label,
    role: row.role,
    team: row.team,
    usesLeft: row.uses_left,
    state: tokenState(row, clock()),
    madeBy: row.maker ?? "",
    createdAt: iso(row.created_at),
    expiresAt: iso(row.expires_at),
  }));
  return { tokens, total };
}
