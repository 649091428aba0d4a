import type { Notice } from "../../protocol/methods/update.ts";
import { CODE, RpcError } from "../../protocol/rpc/errors.ts";
import type { Peer } from "../../protocol/rpc/peer.ts";
import { abortable } from "../../system/abort.ts";
import type { Client, Editor } from "../conversation/session.ts";
import type { ClientFeatures } from "./handler.ts";

/** A client that has never answered a file request gets this long for its first read. */
const FIRST_ANSWER_MS = 5000;
const NO_BUFFERS: Notice = {
  severity: "warning",
  text: "The editor offered its open files but does not give them, so Garrison uses the disk. Save before you send a prompt.",
};

/**
 * Returns a client's buffers, through those of ACP's two file methods that it has declared. Version 0.1.0 called
 * neither, so a client may declare them and serve neither. The disk then stands in, and the user is told.
 */
export function editorOf(peer: Peer, features: ClientFeatures, notice: Client["notice"]): Editor | undefined {
  let { readsFiles, writesFiles } = features;
  if (!readsFiles && !writesFiles) return undefined;
  let hasAnswered = false;
  const ask = (method: string, params: object, signal: AbortSignal): Promise<unknown> =>
    abortable(abortable(peer.request(method, params, signal), peer.silent), signal);

  const read: Editor["read"] = async (sessionId, path, signal) => {
    if (!readsFiles) return undefined;
    const late = hasAnswered ? undefined : AbortSignal.timeout(FIRST_ANSWER_MS);
    try {
      const until = late ? AbortSignal.any([signal, late]) : signal;
      const { content } = Object(await ask("fs/read_text_file", { sessionId, path }, until));
      hasAnswered ||= typeof content === "string";
      if (typeof content === "string") return content;
      if (hasAnswered) throw new Error("its answer holds no text");
    } catch (error) {
      hasAnswered ||= error instanceof RpcError && !late?.aborted && !signal.aborted;
      if (hasCode(error, CODE.methodNotFound) || hasCode(error, CODE.resourceNotFound)) return undefined;
      if (hasAnswered || !late?.aborted) throw error;
    }
    readsFiles = writesFiles = false;
    notice(sessionId, NO_BUFFERS);
    return undefined;
  };
  return {
    read,
    write: async (sessionId, path, content, signal) => {
      // A write may wait for the user, so only a read shows quickly whether the client answers at all.
      if (!hasAnswered) await read(sessionId, path, signal).catch(() => signal.throwIfAborted());
      if (!writesFiles) return false;
      try {
        await ask("fs/write_text_file", { sessionId, path, content }, signal);
        return true;
      } catch (error) {
        if (hasCode(error, CODE.methodNotFound)) return false;
        throw error;
      }
    },
  };
}

function hasCode(error: unknown, code: number): boolean {
  return error instanceof RpcError && error.code === code;
}
