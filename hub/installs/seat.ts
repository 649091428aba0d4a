import type { SeatState } from "../../protocol/hub/grant.ts";
import type { HubConfig } from "../folder/config.ts";
import { groupsOf, personState, signInBy } from "../people/people.ts";
import type { Published } from "../policies/cache.ts";
import type { InstallRow, PersonRow } from "../store/tables.ts";

const DEFAULT_GRANT_SECS = 259_200;

export interface Seating {
  readonly seat: SeatState;
  readonly team: string | null;
  /** This is the person's group that gave them the team. */
  readonly group: string | undefined;
  readonly lifeSecs: number;
  readonly signInBy: number | null;
}

export function grantSecs({ parsed }: Published): number {
  return parsed.hub?.grant_secs ?? DEFAULT_GRANT_SECS;
}

/** Works out an install's seat. A signed seat outranks the hub's own view, as it does in the daemon. */
export function seatOf(
  config: HubConfig,
  policy: Published,
  {
    install,
    person,
    now,
  }: { readonly install: InstallRow; readonly person: PersonRow | undefined; readonly now: number },
): Seating {
  const { teams } = policy.parsed;
  const groups = new Set(person ? groupsOf(person) : []);
  const byGroup = teams.find((team) => team.groups.some((group) => groups.has(group)));
  const byToken = person ? undefined : teams.find(({ name }) => name === install.token_team);
  // A team goes only with an id that the key proves. Claiming a revoked id gains nothing, so that is believed.
  const signed = policy.seats.get(install.id);
  const team = (signed ? signed.find((seat) => seat.team !== undefined)?.team : (byGroup ?? byToken)?.name) ?? null;
  const revoked = [install.id, install.claimed_id].some((id) => policy.seats.get(id)?.some((seat) => seat.revoked));

  let seat: SeatState = person ? personState(config, person, now) : "ok";
  if (revoked || install.revoked_at !== null) seat = "revoked";
  if (seat === "ok" && team === null && !signed && (person || teams.length > 0)) seat = "pending";
  const by = person ? signInBy(config, person) : null;
  const untilLapse = seat === "ok" && by !== null ? Math.ceil((by - now) / 1000) : Number.POSITIVE_INFINITY;
  const group = byGroup?.groups.find((each) => groups.has(each));
  return { seat, team, group, lifeSecs: Math.min(grantSecs(policy), untilLapse), signInBy: by };
}
