import * as z from "zod";
import { type Empty, method } from "./method.ts";
import type { Status } from "./status.ts";

export interface InitializeResult {
  readonly protocolVersion: 1;
  readonly agentInfo: { readonly name: "garrison"; readonly title: string; readonly version: string };
  readonly agentCapabilities: object;
  readonly authMethods: readonly never[];
}

export const initialize = method(
  "initialize",
  z.object({
    protocolVersion: z.number().int().min(0),
    clientCapabilities: z
      .object({
        session: z.object({ notices: z.object({}).nullish() }).nullish(),
        fs: z
          .object({ readTextFile: z.boolean().nullish(), writeTextFile: z.boolean().nullish() })
          .nullish()
          .catch(undefined),
      })
      .nullish(),
    clientInfo: z.object({ name: z.string(), version: z.string() }).nullish().catch(undefined),
  }),
).returns<InitializeResult>();

/**
 * This notification may come before `initialize`. It gives the client's variables, of which its commands get those that
 * pass by default, such as PATH, and those that `[sandbox] env` names.
 */
export const shareEnvironment = method(
  "_garrison/environment",
  z.object({ env: z.record(z.string(), z.string().max(65_536)) }),
).returns<Empty>();

export const status = method("_garrison/status", z.object({})).returns<Status>();

/** The daemon answers before it stops. The daemon closes the connection last of all, once its lock is free. */
export const shutdown = method("_garrison/shutdown", z.object({})).returns<{ readonly pid: number }>();
