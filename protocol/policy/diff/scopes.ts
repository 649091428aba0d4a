import { moment } from "../../../system/clock.ts";
import type { Policy, Seat } from "../schema.ts";
import { effectivePolicy, needsSeat, scopeOf } from "../scopes/effective.ts";
import { type Exception, plainInstallId, type RepositoryRule } from "../scopes/schemas.ts";
import { matchesWildcard } from "../wildcard.ts";
import { type Change, limitChange, listChanges, paired, under } from "./change.ts";
import { membershipChanges } from "./hub.ts";
import { approvalChanges, budgetChanges, type RuleTables, ruleChanges } from "./rules.ts";

const NO_RULES: RuleTables = { exclude: [], commands: [], tools: [] };

const forTeam = (policy: Policy, team: string | undefined): Policy =>
  effectivePolicy(policy, scopeOf(policy, { team }));

/** Compares the tables that teams can add to, as they are for an install with no team. */
export function defaultChanges(before: Policy, after: Policy): Change[] {
  return effectiveChanges(forTeam(before, undefined), forTeam(after, undefined));
}

function effectiveChanges(before: Policy, after: Policy): Change[] {
  return [
    ...approvalChanges(before.endpoints, after.endpoints),
    ...budgetChanges(before.budget, after.budget),
    ...ruleChanges({ ...before, ...before.content }, { ...after, ...after.content }),
  ];
}

/** A team that one side lacks has the defaults there. What changes for everyone is not said again for each team. */
export function teamChanges(before: Policy, after: Policy): Change[] {
  const general = new Set(defaultChanges(before, after).map(({ text }) => text));
  return paired(before.teams, after.teams, ({ name }) => name).flatMap(([name, was, is]): Change[] => {
    if (!is) return [{ effect: "other", text: `The team "${name}" is removed.` }];
    const own = effectiveChanges(forTeam(before, name), forTeam(after, name)).filter(({ text }) => !general.has(text));
    const added: Change[] = was ? [] : [{ effect: "other", text: `The team "${name}" is added.` }];
    return [...added, ...under(`For the team "${name}"`, [...own, ...membershipChanges(was, is)])];
  });
}

export function repositoryChanges(before: Policy, after: Policy): Change[] {
  const general = new Set(defaultChanges(before, after).map(({ text }) => text));
  const approved = ({ endpoints }: Policy, rule: RepositoryRule | undefined): Policy["endpoints"] =>
    endpoints.filter(({ id }) => rule?.endpoints?.some((each) => each === id) ?? true);
  const patterns = (rule: RepositoryRule | undefined): string[] =>
    [rule?.match ?? []].flat().map((each) => each.toLowerCase());
  return paired(before.repositories, after.repositories, ({ id }) => id).flatMap(([id, was, is]) =>
    under(`In the repository "${id}"`, [
      ...listChanges(patterns(was), patterns(is), {
        adding: "tightens",
        added: (pattern) => `Its rules apply to ${pattern}.`,
        removed: (pattern) => `Its rules no longer apply to ${pattern}.`,
        covers: matchesWildcard,
      }),
      ...(was?.endpoints || is?.endpoints ? approvalChanges(approved(before, was), approved(after, is)) : []).filter(
        ({ text }) => !general.has(text),
      ),
      ...ruleChanges(was ?? NO_RULES, is ?? NO_RULES),
    ]),
  );
}

export function exceptionChanges(before: Policy, after: Policy): Change[] {
  const nameOf = ({ id, rule, team, install = "" }: Exception): string =>
    `The exception "${id}" to the rule ${rule} for ${team === undefined ? `the install ${plainInstallId(install)}` : `the team "${team}"`}`;
  return paired(before.exceptions, after.exceptions, nameOf).flatMap(([name, was, is]): Change[] => {
    if (!is) return [{ effect: "tightens", text: `${name} is removed.` }];
    if (!was) return [{ effect: "loosens", text: `${name} is added, until ${moment(is.expires)}.` }];
    return under(name, limitChange("Its expiry", was.expires, is.expires, moment));
  });
}

export function seatChanges(before: Policy, after: Policy): Change[] {
  const moves = new Map<string, Change["effect"][]>();
  const effectsOfMove = (from: string | undefined, to: string | undefined): Change["effect"][] => {
    const key = JSON.stringify([from, to]);
    // The old team is taken as it is now, so that a change for everyone does not count as an effect of the move.
    const source = from === undefined || after.teams.some(({ name }) => name === from) ? after : before;
    const effects = moves.get(key) ?? [
      ...new Set(effectiveChanges(forTeam(source, from), forTeam(after, to)).map(({ effect }) => effect)),
    ];
    moves.set(key, effects.length > 0 ? effects : ["other"]);
    return moves.get(key) ?? [];
  };
  const works = (policy: Policy, seat: Seat | undefined): boolean => (seat ? !seat.revoked : !needsSeat(policy));
  const teamOf = (seat: Seat | undefined): string => (seat?.team === undefined ? "no team" : `the team "${seat.team}"`);

  return paired(seatsOf(before), seatsOf(after), ({ install }) => install).flatMap(([install, was, is]): Change[] => {
    const owner = (is ?? was)?.owner;
    const name = `The install ${install}${owner ? ` (${owner})` : ""}`;
    if (!works(after, is))
      return works(before, was) ? [{ effect: "tightens", text: `${name} may no longer work.` }] : [];
    if (!works(before, was)) return [{ effect: "loosens", text: `${name} may work, in ${teamOf(is)}.` }];
    const text = `${name} moves from ${teamOf(was)} to ${teamOf(is)}.`;
    return [
      ...(was?.team === is?.team ? [] : effectsOfMove(was?.team, is?.team).map((effect) => ({ effect, text }))),
      ...under(name, limitChange("Its seat's expiry", was?.expires, is?.expires, moment)),
    ];
  });
}

/** An install may be listed more than once, and then the strictest of its seats holds. */
function seatsOf({ seats }: Policy): Seat[] {
  const merged = new Map<string, Seat>();
  for (const seat of seats) {
    const install = plainInstallId(seat.install);
    const { revoked = false, ...other } = merged.get(install) ?? {};
    const expiries = [merged.get(install)?.expires ?? [], seat.expires ?? []].flat();
    const expires = expiries.length > 0 ? Math.min(...expiries) : undefined;
    merged.set(install, { ...other, ...seat, install, expires, revoked: revoked || seat.revoked });
  }
  return [...merged.values()];
}
