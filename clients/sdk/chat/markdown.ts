import MarkdownIt, { type Token } from "markdown-it";

/** HTML stays text. So does a link's definition, which could otherwise change text that is already shown. */
const parser = new MarkdownIt({ html: false }).disable("reference");
const MARKS: Readonly<Record<string, Mark>> = { strong: "strong", em: "emphasis", s: "struck", a: "link" };

/** A Block is a token with all that lies between it and its closing token. */
export interface Block {
  readonly token: Token;
  readonly children: Block[];
}

export type Mark = "strong" | "emphasis" | "struck" | "link" | "address" | "code";

/** A Run is a piece of a line that has one look. */
export interface Run {
  readonly text: string;
  readonly marks: readonly Mark[];
}

export function parseBlocks(text: string): Block[] {
  const open: Block[][] = [[]];
  for (const token of parser.parse(text, {})) {
    const block: Block = { token, children: [] };
    if (token.nesting < 0) open.pop();
    else open.at(-1)?.push(block);
    if (token.nesting > 0) open.push(block.children);
  }
  return open[0] ?? [];
}

/** Returns the lines of a block's own text. A link shows its address, since its words could name another. */
export function runsOf({ children }: Block): Run[][] {
  const lines: Run[][] = [[]];
  const marks: Mark[] = [];
  const add = (text: string, ...more: Mark[]): unknown => lines.at(-1)?.push({ text, marks: [...marks, ...more] });
  let address: string | undefined;
  for (const token of children[0]?.token.children ?? []) {
    const mark = MARKS[token.tag];
    if (token.type.endsWith("break")) lines.push([]);
    else if (token.type === "image") add(`${token.content || "image"} (${token.attrGet("src")})`);
    else if (token.type === "code_inline") add(token.content, "code");
    // Models write `__init__.py` far more often than they mean bold by it.
    else if (token.markup === "__") add(token.markup);
    else if (mark && token.nesting > 0) marks.push(mark);
    else if (mark) marks.pop();
    else add(token.content);
    if (token.type === "link_open" && token.markup !== "autolink") address = String(token.attrGet("href"));
    if (token.type === "link_close" && address) add(` (${address})`, "address");
    if (token.type === "link_close") address = undefined;
  }
  return lines;
}
