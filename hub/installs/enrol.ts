import { type KeyObject, randomInt } from "node:crypto";
import type { HubReply, HubRequest } from "../../protocol/hub/calls.ts";
import { keyFromText } from "../../protocol/hub/signed.ts";
import { type Change, change } from "../change.ts";
import { HubFailure } from "../failure.ts";
import type { Hub } from "../hub.ts";
import { findToken, tokenState, useToken } from "../people/tokens.ts";
import { readHead } from "../store/queries.ts";
import type { Database, InstallRow, Machine, PersonRow, Tables } from "../store/tables.ts";
import { addInstall, installIdOf, machineIn, storeInstall } from "./rows.ts";

const CODE_MS = 10 * 60_000;
/** This is four times what one address can begin within a code's life, at the default rate. */
const MAX_WAITING = 48_000;
/** These letters spell no words, and none is taken for another. */
const LETTERS = "BCDFGHJKLMNPQRSTVWXZ";

const TOKEN_PROBLEMS = {
  unknown: "is unknown to this hub",
  revoked: "was revoked",
  expired: "has expired",
  used_up: "has no uses left",
} as const;

export async function enrol(hub: Hub, request: HubRequest<"enrol">, key: KeyObject): Promise<HubReply<"enrol">> {
  await hub.policies.newest(await readHead(hub.db));
  const { enrolmentToken, code } = request;
  if (enrolmentToken !== undefined) {
    await change(hub, (change) => enrolByToken(change, installIdOf(key), machineIn(request), enrolmentToken));
    return { status: "enrolled" };
  }
  if (!hub.config.oidc)
    throw new HubFailure(
      "conflict",
      "This hub has no identity provider. Ask an admin for a token, and give it with --token-file.",
    );
  const waiting =
    code === undefined ? await begin(hub, machineIn(request)) : await findEnrolment(hub.db, code, hub.clock());
  if (waiting?.public_key !== request.key) throw codeEnded();
  if (waiting.confirmed_at !== null) return { status: "enrolled" };
  const expiresInSecs = Math.max(0, Math.floor((waiting.expires_at - hub.clock()) / 1000));
  return { status: "waiting", code: waiting.code, link: `${hub.config.url}/enrol?code=${waiting.code}`, expiresInSecs };
}

async function enrolByToken(change: Change, id: string, machine: Machine, secret: string): Promise<void> {
  const { db, now } = change;
  const token = await findToken(db, "enrolment", secret);
  const refuse = (state: keyof typeof TOKEN_PROBLEMS): HubFailure =>
    new HubFailure("forbidden", `The enrolment token ${TOKEN_PROBLEMS[state]}. Ask an admin for another.`);
  if (!token) throw refuse("unknown");
  const known = await db.selectFrom("installs").selectAll().where("id", "=", id).executeTakeFirst();
  if (known) refuseIfRevoked(known);
  // An install that lost the reply asks again, and takes no second use.
  if (known?.token_id === token.id) return;
  const state = tokenState(token, now);
  if (state !== "ok") throw refuse(state);
  if (!(await useToken(db, token))) throw refuse("used_up");
  const owner = { person_id: null, token_id: token.id, token_team: token.team };
  const install = await addInstall(change, { ...machine, ...owner, id });
  if (install.person_id !== null)
    throw new HubFailure(
      "conflict",
      "This install belongs to a person, so it cannot use a token. Enrol it without --token-file.",
    );
  await storeInstall(change, { ...install, ...owner });
  change.record({
    kind: "hub_install",
    action: "enrolled",
    install: id,
    token: token.id,
    team: token.team ?? undefined,
  });
  change.wake(`install:${id}`);
}

function refuseIfRevoked(install: InstallRow): void {
  if (install.revoked_at !== null)
    throw new HubFailure("forbidden", "An admin has revoked this install. If that is a mistake, tell them.");
}

async function begin({ db, clock }: Hub, machine: Machine): Promise<Tables["enrolments"]> {
  await db.deleteFrom("enrolments").where("expires_at", "<=", clock()).execute();
  const { waiting } = await db
    .selectFrom("enrolments")
    .select(({ fn }) => fn.countAll<number>().as("waiting"))
    .executeTakeFirstOrThrow();
  if (waiting >= MAX_WAITING)
    throw new HubFailure("too_many", `${MAX_WAITING} enrolments are waiting for a sign-in. Try again in ten minutes.`);
  const half = (): string => Array.from({ length: 4 }, () => LETTERS[randomInt(LETTERS.length)]).join("");
  const row = { ...machine, code: `${half()}-${half()}`, expires_at: clock() + CODE_MS, confirmed_at: null };
  await db
    .insertInto("enrolments")
    .values(row)
    .onConflict((conflict) => conflict.column("public_key").doUpdateSet(row))
    .execute();
  return row;
}

/** Finds an enrolment by its code, in any case and with or without the hyphen. */
export function findEnrolment(db: Database, typed: string, now: number): Promise<Tables["enrolments"] | undefined> {
  const code = typed
    .toUpperCase()
    .replace(/[^A-Z]/g, "")
    .replace(/^.{4}/, "$&-");
  return db
    .selectFrom("enrolments")
    .selectAll()
    .where("code", "=", code)
    .where("expires_at", ">", now)
    .executeTakeFirst();
}

export function codeEnded(): HubFailure {
  return new HubFailure(
    "not_found",
    "That code is unknown, was used, or is more than ten minutes old. Run `garrison enrol` again.",
  );
}

/** Gives the install behind a code to a person who has signed in, and returns it. */
export function confirmEnrolment(hub: Hub, code: string, person: PersonRow): Promise<InstallRow> {
  return change(hub, async (change) => {
    const { db, now } = change;
    const found = await findEnrolment(db, code, now);
    const unused = db
      .updateTable("enrolments")
      .set({ confirmed_at: now })
      .where("code", "=", found?.code ?? "")
      .where("confirmed_at", "is", null);
    const machine = await unused.returning(["public_key", "claimed_id", "host", "version"]).executeTakeFirst();
    if (!machine) throw codeEnded();
    const owner = { person_id: person.id, token_id: null, token_team: null };
    const install = await addInstall(change, {
      ...machine,
      ...owner,
      id: installIdOf(keyFromText(machine.public_key)),
    });
    refuseIfRevoked(install);
    if (install.person_id !== null && install.person_id !== person.id)
      throw new HubFailure(
        "conflict",
        "This install belongs to someone else. Sign in as them, or enrol from your own account on that machine.",
      );
    await storeInstall(change, { ...install, ...owner });
    change.record({ kind: "hub_install", by: person.id, action: "enrolled", install: install.id });
    change.wake(`install:${install.id}`);
    return { ...install, ...owner };
  });
}
