import { chmodSync, lstatSync, readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { privateKey, project, TOKEN } from "./project.ts";

test.each([
  ["CRLF", (text) => Buffer.from(text.replaceAll("\n", "\r\n"))],
  ["mixed line ends", (text) => Buffer.from(text.replace("\n", "\r\n"))],
  ["a BOM", (text) => Buffer.from(`\uFEFF${text}`)],
  ["UTF-16LE", (text) => Buffer.from(`\uFEFF${text}`, "utf16le")],
  ["UTF-16BE", (text) => Buffer.from(`\uFEFF${text}`, "utf16le").swap16()],
  ["Latin-1", (text) => Buffer.from(text, "latin1")],
])("edits keep %s, the mode and a link", async (_, bytes) => {
  const p = project({ a: bytes("é\none\ntwo\n") });
  chmodSync(p.path("a"), 0o751);
  p.link("link", "a");
  await p.call("edit_file", { path: "link", old: "é\none", new: "é\n$& $1" });
  expect(readFileSync(p.path("a"))).toEqual(bytes("é\n$& $1\ntwo\n"));
  await p.call("write_file", { path: "link", content: "é\nthree\n" });
  expect(readFileSync(p.path("a"))).toEqual(bytes("é\nthree\n"));
  expect(lstatSync(p.path("a")).mode & 0o777).toBe(0o751);
  expect(lstatSync(p.path("link")).isSymbolicLink()).toBe(true);
});

test("an ambiguous or missing match is refused with the place", async () => {
  const p = project({ a: "x\n  y\nx\n" });
  await expect(p.call("edit_file", { path: "a", old: "x", new: "z" })).rejects.toThrow(/2 times.*lines 1, 3/);
  await expect(p.call("edit_file", { path: "a", old: "\ty", new: "z" })).rejects.toThrow(/not found.*line 2/);
});

test("the user's line survives, whether added after the read or during the approval", async () => {
  const p = project({ a: "one\n" });
  await p.call("read_file", { path: "a" });
  p.put("a", "one\nuser\n");
  const write = { path: "a", content: "two\n" };
  await expect(p.call("write_file", write)).rejects.toThrow(/Read it again/);
  await p.call("read_file", { path: "a", limit: 1 });
  await expect(p.call("write_file", write)).rejects.toThrow(/Read it again from line 2/);
  await p.call("read_file", { path: "a", offset: 2 });
  const action = await p.prepare("write_file", write);
  expect(action.changes).toEqual([{ path: p.path("a"), oldText: "one\nuser\n", newText: "two\n" }]);
  p.put("a", "one\nuser\nmore\n");
  await expect(action.run(p.context)).rejects.toThrow(/Read it again/);
  expect(p.get("a")).toBe("one\nuser\nmore\n");
  expect(readdirSync(p.root).sort()).toEqual([".git", "a"]);
});

test.each(["\n", "\r\n"])("placeholders become that file's secrets again, and no other's (%j)", async (end) => {
  const text = `token = "${TOKEN}"\nport = 1\n${privateKey()}`.replaceAll("\n", end);
  const p = project({ a: text });
  const seen = await p.call("read_file", { path: "a" });
  expect(seen).not.toContain(TOKEN);
  await p.call("write_file", { path: "a", content: seen.replace("port = 1", "port = 2") });
  const [token, , key] = seen.split(end);
  await p.call("edit_file", { path: "a", old: `${token}\nport = 2`, new: `${token}\nport = 3` });
  await p.call("apply_patch", { patch: `--- a/a\n+++ b/a\n@@\n ${token}\n-port = 3\n+port = 4\n ${key}\n` });
  expect(p.get("a")).toBe(text.replace("port = 1", "port = 4"));
  await expect(p.call("write_file", { path: "b", content: seen })).rejects.toThrow(/secret that is not in b/);
});

test("an edit cannot uncover a secret", async () => {
  const p = project({ a: `${TOKEN}\npostgres://app:s3cr3tPassw0rd@db.internal/x\n` });
  await expect(p.call("edit_file", { path: "a", old: "ghp_", new: "" })).rejects.toThrow(/not found/);
  await expect(p.call("edit_file", { path: "a", old: "postgres://", new: "" })).rejects.toThrow(/no longer be/);
});
