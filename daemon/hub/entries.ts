import type { Grant } from "../../protocol/hub/grant.ts";
import { MICROS_PER_USD } from "../../protocol/hub/values.ts";
import type { NewEntry } from "../../protocol/trail/entries.ts";
import type { HubTerms } from "../policy/hub-terms.ts";

const MAX_NAME = 200;

/** Returns the entry that says how a grant's seat differs from the one before, if it does. */
export function seatEntries(before: Grant | undefined, grant: Grant): NewEntry[] {
  const fieldsOf = ({ hub, seat, team, person, flag }: Grant): Omit<NewEntry<"hub">, "kind" | "action"> => ({
    url: hub,
    seat,
    team: team?.slice(0, MAX_NAME),
    person: person?.slice(0, MAX_NAME),
    flag: flag ?? undefined,
  });
  if (before && JSON.stringify(fieldsOf(before)) === JSON.stringify(fieldsOf(grant))) return [];
  return [{ kind: "hub", action: before?.hub === grant.hub ? "changed" : "enrolled", ...fieldsOf(grant) }];
}

/** Returns an entry for each of the `fresh` exceptions that the policy lets count, with what it is worth. */
export function exceptionEntries({ grant, granted }: HubTerms, fresh: readonly string[], now: number): NewEntry[] {
  return fresh.flatMap((id): NewEntry[] => {
    const about = { kind: "exception", action: "granted", exception: id } as const;
    const lift = granted.exceptions.find((each) => each.id === id);
    const microUsd = grant?.exceptions.find((each) => each.id === id)?.microUsd ?? 0;
    const usd = Math.min(microUsd / MICROS_PER_USD, granted.extraUsd) || undefined;
    if (lift) return [{ ...about, rule: lift.rule, secs: Math.round((lift.expires - now) / 1000), usd }];
    return usd ? [{ ...about, usd }] : [];
  });
}
