import * as z from "zod";
import type { SandboxPlan } from "../../system/sandbox/plan.ts";
import { type Empty, method } from "./method.ts";
import { cwd } from "./session.ts";

export interface RunTotals {
  requests: number;
  tokens: number;
  usd: number;
  /** These are the requests that were refused, and the reason for the last. */
  refused: number;
  lastRefusal?: string;
  denied: number;
  /** These are the families of the secrets that were withheld. */
  secrets: string[];
  /** This counts the excluded files that the sandbox hid. */
  hidden: number;
  /** These are the excluded files whose text was withheld. */
  files: string[];
  hosts: string[];
}

export interface RunView {
  readonly id: string;
  readonly agent: string;
  readonly cwd: string;
  /** This is the process of its `garrison run`. */
  readonly pid: number;
  readonly startedAt: string;
  readonly sandboxed: boolean;
  readonly hooked: boolean;
  readonly totals: RunTotals;
}

/** This says how the client starts an admitted run. */
export interface RunStart {
  readonly id: string;
  readonly gatewayPort: number;
  /** The daemon serves the run's HTTP proxy on this socket. */
  readonly proxySocket: string;
  /** A run without a sandbox has only a command, a folder and variables. */
  readonly plan: SandboxPlan | Pick<SandboxPlan, "command" | "cwd" | "env">;
  readonly warnings: readonly string[];
}

export interface AgentReadiness {
  readonly name: string;
  /** This is why a run of it would be refused. */
  readonly problem?: string | undefined;
  readonly sandboxed: boolean;
}

const word = z.string().refine((text) => !text.includes("\0"), "must not hold a NUL character");

export const startRun = method(
  "_garrison/run/start",
  z.object({
    cwd,
    program: word.startsWith("/"),
    args: z.array(word),
    provider: z.string().max(200).optional(),
    pid: z.number().int().positive(),
    /** Both the input and the output are a terminal. */
    interactive: z.boolean(),
  }),
).returns<RunStart>();

export const attachRun = method("_garrison/run/attach", z.object({ id: z.string() })).returns<Empty>();

/** This is answered once the install has lost its seat, and the client must then end the run's program. */
export const watchRun = method("_garrison/run/watch", z.object({ id: z.string() })).returns<{
  readonly reason: string;
}>();

export const endRun = method(
  "_garrison/run/end",
  z.object({ id: z.string(), exitCode: z.number().int().nullable() }),
).returns<RunTotals>();

export const listAgents = method("_garrison/run/agents", z.object({ cwd })).returns<{
  readonly agents: readonly AgentReadiness[];
}>();
