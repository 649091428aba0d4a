import { type Block, type Mark, runsOf } from "../../../sdk/chat/markdown.ts";
import type { Style } from "../terminal-writer.ts";
import { DIFF_COLOURS } from "../transcript.ts";
import { markdownTable } from "./markdown-table.ts";
import { indented, type Line, span, widthOf, wrap } from "./styled.ts";

const STYLES: Readonly<Record<Mark, Style>> = {
  strong: "bold",
  emphasis: "italic",
  struck: "struck",
  link: "underline",
  address: "dim",
  code: "cyan",
};
const NARROWEST = 8;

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

function inlineLines(block: Block, base: readonly Style[]): Line[] {
  return runsOf(block).map((runs) =>
    runs.map(({ text, marks }) => span(text, ...base, ...marks.map((mark) => STYLES[mark]))),
  );
}
