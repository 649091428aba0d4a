import type { Provider } from "../../protocol/config/provider.ts";
import type { CompiledPolicy } from "../../protocol/policy/compiled.ts";
import type { WorkKind } from "../../protocol/rpc/errors.ts";
import type { FieldsOf } from "../../protocol/trail/entries.ts";
import { abortable } from "../../system/abort.ts";
import type { PolicySnapshot, Session } from "../conversation/session.ts";

const MAX_REMOTE_CHARACTERS = 500;

interface AnyRequest {
  readonly session: Session;
  readonly provider: Provider;
  /** This is the size of the user's text that would be sent. */
  readonly promptBytes: number;
  /** These are the families of the secrets in that text. */
  readonly secrets?: readonly string[];
  /** This is set for a token count or a tool call, which spends nothing. */
  readonly free?: boolean;
}

export interface TurnRequest extends AnyRequest {
  readonly kind: "turn";
  /** This is absent for what a session does between its turns. */
  readonly turnId: string | undefined;
  /** These are the URIs of the files that the user attached. */
  readonly attachments?: readonly string[];
}

export interface CompletionRequest extends AnyRequest {
  readonly kind: "completion";
  /** This is absent when the text is none of the user's, as in a warm-up. */
  readonly document?: { readonly uri: string | undefined };
}

/** This is a request that another tool makes through the gateway, or one of the tool calls in its answer. */
export interface GatewayRequest extends AnyRequest {
  readonly kind: "gateway";
  readonly requestId: string;
  /** This is the tool's name, which is the label of its key. */
  readonly agent: string;
  /** This is set if the tool works under `garrison run`. */
  readonly run?: { readonly sandboxed: boolean } | undefined;
  /** These are the same provider with each other model that the request names. */
  readonly otherModels?: readonly Provider[];
  /** The user's newest message holds an image or another file that cannot be scanned. */
  readonly images?: boolean;
  /** The request is only for this tool of the provider's, which its endpoint does not list. */
  readonly unlistedTool?: string | undefined;
}

/** This is what someone asks admission for. A request may outlive a policy, as a turn's does, so it holds none. */
export type WorkRequest<Kind extends WorkKind = WorkKind> = {
  turn: TurnRequest;
  completion: CompletionRequest;
  gateway: GatewayRequest;
}[Kind];

/** This is the request of a turn that has begun. */
export type RunningTurn = TurnRequest & { readonly turnId: string };

/**
 * This is a request together with the policy that applies to it: all that one decision needs. It has no session only
 * when status asks what would happen.
 */
export type Work<Kinds extends WorkKind = WorkKind> = {
  [Kind in Kinds]: Omit<WorkRequest<Kind>, "session"> & { readonly session: Session | undefined } & PolicySnapshot;
}[Kinds];

declare const PASSED_THE_GATES: unique symbol;

/**
 * This is work that has passed every gate. Only `Admission` makes one, and only one opens the way to a model or a tool.
 */
export type Admitted<Request extends WorkRequest = WorkRequest> = Request &
  PolicySnapshot & { readonly policy: CompiledPolicy; readonly [PASSED_THE_GATES]: true };

/** Waits for a fresh search of the repositories below a session's root, if the policy has rules for any. */
export function searchRepositories(session: Session, signal: AbortSignal): Promise<void> | undefined {
  const { policy, project } = session.policySnapshot();
  return project && policy?.parsed.repositories.length ? abortable(project.search(), signal) : undefined;
}

/** Says for which team and in which repositories work is done, as the trail records it. */
export function attributionOf({
  policy,
  project,
}: PolicySnapshot): Pick<FieldsOf<"turn">, "team" | "remote" | "repositories"> {
  const { team, repositories = [] } = policy?.scope ?? {};
  return {
    team: team?.name,
    remote: project?.remoteFor(repositories)?.slice(0, MAX_REMOTE_CHARACTERS),
    repositories: repositories.length > 0 ? repositories.map(({ id }) => id) : undefined,
  };
}

/** Binds a request to the policy that applies to its session now. */
export function workOf<Request extends WorkRequest>(request: Request): Request & PolicySnapshot {
  // Node 20 gives a literal that adds to a leading spread a new hidden class each time, which slows all that reads it.
  return Object.assign({}, request, request.session.policySnapshot());
}
