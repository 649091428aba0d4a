import { writeFileSync } from "node:fs";
import { isBuiltin } from "node:module";
import { build, type Plugin } from "esbuild";

/** These are imported at the top of files, and `status` seldom or never calls them. */
const SELDOM_USED = /^(node:)?(crypto|child_process|\w+\/promises)$/;

const LAUNCHER = `#!/usr/bin/env node
// As in an ES module, a program that is left waiting on nothing must not exit 0.
const unfinished = () => { process.exitCode = 13; };
process.on("beforeExit", unfinished);
(process.argv[2] === "status" ? require("./status.cjs") : import("./garrison.js"))
  .then(() => process.off("beforeExit", unfinished));
`;

const statusOnly: Plugin = {
  name: "status-only",
  setup({ onResolve, onLoad }): void {
    onResolve({ filter: /./ }, ({ path, kind, namespace }) => {
      if (kind === "dynamic-import") return path === "./commands/status.ts" ? undefined : { path, external: true };
      return isBuiltin(path) && namespace === "file" ? { path, namespace: "builtin" } : undefined;
    });
    onLoad({ filter: /./, namespace: "builtin" }, ({ path }) => {
      const now = `require(${JSON.stringify(path)})`;
      const later = `Object.create(new Proxy({}, { get: (_, key) => key === "__esModule" ? undefined : ${now}[key] }))`;
      return { contents: `module.exports = ${SELDOM_USED.test(path) ? later : now};` };
    });
  },
};

/**
 * Writes the installed `garrison` command. Prompts and scripts poll `status`, and the ES module loader and the chunks
 * are a quarter of its time, so it runs from one CommonJS file: the same program, without the other commands.
 */
export async function buildCommand(): Promise<void> {
  await build({
    entryPoints: ["clients/cli/main.ts"],
    outfile: "dist/status.cjs",
    bundle: true,
    minify: true,
    // esbuild allows a top-level await only in this format. No import is left, so a function can hold the result.
    format: "esm",
    banner: { js: '"use strict"; module.exports = (async (ownUrl) => {' },
    footer: { js: '})(require("node:url").pathToFileURL(__filename).href);' },
    define: { "import.meta.url": "ownUrl" },
    platform: "node",
    target: "node20.19",
    plugins: [statusOnly],
    logLevel: "warning",
  });
  writeFileSync("dist/garrison.cjs", LAUNCHER, { mode: 0o755 });
}
