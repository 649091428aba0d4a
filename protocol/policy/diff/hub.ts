import type { Policy } from "../schema.ts";
import type { Team } from "../scopes/schemas.ts";
import { type Change, limitChange, listChanges } from "./change.ts";

export function hubChanges({ hub: before }: Policy, { hub: after }: Policy): Change[] {
  if (!after) return before ? [{ effect: "tightens", text: `The hub ${before.url} may no longer seat installs.` }] : [];
  const extra = limitChange("hub.max_extra_usd", before?.max_extra_usd ?? 0, after.max_extra_usd);
  if (!before) {
    const text = `The hub ${after.url} may seat any install in any team, for ${after.grant_secs} s at a time.`;
    return [{ effect: "loosens", text }, ...extra];
  }
  const moved: Change = {
    effect: "other",
    text: `The hub moves from ${before.url} to ${after.url}, and trails go there.`,
  };
  return [
    ...(before.url === after.url ? [] : [moved]),
    ...listChanges(before.keys, after.keys, {
      adding: "loosens",
      added: (key) => `The key ${key} may sign grants.`,
      removed: (key) => `The key ${key} may no longer sign grants.`,
    }),
    ...limitChange("hub.grant_secs", before.grant_secs, after.grant_secs),
    ...extra,
  ];
}

/** Compares who the hub puts in a team, and what it may lend them. */
export function membershipChanges(before: Team | undefined, after: Team): Change[] {
  return [
    ...listChanges(before?.groups ?? [], after.groups, {
      adding: "loosens",
      added: (group) => `People in the group "${group}" may join it.`,
      removed: (group) => `People in the group "${group}" may no longer join it.`,
    }),
    ...limitChange("pool.usd_per_month", before?.pool?.usd_per_month, after.pool?.usd_per_month),
  ];
}

/** A person gets the first team whose groups match, so the order of teams with groups matters. */
export function teamOrderChanges(before: Policy, after: Policy): Change[] {
  const order = (these: Policy, those: Policy): string =>
    JSON.stringify(
      these.teams.flatMap(({ name, groups }) =>
        groups.length > 0 && those.teams.some((each) => each.name === name && each.groups.length > 0) ? name : [],
      ),
    );
  const text = "The teams change their order, which decides the team of a person whose groups match several.";
  return order(before, after) === order(after, before) ? [] : [{ effect: "other", text }];
}
