import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { resolveLinks, resolveSeldomThere } from "../../protocol/paths.ts";
import { scratchFolder } from "../support/rig.ts";

test("the quick way for a missing path leads where the usual way does", () => {
  const top = scratchFolder();
  mkdirSync(`${top}/folder`);
  writeFileSync(`${top}/file`, "");
  symlinkSync("folder", `${top}/link`);
  symlinkSync("nowhere/deep", `${top}/dangling`);
  symlinkSync("loop", `${top}/loop`);
  for (const name of ["folder", "file", "link", "dangling", "missing", "missing/../dangling"]) {
    for (const path of [`${top}/${name}`, `${top}/${name}/a/b`])
      expect(resolveSeldomThere(path)).toBe(resolveLinks(path));
  }
  expect(() => resolveSeldomThere(`${top}/loop/a`)).toThrow("ELOOP");
});
