import fc from "fast-check";
import stringWidth from "string-width";
import { expect, test } from "vitest";
import { Editor } from "../../../clients/cli/chat/input/editor.ts";
import { renderBlocks } from "../../../clients/cli/chat/screen/markdown.ts";
import { MarkdownStream } from "../../../clients/cli/chat/screen/markdown-stream.ts";
import { paint } from "../../../clients/cli/chat/screen/styled.ts";
import { callHeading, callSubject } from "../../../clients/cli/chat/view/calls.ts";
import { table } from "../../../clients/cli/table.ts";
import { parseBlocks } from "../../../clients/sdk/chat/markdown.ts";

const plain = (lines) => lines.map((line) => paint(line, false).trimEnd());
const render = (text, width = 30) => plain(renderBlocks(parseBlocks(text), width));
const BLOCKS = [
  "Some **bold words that run on** past the end of a row, 日本語 too.",
  "## Heading",
  "Title\n=====",
  "1. one\n2. two\n\n3. three\n   - inner",
  "- a\n- b",
  "```js\nlet a;\n\nlet b;\n```",
  "```\n```",
  "| a | b |\n|---|---|\n| a long cell that must wrap | 界 |",
  "> quoted\nlazily",
  "---",
  "    indented",
];

test("an answer is printed the same, however it is cut into chunks", () => {
  const answers = fc.array(fc.constantFrom(...BLOCKS), { maxLength: 6 });
  const check = (blocks, size, lineEnd) => {
    const text = blocks.join("\n\n").replaceAll("\n", lineEnd);
    const stream = new MarkdownStream(30);
    const printed = [];
    for (let at = 0; at < text.length; at += size) {
      stream.add(text.slice(at, at + size));
      printed.push(...stream.take().settled);
    }
    expect(plain([...printed, ...stream.take().open])).toEqual(render(text));
  };
  const property = fc.property(answers, fc.integer({ min: 1, max: 20 }), fc.constantFrom("\n", "\r\n"), check);
  fc.assert(property, { seed: 1, numRuns: 200 });
});

test("nothing in an answer can drive the terminal, and a link shows where it leads", () => {
  const nasty = "\x1b]0;x\x07\x9b\u202e&#x202e;&#13;";
  const places = ["X", "# X", "`X`", "```\nX\n```", "| X |\n|-|\n| X |", "[X](http://a/X)", "![X](a)", "<b X>"];
  for (const place of places) expect(render(place.replaceAll("X", nasty)).join("")).not.toMatch(/[\p{Cc}\u202e]/u);
  expect(render("[good.example](http://bad.example)", 80)).toEqual(["good.example (http://bad.example)"]);
});

test("a table that is too wide wraps its cells, or else becomes a list", () => {
  const text = "| Name | Says |\n|-|-|\n| 界界 | many words that do not fit |";
  expect(render(text, 20)).toEqual([
    "Name  Says",
    "────  ──────────────",
    "界界  many words",
    "      that do not",
    "      fit",
  ]);
  expect(render(text, 11).slice(0, 2)).toEqual(["Name: 界界", "Says: many"]);
});

test("a command's table lines up with wide, joined and escaped characters", () => {
  const rows = ["plain", "日本語", "👨‍👩‍👧", "e\u0301", "\x1b[2J"].map((name) => [name, "1"]);
  expect(
    table(rows, 1)
      .split("\n")
      .map((line) => stringWidth(line)),
  ).toEqual(Array(5).fill(12));
});

test("a call shows its arguments as lines, and a question says that a command will keep running", () => {
  const rawInput = { sql: "SELECT 1\nlimit: 9", limit: [2] };
  expect(plain(callHeading({ title: "query (db)", kind: "other", rawInput }))).toEqual([
    "● query (db)",
    "  sql: SELECT 1",
    "       limit: 9",
    "  limit: [2]",
  ]);
  const server = { kind: "execute", rawInput: { command: "npm start", background: true } };
  expect(plain(callHeading(server))).toEqual(["● $ npm start", "  In the background"]);
  expect(callSubject(server)).toBe("Keep running npm start");
});

test("the editor moves and deletes by whole characters and words, and keeps a draft behind the history", () => {
  const editor = new Editor();
  const after = (...keys) => {
    for (const key of keys) editor.press({ key });
    return `${editor.before}|${editor.after}`;
  };
  editor.remember("earlier");
  editor.press({ text: "one two 👨‍👩‍👧" });
  expect(after("backspace", "ctrl+w")).toBe("one |");
  expect(after("ctrl+a", "ctrl+y")).toBe("two |one ");
  expect(after("up")).toBe("earlier|");
  expect(after("down")).toBe("two one |");
  editor.press({ text: "\\" });
  expect(after("return", "up")).toBe("two one |\n");
});
