import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { GARRISON, ScratchHome } from "../../scripts/scratch-home.ts";

test.each([
  ["a usual home", "home"],
  ["a home too deep for a socket", "deep".repeat(30)],
])(
  "the installed command answers as the whole program does, in %s",
  (_, folder) => {
    const home = new ScratchHome();
    const env = { ...home.env, GARRISON_HOME: join(home.folder, folder) };
    const run = (script: string, ...args: string[]) => {
      const { status, stdout, stderr } = spawnSync(process.execPath, [script, ...args], { env, encoding: "utf8" });
      return { status, stdout, stderr };
    };
    const alike = (...args: string[]) => {
      const result = run(manifest.bin.garrison, ...args);
      expect(result).toEqual(run(GARRISON, ...args));
      return result.status;
    };
    onTestFinished(() => {
      run(GARRISON, "stop");
      home.remove();
    });

    expect(alike("status")).toBe(2);
    expect(alike("status", "--help")).toBe(0);
    expect(run(manifest.bin.garrison, "restart").status).toBe(0);
    expect(alike("status")).toBe(0);
  },
  60_000,
);
