import { expect, test } from "vitest";
import { InlineThought } from "../../../daemon/models/inline-thought.ts";

test.each([
  ["\n<think>a < b</think>\n\nyes\n", "a < b", "yes\n"],
  ["<think></think>x<think>y</think>", "", "x<think>y</think>"],
  ["<think>cut </thi", "cut </thi", ""],
  ["  <thinker>", "", "  <thinker>"],
  ["<thi", "", "<thi"],
  ["use <think>x</think>", "", "use <think>x</think>"],
])("%j, cut anywhere, is thought %j and text %j", (whole, thought, text) => {
  for (let i = 0; i <= whole.length; i++) {
    for (let j = i; j <= whole.length; j++) {
      const inline = new InlineThought();
      const got = { thought: "", text: "" };
      const deltas = [whole.slice(0, i), whole.slice(i, j), whole.slice(j)].flatMap((piece) => inline.push(piece));
      for (const delta of [...deltas, ...inline.flush()]) got[delta.type] += delta.text;
      expect(got).toEqual({ thought, text });
    }
  }
});
