import { count, dollars } from "../../../system/text.ts";
import type { HubEntry } from "../../hub/log.ts";
import type { Entry } from "../entries.ts";
import { after, amountOf, because, textOf, words } from "./fields.ts";

const INSTALL_EVENTS: ReadonlyMap<unknown, string> = new Map([
  ["revoked", "was revoked"],
  ["cleared", "was reinstated"],
  ["taken_over", "went on from an older state"],
  ["trail_reset", "began a new trail"],
  ["forked", "was marked as forked"],
  ["rolled_back", "was marked as rolled back"],
  ["recovered", "was recovered after a restore"],
]);

const PERSON_EVENTS: ReadonlyMap<unknown, string> = new Map([
  ["signed_in", "signed in"],
  ["revoked", "was revoked"],
  ["cleared", "was reinstated"],
  ["erased", "had their name erased"],
]);

const TOKENS: ReadonlyMap<unknown, string> = new Map([
  ["enrolment", "an enrolment token"],
  ["api", "an API token"],
  ["link", "a sign-in link"],
]);

/** Twelve characters are enough to tell ids apart, and to search for one. A name in an id's place is kept whole. */
const short = (id: unknown): string => textOf(id).replace(/^([\da-f]{12})[\da-f]{20}$/, "$1");

const SUMMARISERS: Record<HubEntry["kind"] | "hub" | "exception", (entry: Entry) => string> = {
  hub: ({ action, url, team, seat, flag }) =>
    words(
      action === "enrolled" ? "enrolled" : "got a changed grant",
      after("at", url),
      after("in the team", team),
      seat === "ok" ? "" : after("with its seat", seat),
      after("and marked as", flag),
    ),
  exception: (entry) => words(entry.action === "granted" ? "was granted" : "asked for", describeTerms(entry)),
  hub_install: ({ install, action, team, reason }) =>
    because(words("install", short(install), INSTALL_EVENTS.get(action) ?? action, after("in the team", team)), reason),
  hub_person: ({ person, action }) => words("the person", short(person), PERSON_EVENTS.get(action) ?? action),
  hub_token: ({ use, action, team, role }) =>
    words(TOKENS.get(use) ?? "a token", "was", action, after("for the team", team), after("with the role", role)),
  hub_policy: ({ version, action, percent }) =>
    words(
      "policy version",
      version,
      "was",
      action,
      action === "halted" ? "at" : "to",
      `${amountOf(percent)}% of installs`,
    ),
  hub_exception: (entry) =>
    entry.action === "asked"
      ? words("install", short(entry.install), "asked for", describeTerms(entry))
      : words(describeTerms(entry), "was", entry.action, "for install", short(entry.install)),
  hub_export: ({ what, install, from, to }) => {
    if (what === "evidence") return words("the evidence", after("from", from), after("to", to), "was downloaded");
    return words(what === "log" ? "the hub's log" : words("the trail of install", short(install)), "was exported");
  },
  hub_database: ({ action, reason }) => because(words("the database was", action), reason),
};

/** These word the entries of a hub's own log, and those that an install seals about its hub. */
export const HUB_SUMMARISERS = Object.entries(SUMMARISERS);

function describeTerms({ rule, secs, usd }: Entry): string {
  if (usd !== undefined) return `${dollars(amountOf(usd))} more this month`;
  return words("an exception", after("to", rule), secs === undefined ? "" : `for ${lengthOf(amountOf(secs))}`);
}

/** Formats a length of time exactly, in the largest unit that divides it. */
export function lengthOf(secs: number): string {
  const units = [
    ["day", 86_400],
    ["hour", 3600],
    ["minute", 60],
  ] as const;
  const [unit, size] = units.find(([, size]) => secs > 0 && secs % size === 0) ?? ["second", 1];
  return count(secs / size, unit);
}
