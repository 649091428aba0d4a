/** These types pass between the extension and the chat view. Every string is shown as text. */

export interface Choice {
  readonly id: string;
  readonly label: string;
}

export interface Diff {
  readonly path: string;
  /** Each line starts with `+`, `-`, a space, or `@` for the start of a hunk. */
  readonly lines: readonly string[];
}

export interface UserItem {
  readonly type: "user";
  readonly text: string;
  readonly attachments?: readonly string[];
}

export interface TextItem {
  readonly type: "answer" | "thought" | "info" | "warning";
  readonly text: string;
}

export interface CallItem {
  readonly type: "call";
  readonly title: string;
  readonly status: "pending" | "in_progress" | "completed" | "failed" | "denied" | "stopped";
  /** This is the whole command, or the arguments of a tool that has no better display. */
  readonly input?: string | undefined;
  readonly output?: string | undefined;
  readonly diffs: readonly Diff[];
  /** The choices are present while the call waits for the user. */
  readonly choices?: readonly Choice[] | undefined;
}

export interface ChoicesItem {
  readonly type: "choices";
  readonly text?: string | undefined;
  readonly choices: readonly Choice[];
}

export type Item = UserItem | TextItem | CallItem | ChoicesItem;

export interface PlanEntry {
  readonly content: string;
  readonly status: "pending" | "in_progress" | "completed";
}

export interface Selector {
  readonly current: string;
  readonly options: readonly (Choice & { readonly about?: string | undefined })[];
}

/** This is what stands round the message box. */
export interface Controls {
  readonly commands: readonly { readonly name: string; readonly description: string }[];
  readonly mode: Selector | undefined;
  readonly model: Selector | undefined;
  readonly usage: string;
  readonly nearlyFull: boolean;
  /** This names the session's folder, if the workspace has another. */
  readonly folder: string | undefined;
  /** This names the folder of the open file, if the session cannot reach it. */
  readonly otherFolder: string | undefined;
  /** These messages were sent during a turn, and go next. */
  readonly waiting: readonly string[];
  readonly attachments: readonly string[];
  /** This names the open file or its selection, which one click attaches. */
  readonly attachable: string | undefined;
}

/** This is a message that was not sent, and goes back into the box. */
export interface Unsent {
  readonly text: string;
  readonly reason: string | undefined;
}

export interface ToView {
  /** This is the number of items, and the view drops any beyond it. */
  readonly length: number;
  readonly changed: readonly (readonly [index: number, item: Item])[];
  readonly plan: readonly PlanEntry[];
  readonly busy: boolean;
  readonly focus: boolean;
  readonly controls: Controls;
  readonly unsent: Unsent | undefined;
}

export type FromView =
  | { readonly type: "ready" | "cancel" | "attach" | "take back" | "new session" }
  | { readonly type: "detach"; readonly index: number }
  | { readonly type: "select"; readonly what: "mode" | "model"; readonly id: string }
  | { readonly type: "send"; readonly text: string }
  | { readonly type: "choose"; readonly index: number; readonly id: string; readonly reason?: string | undefined };
