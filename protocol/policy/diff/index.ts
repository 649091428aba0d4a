import { moment } from "../../../system/clock.ts";
import { displayUrl } from "../endpoints.ts";
import { givesKeys } from "../gateway.ts";
import type { Policy } from "../schema.ts";
import { needsSeat } from "../scopes/effective.ts";
import { type Change, type Effect, limitChange, listChanges, otherChanges, paired, settingChange } from "./change.ts";
import { hubChanges, teamOrderChanges } from "./hub.ts";
import { endpointChanges } from "./rules.ts";
import { defaultChanges, exceptionChanges, repositoryChanges, seatChanges, teamChanges } from "./scopes.ts";

/** The comparisons here and in the other files cover these keys. A change to any other key is only named. */
const COMPARED = {
  top: "version expires offline_grace_secs seats_required local_routes endpoints seats teams repositories exceptions budget content commands tools routes arguments commitments sandbox mcp_servers gateway shipping retention hub",
  content: "exclude secrets copies images mode patterns",
  sandbox: "hosts env writable required",
};

/** Says what going from one policy to another loosens and tightens. */
export function policyChanges(before: Policy, after: Policy): Change[] {
  const rest = (table: object, compared: string): object =>
    Object.fromEntries(Object.entries(table).filter(([key]) => !compared.split(" ").includes(key)));
  return [
    ...defaultChanges(before, after),
    ...endpointChanges(before.endpoints, after.endpoints),
    ...settingChanges(before, after),
    ...permissionChanges(before, after),
    ...guardChanges("route", before.routes, after.routes),
    ...guardChanges("guarded argument", before.arguments, after.arguments),
    ...guardChanges("commitment", before.commitments, after.commitments),
    ...guardChanges("secret pattern", before.content.patterns, after.content.patterns),
    ...hubChanges(before, after),
    ...teamChanges(before, after),
    ...teamOrderChanges(before, after),
    ...repositoryChanges(before, after),
    ...exceptionChanges(before, after),
    ...seatChanges(before, after),
    ...otherChanges("", rest(before, COMPARED.top), rest(after, COMPARED.top)),
    ...(["content", "sandbox"] as const).flatMap((key) =>
      otherChanges(`${key}.`, rest(before[key], COMPARED[key]), rest(after[key], COMPARED[key])),
    ),
  ];
}

function settingChanges(before: Policy, after: Policy): Change[] {
  const setting = <Value>(name: string, read: (policy: Policy) => Value, order: Value[]): Change[] =>
    settingChange(name, read(before), read(after), order);
  return [
    ...limitChange("expires", before.expires, after.expires, moment),
    ...limitChange("offline_grace_secs", before.offline_grace_secs, after.offline_grace_secs),
    ...limitChange("shipping.max_lag_secs", before.shipping.max_lag_secs, after.shipping.max_lag_secs),
    ...limitChange("retention.session_days", before.retention.session_days, after.retention.session_days),
    ...setting("A seat", (policy) => (needsSeat(policy) ? "required" : "optional"), ["optional", "required"]),
    ...setting("local_routes", ({ local_routes }) => local_routes, [true, false]),
    ...setting("content.secrets", ({ content }) => content.secrets, ["allow", "redact", "refuse"]),
    ...setting("content.copies", ({ content }) => content.copies, ["allow", "withhold"]),
    ...setting("content.images", ({ content }) => content.images, ["allow", "refuse"]),
    ...setting("content.mode", ({ content }) => content.mode, ["observe", "enforce"]),
    ...setting("sandbox.required", ({ sandbox }) => sandbox.required, [false, true]),
    ...setting("Under a bundle, gateway.keys", givesKeys, [true, false]),
  ];
}

function permissionChanges(before: Policy, after: Policy): Change[] {
  const list = (who: string, verb: string, read: (policy: Policy) => readonly string[]): Change[] =>
    listChanges(read(before), read(after), {
      adding: "loosens",
      added: (item) => `${who} may ${verb} ${item}.`,
      removed: (item) => `${who} may no longer ${verb} ${item}.`,
    });
  const ANY = "any agent";
  const agents = ({ gateway }: Policy): string[] => (gateway ? (gateway.agents ?? [ANY]) : []);
  return [
    ...list("Commands", "reach", ({ sandbox }) => sandbox.hosts),
    ...list("Commands", "write", ({ sandbox }) => sandbox.writable),
    ...list("Commands", "see the variable", ({ sandbox }) => sandbox.env),
    ...list("Sessions", "use the MCP server", ({ mcp_servers }) =>
      mcp_servers.map(({ name, command, url = "" }) => `${name} (${command ?? displayUrl(url)})`),
    ),
    ...listChanges(agents(before), agents(after), {
      adding: "loosens",
      added: (agent) => `Under a bundle, a run may start ${agent}.`,
      removed: (agent) => `Under a bundle, a run may no longer start ${agent}.`,
      covers: (wider) => wider === ANY,
    }),
  ];
}

/** Each of these guards only tightens by being there, unless it just observes. */
function guardChanges(kind: string, before: readonly { id: string; mode?: string }[], after: typeof before): Change[] {
  const enforced = (guards: typeof before): typeof before => guards.filter(({ mode }) => mode !== "observe");
  return paired(enforced(before), enforced(after), ({ id }) => id).flatMap(([id, was, is]) => {
    if (was && is) return otherChanges(`In the ${kind} "${id}", `, was, is);
    const effect: Effect = is ? "tightens" : "loosens";
    return { effect, text: `The ${kind} "${id}" ${is ? "applies" : "no longer applies"}.` };
  });
}
