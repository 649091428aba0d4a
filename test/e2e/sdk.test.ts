import { execFile } from "node:child_process";
import { mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { call, calling } from "../support/agent.ts";
import { makeRig } from "../support/rig.ts";

const EXAMPLES = [...readFileSync("docs/protocol.md", "utf8").matchAll(/^```js\n(.*?)^```$/gms)].map(
  ([, code]) => code,
);

async function withPackage() {
  const rig = await makeRig();
  mkdirSync(join(rig.project, "node_modules"));
  symlinkSync(resolve("."), join(rig.project, "node_modules/garrison"));
  const run = async (...args) =>
    (await promisify(execFile)(process.execPath, args, { cwd: rig.project, env: rig.env })).stdout;
  // Through the rig once, so that it knows to stop the daemon that an example starts.
  await rig.cli("--version");
  return { rig, run };
}

test("the examples in the docs run as written", async () => {
  const { rig, run } = await withPackage();
  rig.model.queue("42", calling(call("write_file", { path: "NOTES.md", content: "Notes" })), "Added.");
  const printed = [];
  for (const code of EXAMPLES) printed.push(await run(rig.write("example.mjs", code)));
  expect(printed).toEqual(["served 42\nTurns are admitted.\n", "Added.\nend_turn\n", "The trail verifies.\n"]);
  expect(readFileSync(join(rig.project, "NOTES.md"), "utf8")).toBe("Notes");
});

test("importing the package loads no native module", async () => {
  const { rig, run } = await withPackage();
  const script = 'process.dlopen = () => console.log("native"); await import("garrison"); console.log("done");';
  expect(await run(rig.write("import.mjs", script))).toBe("done\n");
});

test("the published types accept the examples, and catch a wrong call", async () => {
  const { rig, run } = await withPackage();
  const files = [...EXAMPLES, EXAMPLES[0].replace("prefix:", "prefixx:")].map((code, index) =>
    rig.write(`example${index}.mts`, code),
  );
  const compilerOptions = {
    strict: true,
    noEmit: true,
    module: "nodenext",
    types: ["node"],
    typeRoots: [resolve("node_modules/@types")],
    skipLibCheck: true,
  };
  rig.write("tsconfig.json", JSON.stringify({ compilerOptions, files }));
  const { stdout } = await run(resolve("node_modules/.bin/tsc")).catch((error) => error);
  expect(stdout).toMatch(/^example3\.mts.*prefixx.*\n$/);
});
