import { Command } from "commander";
import { EXIT } from "../../protocol/exit.ts";
import { VERSION } from "../../protocol/version.ts";
import { define, withExample } from "./define.ts";
import { printable } from "./output.ts";
import { defineContext } from "./program-context.ts";
import { defineEval } from "./program-eval.ts";
import { definePolicy } from "./program-policy.ts";
import { defineSetup } from "./program-setup.ts";
import { defineTrailChecks } from "./program-trail-checks.ts";
import { defineTrailUpkeep } from "./program-trail-upkeep.ts";
import { defineTrailViews } from "./program-trail-views.ts";

export function buildProgram(): Command {
  const program = new Command("garrison")
    .description("Decides what AI coding tools may send where, and keeps a trail that proves it.")
    .version(VERSION)
    .configureOutput({ outputError: (message, write) => write(printable(message)) })
    .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? EXIT.ok : EXIT.unusable));
  defineEveryday(withExample(program, "complete src/app.ts:12:5"));
  defineSetup(program);
  const group = (name: string, summary: string, example: string): Command =>
    withExample(program.command(name).description(summary), example);
  definePolicy(group("policy", "write, sign, install and inspect policies", "policy show"));
  defineContext(group("context", "save and find what earlier sessions worked out", "context list"));
  const trail = group("trail", "check, read and ship the audit trail", "trail verify");
  for (const defineSome of [defineTrailChecks, defineTrailViews, defineTrailUpkeep]) defineSome(trail);
  defineEval(program);
  defineDaemon(program);
  return program;
}

function defineEveryday(program: Command): void {
  define(program, {
    usage: "status",
    summary: "say whether work would be admitted now, and if not, why",
    example: "status",
    load: () => import("./commands/status.ts"),
  });
  define(program, {
    usage: "complete <file:line:col>",
    summary: "get one governed completion, or the reason there is none",
    example: "complete src/app.ts:12:5",
    load: () => import("./commands/complete.ts"),
  });
  define(program, {
    usage: "chat",
    summary: "take turns with the coding agent, in the current folder",
    example: 'chat -m "Why does the build fail?"',
    options: {
      "-m, --message <text>": "take one turn and exit, refusing every call that would ask; - reads stdin",
      "-c, --continue": "go on with the latest session in this folder",
      "--session <id>": "go on with this session",
      "--directive <file>": "bind the session to the commitments in this JSON or TOML file",
      "--routes <which>": "local: switch the routes off, where the policy lets it",
      "--list": "list this folder's sessions",
      "--resume": "continue the session's interrupted turn",
      "--abandon": "give up the session's interrupted turn",
    },
    load: () => import("./commands/chat.ts"),
  });
  define(program, {
    usage: "usage",
    summary: "print spend by day, model and kind of work, against the budgets",
    example: "usage --days 7",
    options: { "--days <n>": "how many days to list; default 31" },
    load: () => import("./commands/usage.ts"),
  });
  define(program, {
    usage: "lsp",
    summary: "serve inline completions to an LSP editor over stdio",
    example: "lsp --stdio",
    options: { "--stdio": "the default, and the only way", "--clientProcessId <pid>": "exit when this process does" },
    reports: false,
    load: () => import("./commands/lsp.ts"),
  });
  define(program, {
    usage: "acp",
    summary: "relay an ACP client's stdio to the daemon, starting it if needed",
    example: "acp",
    options: {
      "--socket <path>": "relay to the daemon on this socket",
      "--config <file>": "warn if the daemon runs with another config file",
    },
    reports: false,
    load: () => import("./commands/acp.ts"),
  });
}

function defineDaemon(program: Command): void {
  define(program, {
    usage: "serve",
    summary: "run the daemon in the foreground",
    example: "serve",
    reports: false,
    load: () => import("./commands/serve.ts"),
  });
  define(program, {
    usage: "repair",
    summary: "stop the daemon, and rebuild a damaged database from all that can be read",
    example: "repair",
    load: async () => ({ run: (await import("./commands/serve.ts")).repair }),
  });
  define(program, {
    usage: "stop",
    summary: "stop the daemon, and return once it has gone",
    example: "stop",
    load: () => import("./commands/stop.ts"),
  });
  define(program, {
    usage: "restart",
    summary: "start the daemon again, with the config and environment as they are now",
    example: "restart",
    load: () => import("./commands/restart.ts"),
  });
}
