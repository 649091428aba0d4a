import { ROLES, type Role } from "../../protocol/hub/api/route.ts";
import type { Actor } from "../../protocol/hub/log.ts";
import { change } from "../change.ts";
import { HubFailure } from "../failure.ts";
import type { Hub } from "../hub.ts";
import type { PersonRow, TokenRow } from "../store/tables.ts";
import { FIRST_ADMIN, findPerson, personState, roleOf } from "./people.ts";
import { findToken, issueToken, tokenState, useToken } from "./tokens.ts";

export const SESSION_SECS = 8 * 60 * 60;
const LINK_SECS = 24 * 60 * 60;

/** A caller is a person at the API, in a browser's session or through a token that they made. */
export interface Caller {
  readonly person: PersonRow;
  readonly role: Role;
  readonly token: TokenRow;
  readonly actor: Actor & { readonly by: string };
  /** This is set for a member, who sees only the installs of this person. */
  readonly only: string | undefined;
}

const REFUSALS = {
  session: "You are not signed in, or your session has ended. Sign in again.",
  api: "The token is unknown to this hub, or has ended. An admin makes one with `garrison hub api-token`.",
} as const;

export async function authenticate(hub: Hub, kind: "api" | "session", secret: string | undefined): Promise<Caller> {
  const now = hub.clock();
  const token = secret ? await findToken(hub.db, kind, secret) : undefined;
  const person = token && tokenState(token, now) === "ok" ? await findPerson(hub.db, token.person_id) : undefined;
  const state = person && personState(hub.config, person, now);
  if (state === "lapsed" && kind === "api")
    throw new HubFailure(
      "unauthenticated",
      `The person who made this token must sign in again, at ${hub.config.url}/signin.`,
    );
  if (!token || !person || state !== "ok") throw new HubFailure("unauthenticated", REFUSALS[kind]);
  // The roles are listed from the most to the least that they allow.
  const role = ROLES.findLast((each) => each === token.role || each === roleOf(hub.config, person)) ?? "member";
  const actor = { by: person.id, token: kind === "api" ? token.id : undefined };
  return { person, role, token, actor, only: role === "member" ? person.id : undefined };
}

/** Returns the secret of a new session, for its cookie. */
export function openSession(hub: Hub, person: string): Promise<string> {
  return change(hub, async (change) => {
    await change.db.deleteFrom("tokens").where("kind", "=", "session").where("expires_at", "<", change.now).execute();
    return (await issueToken(change, {}, { kind: "session", person_id: person, lifeSecs: SESSION_SECS })).token;
  });
}

export async function closeSession({ db }: Hub, { token }: Caller): Promise<void> {
  await db.deleteFrom("tokens").where("id", "=", token.id).where("kind", "=", "session").execute();
}

/** Returns a link that signs a person in, by default only once. */
export function issueLink(
  hub: Pick<Hub, "db" | "keys" | "clock" | "config">,
  person: string,
  uses: number = 1,
): Promise<string> {
  return change(hub, async (change) => {
    const { token } = await issueToken(
      change,
      {},
      { kind: "link", person_id: person, uses_left: uses, lifeSecs: LINK_SECS },
    );
    return `${hub.config.url}/signin/link?token=${token}`;
  });
}

/** Uses up a link, and returns its person's id. */
export function followLink(hub: Hub, secret: string): Promise<string> {
  return change(hub, async ({ db, now, record }) => {
    const token = await findToken(db, "link", secret);
    if (!token || tokenState(token, now) !== "ok" || !(await useToken(db, token)))
      throw new HubFailure(
        "forbidden",
        "This link was used already, or is more than a day old. On the hub's machine, `garrison hub admin-link` prints another.",
      );
    record({ kind: "hub_person", action: "signed_in", person: token.person_id });
    return token.person_id;
  });
}

/** Makes the first admin, or lets them back in. Whoever can run this holds the hub's keys anyway. */
export function admitFirstAdmin(hub: Pick<Hub, "db" | "keys" | "clock">): Promise<void> {
  return change(hub, async ({ db, record }) => {
    const known = await findPerson(db, FIRST_ADMIN.id);
    if (known?.revoked_at === null) return;
    await db
      .insertInto("people")
      .values(FIRST_ADMIN)
      .onConflict((conflict) => conflict.column("id").doUpdateSet(FIRST_ADMIN))
      .execute();
    if (known) record({ kind: "hub_person", action: "cleared", person: FIRST_ADMIN.id });
  });
}
