import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { batchResolver, resolveLinks } from "../../protocol/paths.ts";
import { scratchFolder } from "../support/rig.ts";

test("the quick way for many paths leads where the usual way does", () => {
  const top = scratchFolder();
  mkdirSync(`${top}/folder`);
  writeFileSync(`${top}/file`, "");
  symlinkSync("folder", `${top}/link`);
  symlinkSync("nowhere/deep", `${top}/dangling`);
  symlinkSync("loop", `${top}/loop`);
  const resolveOnce = batchResolver();
  for (const name of ["folder", "file", "link", "dangling", "missing", "missing/../dangling"]) {
    for (const path of [`${top}/${name}`, `${top}/${name}/a/b`]) expect(resolveOnce(path)).toBe(resolveLinks(path));
  }
  expect(() => resolveOnce(`${top}/loop/a`)).toThrow("ELOOP");
});
