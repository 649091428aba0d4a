/** What passes between the extension and the chat view. Every string is shown as text. */

export interface Choice {
  readonly id: string;
  readonly label: string;
}

export interface Diff {
  readonly path: string;
  /** Each starts with `+`, `-`, a space, or `@` for the start of a hunk. */
  readonly lines: readonly string[];
}

export interface TextItem {
  readonly type: "user" | "answer" | "thought" | "info" | "warning" | "error";
  readonly text: string;
}

export interface CallItem {
  readonly type: "call";
  readonly title: string;
  readonly status: "pending" | "in_progress" | "completed" | "failed" | "denied" | "stopped";
  /** The whole command, or the arguments of a tool that has no better picture. */
  readonly input?: string | undefined;
  readonly output?: string | undefined;
  readonly diffs: readonly Diff[];
  /** Present while the call waits for the user. */
  readonly choices?: readonly Choice[] | undefined;
}

export interface ChoicesItem {
  readonly type: "choices";
  readonly text?: string | undefined;
  readonly choices: readonly Choice[];
}

export type Item = TextItem | CallItem | ChoicesItem;

export interface PlanEntry {
  readonly content: string;
  readonly status: "pending" | "in_progress" | "completed";
}

export interface ToView {
  /** How many items there are; the view drops any beyond. */
  readonly length: number;
  readonly changed: readonly (readonly [index: number, item: Item])[];
  readonly plan: readonly PlanEntry[];
  readonly busy: boolean;
  readonly focus: boolean;
}

export type FromView =
  | { readonly type: "ready" | "cancel" }
  | { readonly type: "send"; readonly text: string }
  | { readonly type: "choose"; readonly index: number; readonly id: string };
