export { ResponseError as RpcError } from "vscode-jsonrpc/node";

export const CODE = {
  parse: -32700,
  invalidRequest: -32600,
  methodNotFound: -32601,
  invalidParams: -32602,
  internal: -32603,
  cancelled: -32800,
  unknownSession: -32002,
  /** This is ACP's name for the same code, with which an editor says that it does not hold a file. */
  resourceNotFound: -32002,
  notInitialized: -32010,
  turnRunning: -32013,
  outsideRoots: -32020,
  noInterruptedTurn: -32021,
  turnFailed: -32024,
} as const;

export const DECISION_CODE = {
  gate_unreachable: -32012,
  seat: -32014,
  policy_stale: -32015,
  policy: -32016,
  audit_degraded: -32017,
  audit_shipping: -32017,
  store_unavailable: -32018,
  turn_interrupted: -32019,
  budget: -32022,
  content: -32023,
} as const;

export type Decision = keyof typeof DECISION_CODE;

export const GATE_NAMES = ["policy", "seat", "content", "budget", "audit", "shipping", "session_keeper"] as const;
export type GateName = (typeof GATE_NAMES)[number];

/** Adding a kind here is a compile error wherever work needs a decision by its kind. */
export const WORK_KINDS = ["turn", "completion", "gateway"] as const;
export type WorkKind = (typeof WORK_KINDS)[number];

/** A refusal is a gate's no. It is also the `data` of a refused turn's error. */
export interface Refusal {
  readonly decision: Decision;
  readonly gate: GateName;
  /**
   * The reason is one sentence: the cause, then the fix. It is sealed, so it holds no user text and no absolute path.
   */
  readonly reason: string;
}
