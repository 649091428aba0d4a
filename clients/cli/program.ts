import { Command } from "commander";
import { EXIT } from "../../protocol/exit.ts";
import { VERSION } from "../../protocol/version.ts";
import { define } from "./define.ts";
import { printable } from "./output.ts";

export function buildProgram(): Command {
  const program = new Command("garrison")
    .description("Decides what AI coding tools may send where, and keeps a trail that proves it.")
    .version(VERSION)
    .configureOutput({ outputError: (message, write) => write(printable(message)) })
    .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? EXIT.ok : EXIT.unusable));
  defineEveryday(program);
  definePolicy(program.command("policy").description("install and inspect the policy"));
  defineTrail(program.command("trail").description("check the audit trail"));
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

function definePolicy(policy: Command): void {
  define(policy, {
    usage: "install <file>",
    summary: "put a policy in force at once",
    example: "policy install policy.toml",
    load: () => import("./commands/policy-install.ts"),
  });
  define(policy, {
    usage: "show",
    summary: "print the policy in force",
    example: "policy show",
    load: () => import("./commands/policy-show.ts"),
  });
}

function defineTrail(trail: Command): void {
  define(trail, {
    usage: "verify [file]",
    summary: "check a trail, by default this install's; needs no daemon",
    example: "trail verify trail.jsonl",
    load: () => import("./commands/trail-verify.ts"),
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
