import type { Entry } from "../../../protocol/trail/entries.ts";
import { textOf, timeOf, without } from "../../../protocol/trail/wording/fields.ts";
import { CHAIN_FIELDS, summarise } from "../../../protocol/trail/wording/summary.ts";
import { VERSION } from "../../../system/version.ts";

/** Before 1.4.0, API Activity could not take the `security_control` profile. */
const OCSF_VERSION = "1.4.0";
const OTHER = 99;

const API_ACTIVITY = {
  category_uid: 6,
  category_name: "Application Activity",
  class_uid: 6003,
  class_name: "API Activity",
};
const ENTITY_MANAGEMENT = {
  category_uid: 3,
  category_name: "Identity & Access Management",
  class_uid: 3004,
  class_name: "Entity Management",
};
const BASE_EVENT = { category_uid: 0, category_name: "Uncategorized", class_uid: 0, class_name: "Base Event" };

const INFORMATIONAL = { severity_id: 1, severity: "Informational" };
const LOW = { severity_id: 2, severity: "Low" };
const MEDIUM = { severity_id: 3, severity: "Medium" };
const SUCCESS = { status_id: 1, status: "Success" };
const FAILURE = { status_id: 2, status: "Failure" };

const ALLOWED = { action_id: 1, action: "Allowed", disposition_id: 1, disposition: "Allowed" };
const BLOCKED = { action_id: 2, action: "Denied", disposition_id: 2, disposition: "Blocked", ...FAILURE, ...MEDIUM };
const LOGGED = { action_id: 3, action: "Observed", disposition_id: 17, disposition: "Logged", ...LOW };
const UNDECIDED = { action_id: 0, action: "Unknown", disposition_id: 0, disposition: "Unknown" };

interface Classified {
  readonly class_uid: number;
  readonly class_name: string;
  readonly activity_id: number;
  readonly activity_name: string;
  readonly [attribute: string]: unknown;
}

/** Converts one entry to an OCSF event. `origin` names the trail. */
export function ocsfEvent(entry: Entry, line: string, seq: number, origin: string): object {
  const event = classify(entry, origin);
  const rest = Object.entries(without(entry, CHAIN_FIELDS));
  return {
    ...INFORMATIONAL,
    ...event,
    type_uid: event.class_uid * 100 + event.activity_id,
    type_name: `${event.class_name}: ${event.activity_id === OTHER ? "Other" : event.activity_name}`,
    time: timeOf(entry) ?? 0,
    message: summarise(entry, 1000),
    metadata: {
      version: OCSF_VERSION,
      product: { name: "Garrison", vendor_name: "Garrison", version: VERSION },
      profiles: "action_id" in event ? ["security_control"] : undefined,
      uid: optionalText(entry.hash),
      sequence: seq,
      log_name: origin,
      event_code: optionalText(entry.kind),
      original_time: optionalText(entry.time),
      correlation_uid: optionalText(entry.turn),
    },
    // These fields stay flat, so that a strange entry cannot grow a SIEM's index without bound.
    unmapped: Object.fromEntries(
      rest.map(([name, value]) => [name, typeof value === "object" ? textOf(value) : value]),
    ),
    raw_data: line,
  };
}

function classify(entry: Entry, origin: string): Classified {
  const call = (operation: unknown, outcome: object): Classified => ({
    ...API_ACTIVITY,
    ...otherActivity(entry),
    ...outcome,
    status_code: optionalText(entry.outcome ?? entry.decision),
    status_detail: optionalText(entry.reason),
    api: { operation: optionalText(operation) ?? "unknown" },
    actor: { app_name: "Garrison", session: optionalText(entry.session) && { uid: optionalText(entry.session) } },
    src_endpoint: { uid: origin, svc_name: "garrison" },
  });
  switch (entry.kind) {
    case "refusal":
      return call(entry.work, BLOCKED);
    case "withheld":
      return call(entry.what ?? "attachment", BLOCKED);
    case "observed":
      return call(entry.work, LOGGED);
    case "turn_started":
      return call("turn", ALLOWED);
    case "turn":
      return call("turn", ending(entry.outcome));
    case "request":
      return call("gateway", ALLOWED);
    case "request_result":
      return call("gateway", ending(entry.outcome));
    case "run":
      return call("run", ALLOWED);
    case "host_refused":
      return call("connect", BLOCKED);
    case "spend":
      return call("completion", ALLOWED);
    case "tool":
      return call(entry.tool, toolOutcome(textOf(entry.decision)));
    case "tool_result":
      return call(entry.tool, { ...(optionalText(entry.rule) ? BLOCKED : ALLOWED), ...statusOf(entry.outcome) });
    case "mcp_server":
      return {
        ...call("mcp_server", toolOutcome(textOf(entry.decision))),
        resources: [{ name: optionalText(entry.name) ?? "unknown", type: "MCP server" }],
      };
    case "routes":
      return call("routes", { ...ALLOWED, ...SUCCESS, ...LOW });
    case "policy":
      return policyChange(entry);
    default:
      return { ...BASE_EVENT, ...otherActivity(entry), ...(entry.kind === "recovery" && MEDIUM) };
  }
}

function ending(outcome: unknown): object {
  return { ...(outcome === "refused" ? BLOCKED : ALLOWED), ...statusOf(outcome) };
}

function statusOf(outcome: unknown): object {
  if (outcome === "end_turn" || outcome === "ok") return SUCCESS;
  if (outcome === "failed" || outcome === "refused") return FAILURE;
  return optionalText(outcome) ? { status_id: OTHER, status: textOf(outcome) } : {};
}

function toolOutcome(decision: string): object {
  if (decision.startsWith("allow")) return ALLOWED;
  return /^(deny|redirect|held)/.test(decision) ? BLOCKED : UNDECIDED;
}

function policyChange(entry: Entry): Classified {
  const { action, name, version, checksum, fileSha256, reason } = entry;
  const policy = {
    name: optionalText(name) ?? "unknown",
    uid: optionalText(checksum ?? fileSha256),
    version: optionalText(version),
  };
  const update = { activity_id: 3, activity_name: "Update" };
  const activities = new Map<unknown, { activity_id: number; activity_name: string }>([
    ["installed", { ...update, ...SUCCESS }],
    ["rejected", { ...update, ...FAILURE, ...MEDIUM }],
    ["released", { activity_id: 4, activity_name: "Delete", ...SUCCESS, ...MEDIUM }],
  ]);
  return {
    ...ENTITY_MANAGEMENT,
    ...(activities.get(action) ?? otherActivity(entry)),
    status_detail: optionalText(reason),
    entity: { ...policy, type_id: 5, type: "Policy", policy },
  };
}

function otherActivity({ kind }: Entry): { activity_id: number; activity_name: string } {
  return { activity_id: OTHER, activity_name: optionalText(kind) ?? "Other" };
}

function optionalText(value: unknown): string | undefined {
  return textOf(value) || undefined;
}
