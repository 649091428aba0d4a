import { existsSync, renameSync } from "node:fs";
import { expect, test } from "vitest";
import { readText } from "../../../../daemon/tools/files/disk.ts";
import { fencePath, readInstructions } from "../../../../daemon/tools/files/index.ts";
import { project } from "./project.ts";

function ruleFor(p, path, access = "read") {
  try {
    fencePath(p.context, path, access);
    return "passes";
  } catch (error) {
    return error.denial.rule;
  }
}

test("paths are judged as given and as resolved", () => {
  const p = project({ "vault/a.txt": "x", "a.txt": "x", "../out/a.txt": "x" });
  const links = { out: "../out", door: "vault", ".env": "a.txt", fine: "a.txt", loop: "loop", dangling: "../new" };
  for (const [name, target] of Object.entries(links)) p.link(name, target);
  for (const path of ["../out/a.txt", "out/a.txt", "out/../x", "dangling", "~/x"]) {
    expect(ruleFor(p, path), path).toBe("outside-root");
  }
  for (const path of ["vault", "Vault/A.txt", "door/a.txt"]) expect(ruleFor(p, path), path).toBe("vault/");
  expect(ruleFor(p, ".env")).toBe(".env*");
  for (const path of ["loop", "a\0b"]) expect(ruleFor(p, path)).toBe("unresolvable-path");
  expect(fencePath(p.context, "fine", "write")).toBe(p.path("a.txt"));
});

test("a session at the home folder reaches no credentials", async () => {
  const p = project({ ".aws/credentials": "MARKER", "a.txt": "x" }, { at: "." });
  for (const path of [".aws/credentials", ".AWS/x", "~/.aws"]) expect(ruleFor(p, path)).toBe("forbidden-path");
  expect(await p.call("grep", { pattern: "MARKER" })).toBe("No matches.");
  expect(await p.call("glob", { pattern: "**" })).toBe("a.txt");
  expect(await p.call("list_directory", { path: "." })).toBe("a.txt\nproject/");
});

test("git's hooks and config are not writable, wherever they are kept", () => {
  const p = project({ "shared.cfg": '[core]\n\thooksPath = "my hooks" # ours\n', "scripts/check": "" });
  p.git("config", "core.hooksPath", ".husky/_");
  p.git("config", "include.path", "../shared.cfg");
  p.link(".git/hooks/pre-commit", "../../scripts/check");
  const plain = [".git/config", ".GIT/hooks/x", "sub/.git", ".gitconfig", ".config/git/config"];
  for (const path of [...plain, ".husky/pre-commit", "shared.cfg", "my hooks/x", "scripts/check"]) {
    expect(ruleFor(p, path, "write"), path).toBe("git-control");
  }
  for (const path of [".gitignore", ".github/a.yml", "scripts/b"]) expect(ruleFor(p, path, "write")).toBe("passes");
});

test("a link swapped in after the approval redirects nothing", async () => {
  const p = project({ "src/a.txt": "mine", "../out/a.txt": "MARKER" });
  const read = await p.prepare("read_file", { path: "src/a.txt" });
  const write = await p.prepare("write_file", { path: "src/b.txt", content: "x" });
  renameSync(p.path("src"), p.path("was"));
  p.link("src", "../out");
  await expect(read.run(p.context)).rejects.toThrow(/outside/);
  await expect(write.run(p.context)).rejects.toThrow(/outside/);
  await expect(readText(p.path("src/a.txt"), "a.txt")).rejects.toThrow(/replaced by a link/);
  expect(existsSync(p.path("../out/b.txt"))).toBe(false);
});

test("instructions come from the repository's root down, fenced and bounded", async () => {
  const p = project({ "../../../AGENTS.md": "MARKER" }, { at: "project/a/b" });
  p.link("../AGENTS.md", "../../AGENTS.md");
  expect(await readInstructions(p.context)).toBeUndefined();
  p.put("../../AGENTS.md", `top ${"é".repeat(40_000)}`);
  p.put("AGENTS.md", "nearest");
  const text = await readInstructions(p.context);
  expect(text).toMatch(/top é+\n\[The rest was cut.*nearest$/s);
  expect(Buffer.byteLength(text)).toBeLessThanOrEqual(32 * 1024);
});
