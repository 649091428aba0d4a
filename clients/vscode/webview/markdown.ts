import { type Block, type Mark, parseBlocks, runsOf } from "../../sdk/chat/markdown.ts";
import { element, showInvisible } from "./text.ts";

/** These are the only elements that Markdown can make. None takes an address, so none loads or opens anything. */
const CONTAINERS = ["blockquote", "ul", "ol", "li", "table", "thead", "tbody", "tr"] as const;
const WITH_TEXT = ["h1", "h2", "h3", "h4", "h5", "h6", "th", "td"] as const;
const MARKS = { strong: "strong", emphasis: "em", struck: "s", code: "code", link: "span", address: "span" } as const;
const DIFF_LINES: Readonly<Record<string, string>> = { "+": "added", "-": "removed", "@": "hunk" };

export function renderMarkdown(text: string): HTMLElement[] {
  return parseBlocks(text).map(renderBlock);
}

/** Renders the lines of a diff, each of which starts with `+`, `-`, a space, or `@` for a line that is no code. */
export function diffLines(lines: readonly string[]): HTMLElement[] {
  return lines.map((line) => {
    const mark = line[0] ?? " ";
    const sign = element("span", "sign", mark === "@" ? "" : mark);
    return element("div", `line ${DIFF_LINES[mark] ?? ""}`, sign, element("span", "", showInvisible(line.slice(1))));
  });
}

function renderBlock(block: Block): HTMLElement {
  const { token, children } = block;
  if (token.type === "fence" || token.type === "code_block")
    return code(token.content.replace(/\n$/, ""), token.info.trim());
  if (token.type === "hr") return element("hr", "");
  const container = CONTAINERS.find((tag) => tag === token.tag);
  if (!container) {
    const alignment = /(right|center)$/.exec(String(token.attrGet("style")))?.[0] ?? "";
    return element(WITH_TEXT.find((tag) => tag === token.tag) ?? "p", alignment, ...inline(block));
  }
  const made = element(container, "", ...children.map(renderBlock));
  if (made instanceof HTMLOListElement) made.start = Number(token.attrGet("start") ?? 1);
  return container === "table" ? element("div", "table", made) : made;
}

function code(text: string, language: string): HTMLElement {
  if (language !== "diff") return element("pre", "", element("code", "", text));
  const lines = text.split("\n");
  const firstHunk = lines.findIndex((line) => line.startsWith("@@"));
  const marked = lines.map((line, index) => (index < firstHunk || !/^[-+ ]/.test(line) ? `@${line}` : line));
  return element("div", "diff", ...diffLines(marked));
}

function inline(block: Block): (Node | string)[] {
  const wrap = (inner: Node | string, mark: Mark): Node => element(MARKS[mark], mark, inner);
  return runsOf(block).flatMap((runs, index) => [
    ...(index > 0 ? ["\n"] : []),
    ...runs.map(({ text, marks }) => marks.reduceRight(wrap, text)),
  ]);
}
