import { execFileSync } from "node:child_process";
import { chmodSync, rmSync } from "node:fs";
import { build } from "esbuild";
import { buildCommand } from "./build-command.ts";
import { buildConsole } from "./build-console.ts";

/** Only a hub loads these, and it starts seldom, so bundling them would gain nothing. */
const HUB_PACKAGES = ["fastify", "@fastify/rate-limit", "@fastify/swagger", "kysely", "openid-client", "pg"];

/** Bundles a file of the report's page, as a string literal. */
async function forBrowser(name: string): Promise<string> {
  const entryPoints = [`clients/cli/trail/browser/${name}`];
  const { outputFiles } = await build({ entryPoints, bundle: true, minify: true, write: false, target: "es2022" });
  return JSON.stringify(outputFiles[0]?.text);
}

const define = { REPORT_SCRIPT: await forBrowser("table.ts"), REPORT_STYLE: await forBrowser("style.css") };

rmSync("dist", { recursive: true, force: true });

// The program is one bundle in lazy chunks, since reading hundreds of small modules would double a command's start-up.
await build({
  entryPoints: { garrison: "clients/cli/main.ts", sdk: "clients/sdk/index.ts" },
  outdir: "dist",
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20.19",
  external: ["better-sqlite3", "@vscode/ripgrep", ...HUB_PACKAGES],
  define,
  banner: {
    js: 'import { createRequire as requireFrom } from "node:module"; const require = requireFrom(import.meta.url);',
  },
  logLevel: "warning",
});
chmodSync("dist/garrison.js", 0o755);
await buildCommand();
await buildConsole();
execFileSync("node_modules/.bin/tsc", ["-p", "clients/sdk"], { stdio: "inherit" });
