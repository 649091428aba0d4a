import type { Command } from "commander";
import { define } from "./define.ts";

export function defineEval(program: Command): void {
  define(program, {
    usage: "eval [scenario...]",
    summary: "score models on scenarios: shipped names, TOML files or folders; default: all that are shipped",
    example: "eval directive-overbooked routes-sql --provider local --runs 20",
    options: {
      "--provider <name>": "a configured provider; repeats; default: default_provider",
      "--runs <n>": "runs of each scenario on each provider; default 5",
      "--threshold <rate>": "exit 5 unless every check passes at this rate, from 0 to 1",
      "--stage <which>": "what the threshold applies to: first (default) or enforced",
      "--list": "check and list the scenarios, and run nothing",
    },
    repeatable: ["provider"],
    load: () => import("./commands/eval.ts"),
  });
  program
    .command("eval-tools <file>", { hidden: true })
    .description("serve a scenario's mock tools over MCP on stdio")
    .action(async (file: string) => (await import("./commands/eval-tools.ts")).serveTools(file));
}
