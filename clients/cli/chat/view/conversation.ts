import type { ContentBlock } from "../../../../protocol/methods/session.ts";
import type { SessionUpdate, ToolCallView } from "../../../../protocol/methods/update.ts";
import { attachmentName, blockText } from "../../../sdk/turn-text.ts";
import { MarkdownStream } from "../screen/markdown-stream.ts";
import type { Screen } from "../screen/screen.ts";
import { indented, type Line, linesOf, span, wrap } from "../screen/styled.ts";
import type { Style } from "../terminal-writer.ts";
import { MARKS } from "../transcript.ts";
import { callHeading, callOutput, duration } from "./calls.ts";

interface Speech {
  readonly stream: MarkdownStream;
  readonly isThought: boolean;
  begun: boolean;
  /** These lines may still change. They are absent while new text waits to be rendered. */
  open?: Line[] | undefined;
}

/** A Conversation puts a session's updates on the screen, in the same way whether they are live or replayed. */
export class Conversation {
  readonly #screen: Screen;
  readonly #calls = new Map<string, ToolCallView & { readonly startedAt?: number | undefined }>();
  #speech: Speech | undefined;

  constructor(screen: Screen) {
    this.#screen = screen;
  }

  show(update: SessionUpdate): void {
    switch (update.sessionUpdate) {
      case "user_message_chunk":
        this.#prompt(update.content);
        break;
      case "agent_message_chunk":
      case "agent_thought_chunk":
        this.#speak(blockText(update.content), update.sessionUpdate === "agent_thought_chunk");
        break;
      case "tool_call":
        this.#calls.set(update.toolCallId, update);
        this.#section(callHeading(update));
        this.#progress(update);
        break;
      case "tool_call_update":
        this.#progress(update);
        break;
      case "plan":
        if (update.entries.length === 0) break;
        this.#section(
          update.entries.flatMap(({ status, content }) =>
            indented(this.#wrapped(content, status === "completed" ? ["dim"] : [], 6), span(`  ${MARKS[status]} `)),
          ),
        );
        break;
      case "notice":
        this.note(update.title, update.severity === "warning" ? "yellow" : "dim");
    }
    this.#screen.refresh();
  }

  /** Prints what a question adds to its call's title, such as the exception that it rests on. */
  explain({ toolCallId, title = "" }: ToolCallView): void {
    const shown = this.#calls.get(toolCallId)?.title ?? "";
    const added = title.startsWith(shown) ? title.slice(shown.length).replace(/^: /, "") : title;
    if (added !== "") this.#screen.print(indented(this.#wrapped(`Note: ${added}`, ["yellow"], 2), span("  ")));
  }

  /** Prints Garrison's own words. */
  note(text: string, style: Style): void {
    this.#section(this.#wrapped(text, [style], 0));
  }

  /** Prints what has settled, and returns what is still changing: the end of the answer, or a command's output. */
  unsettled(): Line[] {
    const running = [...this.#calls.values()].flatMap((call) =>
      call.startedAt === undefined
        ? []
        : [
            ...callOutput(call, this.#screen.width),
            [span(`  Running for ${duration(Date.now() - call.startedAt)}`, "dim")],
          ],
    );
    const open = this.#speech ? this.#settle(this.#speech) : [];
    return [...running, ...(open.length > 0 && !this.#speech?.begun ? [[]] : []), ...open];
  }

  /** Prints all that is left of a turn. */
  end(): void {
    this.#endSpeech();
    for (const call of this.#calls.values()) this.#screen.print(callOutput(call, this.#screen.width));
    this.#calls.clear();
  }

  #prompt(block: ContentBlock): void {
    if (block.type === "text") {
      this.#section(indented(this.#wrapped(block.text, ["bold"], 2), span("> ", "cyan", "bold")));
      return;
    }
    const uri = block.type === "resource" ? block.resource.uri : block.uri;
    const name = attachmentName(uri, process.cwd());
    this.#endSpeech();
    this.#screen.print([[span(`  + ${name}`, "dim")]]);
  }

  #speak(text: string, isThought: boolean): void {
    if (this.#speech?.isThought !== isThought) this.#endSpeech();
    this.#speech ??= { stream: new MarkdownStream(this.#screen.width), isThought, begun: false };
    this.#speech.stream.add(text);
    this.#speech.open = undefined;
  }

  #settle(speech: Speech): Line[] {
    if (speech.open) return speech.open;
    const { settled, open } = speech.stream.take();
    const toned = (lines: Line[]): Line[] =>
      speech.isThought ? lines.map((line) => line.map(({ text }) => span(text, "dim", "italic"))) : lines;
    this.#say(speech, toned(settled));
    speech.open = toned(open);
    return speech.open;
  }

  #say(speech: Speech, lines: readonly Line[]): void {
    if (lines.length === 0) return;
    this.#screen.print(speech.begun ? lines : [[], ...lines]);
    speech.begun = true;
  }

  #endSpeech(): void {
    if (this.#speech) this.#say(this.#speech, this.#settle(this.#speech));
    this.#speech = undefined;
  }

  #progress(update: ToolCallView): void {
    const earlier = this.#calls.get(update.toolCallId);
    if (!earlier) return;
    const call = { ...earlier, ...update };
    if (update.status === "in_progress" && call.kind === "execute") call.startedAt ??= Date.now();
    this.#calls.set(call.toolCallId, call);
    if (call.status !== "completed" && call.status !== "failed") return;
    this.#calls.delete(call.toolCallId);
    const ms = Date.now() - (call.startedAt ?? Date.now());
    const time = ms >= 1000 ? [[span(`  Took ${duration(ms)}`, "dim")]] : [];
    this.#screen.print([...callOutput(call, this.#screen.width), ...time]);
  }

  #section(lines: readonly Line[]): void {
    this.#endSpeech();
    this.#screen.print([[], ...lines]);
  }

  #wrapped(text: string, styles: readonly Style[], margin: number): Line[] {
    return linesOf(text, ...styles).flatMap((line) => wrap(line, this.#screen.width - margin));
  }
}
