import MarkdownIt, { type Token } from "markdown-it";
import type { Style } from "../terminal-writer.ts";
import { DIFF_COLOURS } from "../transcript.ts";
import { markdownTable } from "./markdown-table.ts";
import { indented, type Line, type Span, span, widthOf, wrap } from "./styled.ts";

/** HTML stays text. So does a link's definition, which could otherwise change text that is already printed. */
const parser = new MarkdownIt({ html: false }).disable("reference");
const INLINE_STYLES: Readonly<Record<string, Style>> = { strong: "bold", em: "italic", s: "struck", a: "underline" };
const NARROWEST = 8;

/** A Block is a token with all that lies between it and its closing token. */
export interface Block {
  readonly token: Token;
  readonly children: Block[];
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

/** Renders blocks with an empty line between them. */
export function renderBlocks(blocks: readonly Block[], width: number): Line[] {
  return blocks.flatMap((block, index) => [
    ...(index > 0 ? [[]] : []),
    ...renderBlock(block, Math.max(NARROWEST, width)),
  ]);
}

function renderBlock(block: Block, width: number): Line[] {
  const { token, children } = block;
  const wrapped = (...styles: Style[]): Line[] => inlineLines(block, styles).flatMap((line) => wrap(line, width));
  switch (token.type) {
    case "heading_open":
      return token.tag === "h1" ? wrapped("bold", "underline") : wrapped("bold");
    case "fence":
    case "code_block":
      // Code is left for the terminal to wrap, so that it can be copied whole.
      return token.content
        .replace(/\n$/, "")
        .split("\n")
        .map((line) => [
          span("  "),
          span(line, token.info.trim() === "diff" ? (DIFF_COLOURS[line[0] ?? ""] ?? "dim") : "cyan"),
        ]);
    case "blockquote_open":
      return indented(renderBlocks(children, width - 2), span("│ ", "dim"), span("│ ", "dim"));
    case "bullet_list_open":
    case "ordered_list_open":
      return children.flatMap((item, index) => {
        const mark = span(token.tag === "ul" ? "• " : `${Number(token.attrGet("start") ?? 1) + index}. `);
        const lines = item.children.flatMap((child) =>
          renderBlock(child, Math.max(NARROWEST, width - widthOf([mark]))),
        );
        return indented(lines.length > 0 ? lines : [[]], mark);
      });
    case "table_open": {
      const rows = children.flatMap((section) => section.children);
      const cells = rows.map((row, index) =>
        row.children.map((cell) => inlineLines(cell, index === 0 ? ["bold"] : []).flat()),
      );
      const toRight = rows[0]?.children.map((cell) => String(cell.token.attrGet("style")).endsWith("right")) ?? [];
      return markdownTable(cells, toRight, width);
    }
    case "hr":
      return [[span("─".repeat(Math.min(width, 40)), "dim")]];
    default:
      return wrapped();
  }
}

/** Renders a block's own text. A link shows its address, since its words could name another. */
function inlineLines({ children }: Block, base: readonly Style[]): Line[] {
  const lines: Span[][] = [[]];
  const styles = [...base];
  const add = (text: string, ...more: Style[]): unknown => lines.at(-1)?.push(span(text, ...styles, ...more));
  let address: string | undefined;
  for (const token of children[0]?.token.children ?? []) {
    const style = INLINE_STYLES[token.tag];
    if (token.type.endsWith("break")) lines.push([]);
    else if (token.type === "image") add(`${token.content || "image"} (${token.attrGet("src")})`);
    else if (token.type === "code_inline") add(token.content, "cyan");
    // Models write `__init__.py` far more often than they mean bold by it.
    else if (token.markup === "__") add(token.markup);
    else if (style && token.nesting > 0) styles.push(style);
    else if (style) styles.pop();
    else add(token.content);
    if (token.type === "link_open" && token.markup !== "autolink") address = String(token.attrGet("href"));
    if (token.type === "link_close" && address) add(` (${address})`, "dim");
    if (token.type === "link_close") address = undefined;
  }
  return lines;
}
