import type { Notice, SessionUpdate } from "../../protocol/rpc/update.ts";

/** The connection that holds a session, as the session sees it. */
export interface Client {
  /** Resolves once the client has room for more, or has gone. */
  update(sessionId: string, update: SessionUpdate): Promise<void>;
  notice(sessionId: string, notice: Notice): void;
}
