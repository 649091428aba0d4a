import type { Socket } from "node:net";
import { initialize, shareEnvironment } from "../../protocol/methods/daemon.ts";
import { cancel } from "../../protocol/methods/session.ts";
import type {
  Compacted,
  Notice,
  PermissionAnswer,
  PermissionRequest,
  SessionUpdate,
} from "../../protocol/methods/update.ts";
import { noticeUpdate } from "../../protocol/methods/update.ts";
import type { BufferQuotas } from "../../protocol/rpc/buffer-quota.ts";
import { Cancellation } from "../../protocol/rpc/cancellation.ts";
import { CODE, RpcError } from "../../protocol/rpc/errors.ts";
import { Peer } from "../../protocol/rpc/peer.ts";
import { abortable } from "../../system/abort.ts";
import type { Log } from "../../system/log.ts";
import { cutMiddle } from "../../system/text.ts";
import { editorOf } from "./editor.ts";
import { toRpcError } from "./failures.ts";
import type { Caller, ClientFeatures, Handler } from "./handler.ts";
import type { RequestQuota } from "./request-quota.ts";

const MAX_REASON_CHARACTERS = 4000;

/** A client may answer anything, so no field's type is assumed. */
interface PermissionResponse {
  readonly outcome?: { readonly outcome?: unknown; readonly optionId?: unknown };
  readonly _meta?: { readonly garrison?: { readonly reason?: unknown; readonly unattended?: unknown } };
}

export interface ConnectionDependencies {
  readonly handlers: ReadonlyMap<string, Handler>;
  readonly quotas: BufferQuotas;
  readonly requestQuota: RequestQuota;
  readonly log: Log;
}

/** This serves one client. It checks the order of calls, and hands each to its handler. */
export class Connection implements Caller {
  readonly peer: Peer;
  env: Caller["env"];
  editor: Caller["editor"];
  gone = false;
  readonly #deps: ConnectionDependencies;
  #features: ClientFeatures | undefined;
  #stopping = false;
  #running = 0;

  constructor(socket: Socket, deps: ConnectionDependencies) {
    this.#deps = deps;
    this.peer = new Peer(socket, {
      quotas: deps.quotas,
      onRequest: (method, params, cancellation, bytes) => this.#counted(method, params, cancellation, bytes),
      onNotification: (method, params) => {
        // Any other method sent without an id would spend, and its result would reach no one.
        if (method === cancel.name || method === shareEnvironment.name)
          this.#request(method, params, new Cancellation()).catch(() => {});
      },
    });
  }

  greet(features: ClientFeatures): void {
    this.#features = features;
    this.editor = editorOf(this.peer, features, (sessionId, notice) => this.notice(sessionId, notice));
  }

  /** The daemon is stopping, so no new work may begin. */
  turnAway(): void {
    this.#stopping = true;
  }

  update(sessionId: string, update: SessionUpdate): Promise<void> {
    return this.peer.notify("session/update", { sessionId, update });
  }

  notice(sessionId: string, notice: Notice): void {
    void this.update(sessionId, noticeUpdate(notice, this.#features?.takesNotices ?? false));
  }

  compacted(compacted: Compacted): void {
    void this.peer.notify("_garrison/session/compacted", compacted);
  }

  get present(): boolean {
    return !this.peer.silent.aborted;
  }

  async ask(request: PermissionRequest, signal: AbortSignal): Promise<PermissionAnswer | undefined> {
    if (!this.present || signal.aborted) return undefined;
    try {
      const asked = this.peer.request<PermissionResponse | null>("session/request_permission", request, signal);
      const response = await abortable(abortable(asked, this.peer.silent), signal);
      const { outcome, optionId } = response?.outcome ?? {};
      if (outcome === "cancelled") return undefined;
      const chosen = request.options.find((option) => outcome === "selected" && option.optionId === optionId);
      const reason = response?._meta?.garrison?.reason;
      return {
        // Anything else but one of the offered options is a no.
        optionId: chosen?.optionId ?? "reject_once",
        reason: typeof reason === "string" ? cutMiddle(reason.trim(), MAX_REASON_CHARACTERS) : undefined,
        unattended: response?._meta?.garrison?.unattended === true,
      };
    } catch {
      return undefined;
    }
  }

  async #counted(method: string, params: unknown, cancellation: Cancellation, bytes: number): Promise<unknown> {
    this.#deps.requestQuota.add(bytes, this.#running);
    this.#running++;
    try {
      return await this.#request(method, params, cancellation);
    } finally {
      this.#running--;
      this.#deps.requestQuota.remove(bytes);
    }
  }

  async #request(method: string, params: unknown, cancellation: Cancellation): Promise<unknown> {
    const handler = this.#deps.handlers.get(method);
    if (!handler)
      throw new RpcError(CODE.methodNotFound, `There is no method ${JSON.stringify(method.slice(0, 100))}.`);
    if (!this.#features && method !== initialize.name && method !== shareEnvironment.name)
      throw new RpcError(CODE.notInitialized, "Call initialize first.");
    if (this.#stopping) throw new RpcError(CODE.cancelled, "The daemon is stopping. Connect again.");
    this.#deps.log.debug({ method }, "request");
    try {
      return await handler.run(params, { caller: this, cancellation });
    } catch (error) {
      throw toRpcError(error, method, cancellation.signal, this.#deps.log);
    }
  }
}
