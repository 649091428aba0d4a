import type { Command } from "commander";
import { define } from "./define.ts";

export function defineTrailViews(trail: Command): void {
}
