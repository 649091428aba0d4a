import { RpcError } from "../../protocol/rpc/errors.ts";
import { Refused } from "../admission/admission.ts";
import { ModelFailure } from "../conversation/failure.ts";
import type { AttachedSession } from "../conversation/feature.ts";
import type { Client } from "../conversation/session.ts";
import type { Remark } from "../store/remarks.ts";
import type { SessionRecord } from "./record.ts";

/** Returns the session with a client whose notices are also kept, if they come during a turn. */
export function keepingNotices(attached: AttachedSession, record: SessionRecord): AttachedSession {
  const { client } = attached;
  const keeping: Client = {
    get env() {
      return client.env;
    },
    get present() {
      return client.present;
    },
    get gone() {
      return client.gone;
    },
    get editor() {
      return client.editor;
    },
    update: (sessionId, update) => client.update(sessionId, update),
    compacted: (compacted) => client.compacted(compacted),
    ask: (request, signal) => client.ask(request, signal),
    notice: (sessionId, notice) => {
      if (record.inTurn) record.remark({ notice });
      client.notice(sessionId, notice);
    },
  };
  return { ...attached, client: keeping };
}

/** Returns the error that a prompt was answered with, as a loaded session shows it. */
export function failureRemark(error: unknown): Remark {
  const expected = error instanceof Refused || error instanceof RpcError;
  const text = error instanceof ModelFailure ? error.explanation : expected ? error.message : "Garrison failed here.";
  return { notice: { severity: "warning", text } };
}
