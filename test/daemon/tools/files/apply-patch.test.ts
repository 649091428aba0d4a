import { readdirSync, statSync } from "node:fs";
import { createTwoFilesPatch } from "diff";
import fc from "fast-check";
import { expect, test } from "vitest";
import { project } from "./project.ts";

const HEAD = "--- a/a\n+++ b/a\n";

test("git's own diff applies, with additions, deletions, renames and modes", async () => {
  const p = project({ a: "1\n2\n", gone: "x\n", "old name": "same\n" });
  p.git("add", ".");
  const before = p.git("write-tree").trim();
  p.git("mv", "old name", "né w");
  p.git("rm", "-qf", "gone");
  for (const [name, text] of Object.entries({ a: "1\n3", "deep/er/run": "go\n", empty: "" })) p.put(name, text);
  p.git("add", ".");
  p.git("update-index", "--chmod=+x", "deep/er/run");
  const after = p.git("write-tree").trim();
  p.git("read-tree", "--reset", "-u", before);
  await p.call("apply_patch", { patch: p.git("diff", "-M", before, after) });
  p.git("add", "-A");
  expect(p.git("write-tree").trim()).toBe(after);
  expect(statSync(p.path("deep/er/run")).mode & 0o100).toBe(0o100);
});

test("any generated diff gives its new text", async () => {
  const p = project();
  const line = fc.constantFrom("a", "b", "", "-- x", "++ y", "@@ z", " a");
  const text = fc.array(line, { maxLength: 14 }).map((lines) => lines.join("\n"));
  const property = fc.asyncProperty(text, text, fc.integer({ min: 1, max: 3 }), async (old, wanted, context) => {
    fc.pre(old !== wanted);
    p.put("a", old);
    const patch = createTwoFilesPatch("a/a", "b/a", old, wanted, undefined, undefined, { context });
    expect((await p.prepare("apply_patch", { patch })).changes[0].newText).toBe(wanted);
  });
  await fc.assert(property, { numRuns: 300 });
});

test("wrong numbers and counts, bare blank lines and CRLF are tolerated", async () => {
  const p = project({ a: "1\r\n\r\n2\r\n3\r\n4" });
  await p.call("apply_patch", { patch: `${HEAD}@@ -70,1 +9,9 @@\n-4\n+four\n${HEAD}@@ -40 +2 @@\n 1\n\n-2\n+two\n\n` });
  expect(p.get("a")).toBe("1\r\n\r\ntwo\r\n3\r\nfour");
});

test.each([
  [`${HEAD}@@ -9 +9 @@\n-x\n+z\n`, /ambiguous/],
  [`${HEAD}@@ -1 +1 @@\n-q\n+z\n`, /does not match/],
  [`${HEAD}@@\n-y\nstray\n+z\n`, /belongs to no file or hunk/],
  [`${HEAD}@@\n-y\n+1\n@@\n-y\n+2\n`, /overlap/],
  ["--- /dev/null\n+++ b/a\n@@\n+z\n", /already exists/],
  ["--- a/a\n+++ /dev/null\n@@\n-y\n", /more lines/],
  ["--- a/a\n+++ b/.git/hooks/pre-commit\n", /git's own/],
  ["--- /dev/null\n+++ b/new\n@@\n+z\n", /Cannot use|is a folder/],
])("nothing is written when one part fails: %j", async (part, cause) => {
  const p = project({ a: "x\ny\nx\n" });
  const patch = `--- /dev/null\n+++ b/new/file\n@@ -0,0 +1 @@\n+hello\n${part}`;
  await expect(p.call("apply_patch", { patch })).rejects.toThrow(cause);
  expect(readdirSync(p.root).sort()).toEqual([".git", "a"]);
  expect(p.get("a")).toBe("x\ny\nx\n");
});
