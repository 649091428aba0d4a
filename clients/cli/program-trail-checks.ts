import type { Command } from "commander";
import { define } from "./define.ts";

export function defineTrailChecks(trail: Command): void {
  define(trail, {
    usage: "verify [file]",
    summary: "check a trail, by default this install's; needs no daemon",
    example: "trail verify trail.jsonl",
    load: () => import("./commands/trail-verify.ts"),
  });
}
