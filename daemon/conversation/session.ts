import type {
  Compacted,
  Notice,
  PermissionAnswer,
  PermissionRequest,
  SessionUpdate,
} from "../../protocol/methods/update.ts";
import type { CompiledPolicy } from "../../protocol/policy/compiled.ts";
import type { Project } from "../../protocol/policy/scopes/project.ts";
import type { Environment } from "../../system/programs.ts";

/** This is what is stored of a session. */
export interface StoredSession {
  readonly id: string;
  /** This is the folder as the client named it. */
  readonly cwd: string;
  /** This is the same folder, with symlinks resolved. */
  readonly root: string;
}

export interface Session extends StoredSession {
  /** Reads the policy that applies to this session now. There is no other way to it from outside `policy/`. */
  policySnapshot(): PolicySnapshot;
}

/** This is the policy as it applies at one moment. A decision reads one snapshot from its start to its end. */
export interface PolicySnapshot {
  /** This is the effective policy for the install's team and the root's repositories, if a readable one is in force. */
  readonly policy: CompiledPolicy | undefined;
  /** This knows the repositories round the root. It is absent where there is no root, as for status. */
  readonly project?: Project | undefined;
  /** This is why no work may be done at all: there is no policy, or it has expired or gone unconfirmed for too long. */
  readonly policyProblem:
    | { readonly decision: "policy" | "policy_stale"; readonly rule?: string; readonly reason: string }
    | undefined;
  /** This is why this install has no valid seat. */
  readonly seatProblem: string | undefined;
}

/** These are an editor's buffers, which may hold unsaved changes. A method rejects with the editor's own error. */
export interface Editor {
  /** Returns nothing if the editor does not offer the file. */
  read(sessionId: string, path: string, signal: AbortSignal): Promise<string | undefined>;
  /** Returns false if the editor does not write files. */
  write(sessionId: string, path: string, text: string, signal: AbortSignal): Promise<boolean>;
}

/** This is the connection that holds a session, as the session sees it. */
export interface Client {
  /** This is what the client shares of its environment, if it has said. */
  readonly env: Environment | undefined;
  /** This is false once the client can no longer answer. */
  readonly present: boolean;
  /** This is true once the client's connection has closed. */
  readonly gone: boolean;
  /** This is absent unless the client offers its buffers. */
  readonly editor: Editor | undefined;
  /** Resolves once the client has room for more, or has gone. */
  update(sessionId: string, update: SessionUpdate): Promise<void>;
  notice(sessionId: string, notice: Notice): void;
  compacted(compacted: Compacted): void;
  /**
   * Asks the user for permission. It returns nothing if `signal` aborts first or the client cannot answer, and it never
   * rejects.
   */
  ask(request: PermissionRequest, signal: AbortSignal): Promise<PermissionAnswer | undefined>;
}
