import { type ContentBlock, STOP_MESSAGES, type StopReason } from "../../protocol/methods/session.ts";
import type { SessionUpdate, ToolCallView } from "../../protocol/methods/update.ts";
import { attempt } from "../../system/errors.ts";
import { resolveLinks } from "../../system/paths.ts";
import { attachmentName, blockText, changesOf, commandOf, diffOf, outputOf } from "../sdk/turn-text.ts";
import type { CallItem, Choice, Item, PlanEntry } from "./messages.ts";

const OUTPUT_CHARS = 20_000;

/**
 * A Transcript holds what the chat view shows, in the same way whether it is live or replayed. An item is replaced,
 * never changed, so the view can tell what is new.
 */
export class Transcript {
  readonly items: Item[] = [];
  plan: readonly PlanEntry[] = [];
  readonly #calls = new Map<string, { readonly index: number; readonly view: ToolCallView }>();

  add(item: Item): void {
    this.items.push(item);
  }

  show(update: SessionUpdate, root: string): void {
    if ("toolCallId" in update) {
      // A provider may use an id again in a later call.
      if (update.sessionUpdate === "tool_call") this.#calls.delete(update.toolCallId);
      this.call(update, root);
    } else if (update.sessionUpdate === "plan") this.plan = update.entries;
    else if (update.sessionUpdate === "notice") this.add({ type: update.severity, text: update.title });
    else if (update.sessionUpdate === "user_message_chunk") this.prompt(update.content, root);
    else if ("content" in update) {
      const type = update.sessionUpdate === "agent_message_chunk" ? "answer" : "thought";
      const text = blockText(update.content);
      const last = this.items.at(-1);
      if (last?.type === type) this.items[this.items.length - 1] = { type, text: last.text + text };
      else this.add({ type, text });
    }
  }

  /** Adds one block of a prompt. An attachment joins the words before it. */
  prompt(block: ContentBlock, root: string): void {
    if (block.type === "text") return void this.add({ type: "user", text: block.text });
    if (this.items.at(-1)?.type !== "user") this.add({ type: "user", text: "" });
    const last = this.items.at(-1);
    const name = attachmentName(block.type === "resource" ? block.resource.uri : block.uri, root);
    // A replay names the excluded attachments last, so only a sorted list looks the same as it did live.
    if (last?.type === "user")
      this.items[this.items.length - 1] = { ...last, attachments: [...(last.attachments ?? []), name].sort() };
  }

  /** Adds a call, or updates it with what has changed, and returns its index. */
  call(update: ToolCallView, root: string): number {
    const earlier = this.#calls.get(update.toolCallId);
    const index = earlier?.index ?? this.items.length;
    const view = { ...earlier?.view, ...update };
    const before = this.items[index] as CallItem | undefined;
    // The daemon gives real paths, and the editor may have opened the folder through a link.
    const diffs = changesOf(update).map((change) => diffOf(change, attempt(() => resolveLinks(root)) ?? root, "@"));
    const output = outputOf(view).join("\n");
    this.items[index] = {
      type: "call",
      title: view.title ?? "A tool call",
      status: view._meta?.garrison.denied ? "denied" : (view.status ?? "pending"),
      input: inputOf(view),
      output: output.length > OUTPUT_CHARS ? `…${output.slice(-OUTPUT_CHARS)}` : output,
      diffs: diffs.length > 0 ? diffs : (before?.diffs ?? []),
      choices: before?.choices,
    };
    // The item has the diffs, so the files' whole texts need not be kept.
    const content = (view.content ?? []).filter(({ type }) => type !== "diff");
    this.#calls.set(update.toolCallId, { index, view: { ...view, content } });
    return index;
  }

  /** Sets a call's buttons, or takes them away. */
  setChoices(index: number, choices?: readonly Choice[]): void {
    const item = this.items[index];
    if (item?.type === "call") this.items[index] = { ...item, choices };
  }

  /** Says how a turn ended, unless it simply finished. */
  end(stop: StopReason): void {
    const text = STOP_MESSAGES[stop];
    if (text) this.add({ type: "info", text });
  }

  /** Once no turn runs, no call may look as if it did. */
  stopOpenCalls(): void {
    for (const [index, item] of this.items.entries()) {
      if (item.type === "call" && (item.status === "pending" || item.status === "in_progress"))
        this.items[index] = { ...item, status: "stopped", choices: undefined };
    }
  }
}

/** Returns the whole input, since a title may be cut and this is what the user approves. */
function inputOf(call: ToolCallView): string | undefined {
  const hasArguments = call.kind === "other" && Object.keys(Object(call.rawInput)).length > 0;
  return commandOf(call) ?? (hasArguments ? JSON.stringify(call.rawInput, null, 2) : undefined);
}
