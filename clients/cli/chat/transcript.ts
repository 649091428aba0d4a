import type { SessionUpdate, ToolCallView } from "../../../protocol/methods/update.ts";
import { blockText, type Change, diffOf } from "../../sdk/turn-text.ts";
import type { Style, TerminalWriter } from "./terminal-writer.ts";

const PREVIEW_LINES = 6;
export const MARKS = { pending: "[ ]", in_progress: "[>]", completed: "[x]" } as const;
export const DIFF_COLOURS: Readonly<Record<string, Style>> = { "+": "green", "-": "red", "@": "cyan" };

/** A Transcript shows a turn's answer on `answer`, and its other updates on `aside`. The two may be the same writer. */
export class Transcript {
  /** This counts the calls that a rule or the user kept from running. */
  denied = 0;
  readonly #answer: TerminalWriter;
  readonly #aside: TerminalWriter;
  readonly #kinds = new Map<string, ToolCallView["kind"]>();
  /** This holds the last line that was shown of each running command. */
  readonly #streamed = new Map<string, string>();
  #last = "";

  constructor(answer: TerminalWriter, aside: TerminalWriter) {
    this.#answer = answer;
    this.#aside = aside;
  }

  show(update: SessionUpdate): void {
    if (update.sessionUpdate === "usage_update" || update.sessionUpdate === "available_commands_update") return;
    if (update.sessionUpdate === "current_mode_update" || update.sessionUpdate === "config_option_update") return;
    if (update.sessionUpdate !== this.#last) this.end();
    this.#last = update.sessionUpdate;
    if ("toolCallId" in update) this.#call(update, update.sessionUpdate === "tool_call");
    else if (update.sessionUpdate === "notice")
      this.#aside.line(update.title, update.severity === "warning" ? "yellow" : "dim");
    else if (update.sessionUpdate === "plan") {
      for (const { status, content } of update.entries)
        this.#aside.line(`  ${MARKS[status]} ${content}`, status === "completed" ? "dim" : undefined);
    } else {
      const text = blockText(update.content);
      if (update.sessionUpdate === "agent_message_chunk") this.#answer.write(text);
      else if (update.sessionUpdate === "agent_thought_chunk") this.#aside.write(text, "dim");
      else this.#aside.line(`> ${text}`, "bold");
    }
  }

  end(): void {
    this.#answer.endLine();
    this.#aside.endLine();
  }

  #call({ toolCallId, title = "", kind, status, content = [], rawInput, _meta }: ToolCallView, first: boolean): void {
    if (kind) this.#kinds.set(toolCallId, kind);
    if (first) {
      // The whole command is shown, since a title may be cut and this is what the user approves.
      const command = kind === "execute" ? Object(rawInput).command : undefined;
      this.#aside.line(`* ${typeof command === "string" ? `$ ${command.replaceAll("\n", "\n    ")}` : title}`, "cyan");
      if (kind === "other" && rawInput !== undefined) this.#aside.line(`  ${JSON.stringify(rawInput)}`, "dim");
      for (const each of content) if (each.type === "diff") this.#diff(each);
      return;
    }
    if (_meta?.garrison.denied) this.denied++;
    const output = _meta?.garrison.output?.trimEnd();
    if (output) {
      this.#preview(output, false);
      this.#streamed.set(toolCallId, `${output.slice(output.lastIndexOf("\n") + 1)}\n`);
    }
    if (output !== undefined) return;
    const worthShowing = status === "failed" || ["execute", "other"].includes(this.#kinds.get(toolCallId) ?? "");
    for (const each of worthShowing ? content : [])
      if (each.type === "content") this.#preview(this.#unseen(toolCallId, each.content.text), status === "failed");
  }

  /** `#unseen` returns the part of a result that comes after what was shown while its command ran. */
  #unseen(toolCallId: string, text: string): string {
    const last = this.#streamed.get(toolCallId) ?? "";
    this.#streamed.delete(toolCallId);
    const at = last ? text.lastIndexOf(last) : -1;
    return at < 0 ? text : text.slice(at + last.length);
  }

  #preview(text: string, failed: boolean): void {
    const lines = text.trimEnd().split("\n");
    if (lines.length > PREVIEW_LINES) this.#aside.line(`  ... ${lines.length - PREVIEW_LINES} more lines`, "dim");
    for (const line of lines.slice(-PREVIEW_LINES)) this.#aside.line(`  ${line.slice(0, 400)}`, failed ? "red" : "dim");
  }

  #diff(change: Change): void {
    const { path, lines } = diffOf(change, process.cwd(), "@@ ");
    this.#aside.line(`  ${path}`, "bold");
    for (const line of lines) this.#aside.line(`  ${line}`, DIFF_COLOURS[line[0] ?? ""] ?? "dim");
  }
}
