import { CODE, RpcError } from "../../protocol/rpc/errors.ts";
import type { Peer } from "../../protocol/rpc/peer.ts";
import { abortable } from "../../system/abort.ts";
import type { Editor } from "../conversation/session.ts";
import type { ClientFeatures } from "./handler.ts";

/** Returns a client's buffers, through those of ACP's two file methods that it has declared. */
export function editorOf(peer: Peer, { readsFiles, writesFiles }: ClientFeatures): Editor | undefined {
  if (!readsFiles && !writesFiles) return undefined;
  const ask = (method: string, params: object, signal: AbortSignal): Promise<unknown> =>
    abortable(abortable(peer.request(method, params, signal), peer.silent), signal);
  return {
    read: async (sessionId, path, signal) => {
      if (!readsFiles) return undefined;
      try {
        const { content } = Object(await ask("fs/read_text_file", { sessionId, path }, signal));
        if (typeof content !== "string") throw new Error("its answer holds no text");
        return content;
      } catch (error) {
        if (hasCode(error, CODE.methodNotFound) || hasCode(error, CODE.resourceNotFound)) return undefined;
        throw error;
      }
    },
    write: async (sessionId, path, content, signal) => {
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
