import { execFile } from "node:child_process";
import { cpSync, existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { stopDaemon } from "../../clients/sdk/stop.ts";
import { makeRig } from "../support/rig.ts";

const run = async (cwd, program, args, env = process.env) =>
  (await promisify(execFile)(program, args, { cwd, env, maxBuffer: 2 ** 26 })).stdout;

const SOURCES = {
  "npm pack's tarball": async (rig) => {
    const packed = await run(".", "npm", ["pack", "--ignore-scripts", "--silent", "--pack-destination", rig.user]);
    return join(rig.user, packed.trim().split("\n").at(-1));
  },
  // A repository of the working tree as it is now, with nothing built.
  "a local git URL": async (rig) => {
    const copy = join(rig.user, "repository");
    const files = (await run(".", "git", ["ls-files", "-z", "--cached", "--others", "--exclude-standard"])).split("\0");
    for (const file of files.filter((each) => each && existsSync(each))) cpSync(file, join(copy, file));
    for (const args of ["init -q", "add -A", "-c user.name=t -c user.email=t@example.com commit -qm copy"])
      await run(copy, "git", args.split(" "));
    return `git+file://${copy}`;
  },
};

test.each(Object.keys(SOURCES))(
  "installed from %s, garrison completes with no config",
  { timeout: 1_200_000 },
  async (source) => {
    const rig = await makeRig({ config: () => "" });
    const folder = join(rig.user, "installed");
    mkdirSync(folder);
    rig.write("../installed/package.json", JSON.stringify({ private: true, allowScripts: { "better-sqlite3": true } }));
    await run(folder, "npm", ["install", "--prefer-offline", await SOURCES[source](rig)]);

    const env = { PATH: process.env.PATH, HOME: rig.user };
    onTestFinished(() => stopDaemon({ env }));
    const garrison = (...args) => run(rig.project, join(folder, "node_modules/.bin/garrison"), args, env);
    rig.write("a.js", "const totalAmount = 1;\nconsole.log(totalA");
    expect(await garrison("complete", "a.js:2:19")).toMatch(/^mount/);
    expect(await garrison("eval", "--list")).toContain("directive");
    expect(
      await run(folder, process.execPath, [
        "-e",
        'import("garrison").then((sdk) => console.log(typeof sdk.verifyTrail))',
      ]),
    ).toBe("function\n");
  },
);
