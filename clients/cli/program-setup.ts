import type { Command } from "commander";
import { define } from "./define.ts";

export function defineSetup(program: Command): void {
  define(program, {
    usage: "init",
    summary: "write a starter config and policy; never overwrites",
    example: "init --provider ollama --model qwen2.5-coder:1.5b",
    options: {
      "--provider <type>": "ollama, llama.cpp, openai or anthropic",
      "--model <name>": "the provider's model",
      "--base-url <url>": "the provider's endpoint, if not the usual one",
    },
    load: () => import("./commands/init.ts"),
  });
  define(program, {
    usage: "doctor",
    summary: "check the set-up, and give the fix for each failure",
    example: "doctor",
    load: () => import("./commands/doctor.ts"),
  });
  define(program, {
    usage: "enrol",
    summary: "print what a policy's author needs to give this install a seat",
    example: "enrol --json",
    load: () => import("./commands/enrol.ts"),
  });
  define(program, {
    usage: "completions <shell>",
    summary: "print tab completions for bash, zsh or fish",
    example: "completions bash >> ~/.bash_completion",
    reports: false,
    load: () => import("./commands/completions.ts"),
  });
  define(program, {
    usage: "service <manager>",
    summary: "print a service file for systemd or launchd",
    example: "service systemd > ~/.config/systemd/user/garrison.service",
    reports: false,
    load: () => import("./commands/service.ts"),
  });
}
