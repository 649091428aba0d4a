import type { Command } from "commander";
import { define } from "./define.ts";

export function defineTrailUpkeep(trail: Command): void {
}
