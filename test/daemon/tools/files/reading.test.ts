import { truncateSync } from "node:fs";
import { expect, test } from "vitest";
import { privateKey, project, TOKEN } from "./project.ts";

test("a file is read whole, or in pages that say how to go on", async () => {
  const long = Array.from({ length: 500 }, (_, index) => `zeile ü ${index}\n`).join("");
  const p = project({ a: "1\n2\n3\n", long }, { resultBytes: 1000 });
  expect(await p.call("read_file", { path: "a" })).toBe("1\n2\n3\n");
  expect(await p.call("read_file", { path: "a", offset: 2, limit: 1 })).toMatch(/^2\n\[Lines 2-2 of 3.*offset 3/);
  await expect(p.call("read_file", { path: "a", offset: 9 })).rejects.toThrow(/only 3 lines/);
  let whole = "";
  for (let offset = 1; offset; ) {
    const text = await p.call("read_file", { path: "long", offset });
    expect(Buffer.byteLength(text)).toBeLessThanOrEqual(1000);
    whole += text.slice(0, text.indexOf("["));
    offset = Number(/offset (\d+)/.exec(text)?.[1]);
  }
  expect(whole).toBe(long);
});

test("what is not a small text file fails with the cause", async () => {
  const p = project({ binary: "a\0b", huge: "", "folder/a": "" });
  truncateSync(p.path("huge"), 2 ** 30);
  p.git("-c", "alias.fifo=!mkfifo fifo", "fifo");
  const causes = { binary: /binary/, huge: /too large/, fifo: /not a regular file/, none: /does not exist/ };
  for (const [path, cause] of Object.entries(causes)) {
    await expect(p.call("read_file", { path })).rejects.toThrow(cause);
    await expect(p.call("grep", { pattern: "a", path })).rejects.toThrow(cause);
  }
  await expect(p.call("read_file", { path: "folder" })).rejects.toThrow(/list_directory/);
  expect(await p.call("grep", { pattern: "a" })).toBe("No matches.");
});

test("no window or cut shows a part of a secret", async () => {
  const key = privateKey();
  const p = project(
    { key: `${key}after\n`, long: `${"x".repeat(679)} ${TOKEN} ${"y".repeat(999)}` },
    { resultBytes: 1000 },
  );
  const hidden = /^\[REDACTED:private-key:\w{8}\]\n\[Lines 2-3 of 6/;
  const page = await p.run("read_file", { path: "key", offset: 2, limit: 2 });
  expect(page).toEqual({
    text: expect.stringMatching(hidden),
    shown: expect.stringMatching(hidden),
    secrets: ["private-key"],
  });
  expect(await p.call("grep", { pattern: ".", path: "key" })).toMatch(/^(key:\d:\[REDACTED\S+\n){5}key:6:after$/);
  expect(await p.call("read_file", { path: "long" })).toMatch(/^x+ ?\n\[.*characters were cut/);
  expect(await p.call("grep", { pattern: "yyy", path: "long" })).toMatch(
    /^long:1:\[cut\] x+ \[REDACTED\S+ y+ \[cut\]$/,
  );
});

test("searches and listings leave out what is excluded or outside, and searches what is ignored", async () => {
  const hidden = { "vault/a.txt": "hit", ".env": "hit", "../out/a.txt": "hit", "built.txt": "hit" };
  const p = project({
    ...hidden,
    ".gitignore": "built.txt",
    ".dot.txt": "hit\r\n",
    "src/a.txt": "\nhit",
    ".git/x": "hit",
  });
  p.link("door", "vault");
  p.link("out", "../out");
  expect(await p.call("grep", { pattern: "hit$" })).toBe(".dot.txt:1:hit\nsrc/a.txt:2:hit");
  expect(await p.call("grep", { pattern: "hit", path: "src" })).toBe("src/a.txt:2:hit");
  expect(await p.call("glob", { pattern: "**/*" })).toBe(".dot.txt\n.gitignore\nsrc/a.txt");
  for (const pattern of ["src/*.{txt,md}", "./src/**", p.path("src/*"), "a.txt"]) {
    expect(await p.call("glob", { pattern }), pattern).toBe("src/a.txt");
  }
  expect(await p.call("list_directory", { path: "." })).toBe(".dot.txt\n.git/\n.gitignore\nbuilt.txt\nsrc/");
  await expect(p.call("glob", { pattern: "../*" })).rejects.toThrow(/outside/);
});

test("patterns are never options, output is bounded, and a search can be cancelled", async () => {
  const p = project({ a: "--version\n", many: "hit\n".repeat(999) });
  expect(await p.call("grep", { pattern: "--version" })).toBe("a:1:--version");
  expect(await p.call("glob", { pattern: "--version" })).toBe("No files match.");
  await expect(p.call("grep", { pattern: "(" })).rejects.toThrow(/not valid/);
  await expect(p.call("glob", { pattern: "{a" })).rejects.toThrow(/not valid/);
  expect(await p.call("grep", { pattern: "hit" })).toMatch(/many:200:hit\n\[Cut after 200/);
  const search = p.call("grep", { pattern: "hit" });
  p.cancel.abort(new Error("cancelled"));
  await expect(search).rejects.toThrow("cancelled");
});
