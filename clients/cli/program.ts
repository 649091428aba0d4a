import type { CommandUnknownOpts } from "@commander-js/extra-typings";
import { EXIT } from "../../system/exit.ts";
import { VERSION } from "../../system/version.ts";
import { defineCommand } from "./command.ts";
import { printable } from "./output.ts";

type LoadCommand = () => Promise<{ readonly default: CommandUnknownOpts; readonly hidden?: boolean }>;

interface CommandGroup {
  readonly summary: string;
  readonly example: string;
  readonly commands: CommandTable;
}

type CommandTable = Readonly<Record<string, LoadCommand | CommandGroup>>;

/** A command is one file in commands/ and one line here. The help lists them in this order. */
const COMMANDS: CommandTable = {
  status: () => import("./commands/status.ts"),
  complete: () => import("./commands/complete.ts"),
  chat: () => import("./commands/chat.ts"),
  run: () => import("./commands/run.ts"),
  usage: () => import("./commands/usage.ts"),
  lsp: () => import("./commands/lsp.ts"),
  acp: () => import("./commands/acp.ts"),
  init: () => import("./commands/init.ts"),
  doctor: () => import("./commands/doctor.ts"),
  enrol: () => import("./commands/enrol.ts"),
  exception: {
    summary: "ask the hub for an exception to the policy",
    example: 'exception request --usd 25 --reason "A large migration."',
    commands: { request: () => import("./commands/exception/request.ts") },
  },
  completions: () => import("./commands/completions.ts"),
  service: () => import("./commands/service.ts"),
  gateway: {
    summary: "let other AI tools work through Garrison",
    example: "gateway key --for claude",
    commands: {
      key: () => import("./commands/gateway/key.ts"),
      list: () => import("./commands/gateway/list.ts"),
      revoke: () => import("./commands/gateway/revoke.ts"),
    },
  },
  policy: {
    summary: "write, sign, install and inspect policies",
    example: "policy show",
    commands: {
      install: () => import("./commands/policy/install.ts"),
      show: () => import("./commands/policy/show.ts"),
      refresh: () => import("./commands/policy/refresh.ts"),
      release: () => import("./commands/policy/release.ts"),
      check: () => import("./commands/policy/check.ts"),
      explain: () => import("./commands/policy/explain.ts"),
      diff: () => import("./commands/policy/diff.ts"),
      keygen: () => import("./commands/policy/keygen.ts"),
      sign: () => import("./commands/policy/sign.ts"),
    },
  },
  session: {
    summary: "list and erase stored sessions",
    example: "session list",
    commands: {
      list: () => import("./commands/session/list.ts"),
      delete: () => import("./commands/session/delete.ts"),
    },
  },
  context: {
    summary: "save and find what earlier sessions worked out",
    example: "context list",
    commands: {
      save: () => import("./commands/context/save.ts"),
      search: () => import("./commands/context/search.ts"),
      list: () => import("./commands/context/list.ts"),
      show: () => import("./commands/context/show.ts"),
      remove: () => import("./commands/context/remove.ts"),
      export: () => import("./commands/context/export.ts"),
      import: () => import("./commands/context/import.ts"),
    },
  },
  trail: {
    summary: "check, read and ship the audit trail",
    example: "trail verify",
    commands: {
      verify: () => import("./commands/trail/verify.ts"),
      prove: () => import("./commands/trail/prove.ts"),
      "check-proof": () => import("./commands/trail/check-proof.ts"),
      show: () => import("./commands/trail/show.ts"),
      export: () => import("./commands/trail/export.ts"),
      report: () => import("./commands/trail/report.ts"),
      commits: () => import("./commands/trail/commits.ts"),
      ship: () => import("./commands/trail/ship.ts"),
      rebuild: () => import("./commands/trail/rebuild.ts"),
      reset: () => import("./commands/trail/reset.ts"),
    },
  },
  hub: {
    summary: "run a fleet's hub, and manage it",
    example: "hub installs",
    commands: {
      init: () => import("./commands/hub/init.ts"),
      serve: () => import("./commands/hub/serve.ts"),
      publish: () => import("./commands/hub/publish.ts"),
      rollout: () => import("./commands/hub/rollout.ts"),
      installs: () => import("./commands/hub/installs.ts"),
      revoke: () => import("./commands/hub/revoke.ts"),
      clear: () => import("./commands/hub/clear.ts"),
      spend: () => import("./commands/hub/spend.ts"),
      exceptions: () => import("./commands/hub/exceptions.ts"),
      approve: () => import("./commands/hub/approve.ts"),
      reject: () => import("./commands/hub/reject.ts"),
      export: () => import("./commands/hub/export.ts"),
      token: () => import("./commands/hub/token.ts"),
      "api-token": () => import("./commands/hub/api-token.ts"),
      tokens: () => import("./commands/hub/tokens.ts"),
      "admin-link": () => import("./commands/hub/admin-link.ts"),
      demo: () => import("./commands/hub/demo.ts"),
      backup: () => import("./commands/hub/backup.ts"),
      migrate: () => import("./commands/hub/migrate.ts"),
      "add-key": () => import("./commands/hub/add-key.ts"),
    },
  },
  eval: () => import("./commands/eval.ts"),
  "eval-tools": () => import("./commands/eval-tools.ts"),
  serve: () => import("./commands/serve.ts"),
  repair: () => import("./commands/repair.ts"),
  stop: () => import("./commands/stop.ts"),
  restart: () => import("./commands/restart.ts"),
};

/**
 * Builds the program that will parse `words`. It loads only the command that they name, so that no command pays for
 * another's imports. If they name none, it loads them all, for the help or for a suggestion.
 */
export async function buildProgram(words: readonly string[] = []): Promise<CommandUnknownOpts> {
  const program = defineCommand(
    "Decides what AI coding tools may send where, and keeps a trail that proves it.",
    "complete src/app.ts:12:5",
  )
    .name("garrison")
    .version(VERSION)
    .configureOutput({ outputError: (message, write) => write(printable(message)) })
    .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? EXIT.ok : EXIT.unusable));
  if (words[0] === "--version" || words[0] === "-V") return program;
  // Tab completions are made from every command's definition.
  await addCommands(program, COMMANDS, words[0] === "completions" ? [] : words);
  return program;
}

async function addCommands(
  parent: CommandUnknownOpts,
  table: CommandTable,
  [word, ...rest]: readonly string[],
): Promise<void> {
  const all = Object.entries(table);
  const named = all.filter(([name]) => name === word);
  for (const [name, entry] of named.length > 0 ? named : all) {
    if (typeof entry === "function") {
      const { default: command, hidden } = await entry();
      parent.addCommand(command.name(name).copyInheritedSettings(parent), { hidden });
    } else {
      const group = defineCommand(entry.summary, entry.example).name(name).copyInheritedSettings(parent);
      parent.addCommand(group);
      await addCommands(group, entry.commands, named.length > 0 ? rest : []);
    }
  }
}
