import type { McpServer } from "../../protocol/config/mcp-server.ts";
import type { ToolCallView } from "../../protocol/methods/update.ts";
import type { Exclusions } from "../../protocol/policy/exclusions.ts";
import type { NeighbourLookup } from "../../protocol/policy/scopes/neighbours.ts";
import type { Redactor } from "../../protocol/secrets/redact.ts";
import type { Environment } from "../../system/programs.ts";
import type { PlanEntry, ToolKind } from "./message.ts";
import type { Editor, Session } from "./session.ts";

/** This is a tool as the model is told of it. */
export interface ToolSpec {
  readonly name: string;
  readonly description: string;
  /** This is a JSON Schema of an object. */
  readonly parameters: Readonly<Record<string, unknown>>;
}

export type ToolArguments = Readonly<Record<string, unknown>>;

/** This is what the policy and the config let a call touch. It is read afresh for each call. */
export interface Bounds {
  /** This is the user's home folder, symlinks resolved. */
  readonly home: string;
  /** The exclusions are empty when `[content]` is only observed. */
  readonly exclusions: Exclusions;
  /**
   * These are absolute files and folders that no tool reads or writes: Garrison's own, and the usual credential stores.
   */
  readonly forbidden: readonly string[];
  /** This gives the rules of another repository. It is absent if the policy has no rules for repositories. */
  readonly neighbours?: NeighbourLookup | undefined;
  /** This finds what a result must not show. */
  readonly redactor: Redactor;
  /** The paths in `writable` are absolute. */
  readonly sandbox: {
    readonly hosts: readonly string[];
    readonly writable: readonly string[];
    readonly required: boolean;
  };
  readonly resultBytes: number;
  readonly commandMs: number;
  /** An editor may ask its user before it answers, so it has as long as an approval does. */
  readonly editorMs: number;
}

export interface ToolContext {
  /** This is the same object for as long as the session is open. */
  readonly session: Session;
  /** These are the few variables that the session's client shares, such as its PATH. Never a key. */
  readonly env: Environment;
  readonly bounds: Bounds;
  readonly editor?: Editor | undefined;
  /** This aborts when the turn is cancelled. */
  readonly signal: AbortSignal;
  /** A running call gives this its newest output, which admission redacts and shows to the user. */
  readonly onOutput?: ((text: string) => void) | undefined;
}

export interface FileChange {
  /** The path is absolute, with symlinks resolved. */
  readonly path: string;
  /** This is null for a file that is new. */
  readonly oldText: string | null;
  /** This is null for a file that is deleted. */
  readonly newText: string | null;
}

/** This is what it takes to undo a change to one file. */
export interface FileEdit {
  readonly path: string;
  /** This is absent for a file that was new. */
  readonly original: Buffer | undefined;
  readonly permissions: { readonly mode: number; readonly uid: number; readonly gid: number } | undefined;
  /** These are the digests of its text before and after, or null where there was no file. */
  readonly before: string | null;
  readonly after: string | null;
  /** These folders were made for it, the deepest last. */
  readonly folders: readonly string[];
}

/** This is a finished call as the user saw it. */
export interface ShownCall {
  readonly view: ToolCallView;
  readonly text: string;
  readonly failed: boolean;
  readonly denied: boolean;
}

export interface ToolResult {
  /**
   * This text is for the model. Admission redacts it and then cuts it to `resultBytes`, keeping its start and its end.
   */
  readonly text: string;
  /** The user sees this in place of `text`, if that speaks to the model. */
  readonly shown?: string | undefined;
  readonly edits?: readonly FileEdit[];
  readonly failed?: boolean;
  /** This counts the bytes that the tool has already dropped from the middle. */
  readonly omittedBytes?: number;
  /** These are the families of secrets that the tool redacted itself, because it had to cut first. */
  readonly secrets?: readonly string[];
  /** This is a command's exit code, or null if the command was ended. */
  readonly exitCode?: number | null;
  readonly plan?: readonly PlanEntry[];
}

/** This is what a call would do, as its tool has understood it. */
export interface ActionInfo {
  /** This is one line for the user. */
  readonly title: string;
  /** These are the files or folders that it reads or changes: absolute, symlinks resolved. */
  readonly paths?: readonly string[];
  readonly changes?: readonly FileChange[];
  /** This is set for a shell command. One that is not `sandboxed` always asks, and one in the `background` outlives the call. */
  readonly command?: { readonly text: string; readonly sandboxed: boolean; readonly background?: boolean | undefined };
}

/** This is a call that has done nothing yet. Admission judges it, may ask the user, seals it, and only then runs it. */
export interface Action extends ActionInfo {
  /**
   * Minutes may have passed since `prepare`, so it gets the bounds as they are now, and checks again what it relied on.
   */
  run(context: ToolContext): Promise<ToolResult>;
}

/** This is what may be known of a tool outside admission. It gives no way to run the tool. */
export interface ToolInfo extends ToolSpec {
  readonly kind: ToolKind;
  /** Its arguments are not shown to the user. */
  readonly quiet?: boolean;
  /** These are arguments that only the tool sees: neither the user, nor the history that goes back to the model. */
  readonly unshown?: readonly string[];
}

export interface Tool extends ToolInfo {
  /** This is the MCP server that offers it. */
  readonly server?: McpServer;
  /**
   * Corrects a near miss that only a look at the project can show, before the call is judged. The note tells the model.
   */
  repair?(args: ToolArguments, context: ToolContext): Promise<{ args: ToolArguments; note: string } | undefined>;
  /**
   * Works out what a call would do, and changes nothing. Both this and `run` throw `ToolFailure` for whatever the model
   * can act on.
   */
  prepare(args: ToolArguments, context: ToolContext): Action | Promise<Action>;
}

/**
 * The message is for the model: a sentence with the cause, and then what to do. The user sees that first sentence, unless
 * `showing` gives another text. Neither is logged or sealed.
 */
export class ToolFailure extends Error {
  override readonly name = "ToolFailure";
  /**
   * This is set when a guard refused, as against a mistake. It is sealed: `rule` is a short name or a pattern, and
   * `path` is relative.
   */
  readonly denial: { readonly rule: string; readonly path?: string } | undefined;

  shown: string;

  constructor(message: string, denial?: ToolFailure["denial"]) {
    super(message);
    this.denial = denial;
    this.shown = message.split(/(?<=\.)\s+(?=[A-Z])/, 1)[0] ?? message;
  }

  /** Sets what the user sees, which is the whole message if no text is given. */
  showing(text: string = this.message): this {
    this.shown = text;
    return this;
  }
}

/** Returns a call's arguments without those that its tool keeps to itself. */
export function shownArguments(tool: Pick<ToolInfo, "unshown"> | undefined, args: object): object {
  return Object.fromEntries(Object.entries(args).filter(([name]) => !tool?.unshown?.includes(name)));
}

/** Names a tool for people: `read_file` is "Read file", and `mcp__db__query` is "query (db)". */
export function toolLabel(name: string): string {
  const [, server, tool] = /^mcp__(.+?)__(.+)$/.exec(name) ?? [];
  if (tool) return `${tool} (${server})`;
  return name === "bash" ? "Run a command" : name.replaceAll("_", " ").replace(/^./, (first) => first.toUpperCase());
}
