import { parseBlocks } from "../../../sdk/chat/markdown.ts";
import { renderBlocks } from "./markdown.ts";
import type { Line } from "./styled.ts";

/**
 * A MarkdownStream renders an answer as it arrives. A printed line cannot be taken back, so it hands out a line as
 * settled only once later text cannot change it.
 */
export class MarkdownStream {
  readonly #width: number;
  /** This is the text from the start of the first block that is not finished. */
  #text = "";
  /** This many of that text's lines have been handed out. */
  #taken = 0;

  constructor(width: number) {
    this.#width = width;
  }

  add(text: string): void {
    this.#text += text;
  }

  /** Returns the lines that have settled since the last call, and those that may still change. */
  take(): { settled: Line[]; open: Line[] } {
    // A carriage return at the very end may be half of a line end.
    const source = this.#text.split(/\r?\n|\r(?!$)/);
    const blocks = parseBlocks(this.#text);
    const lines = renderBlocks(blocks, this.#width);
    // A line that is still arriving may turn out to belong to the block before it, as "2" does once "." follows.
    const last = blocks.findLastIndex(({ token }) => (token.map?.[0] ?? 0) < source.length - 1);
    const finished = last > 0 ? renderBlocks(blocks.slice(0, last), this.#width).length + 1 : 0;
    // Code settles line by line. In any other block, later text can change a style or the width of a column.
    const block = blocks[last];
    const code = block?.token.type === "fence" ? renderBlocks([block], this.#width).length - 1 : 0;
    const end = Math.max(this.#taken, finished + Math.max(0, code - 1));
    const settled = lines.slice(this.#taken, end);
    if (last > 0) this.#text = source.slice(block?.token.map?.[0]).join("\n");
    this.#taken = end - finished;
    return { settled, open: lines.slice(end) };
  }
}
