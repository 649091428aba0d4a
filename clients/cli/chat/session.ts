import { UsageError } from "../../../system/exit.ts";
import type { GarrisonClient } from "../../sdk/client.ts";

import { sessionIdFrom } from "../sessions.ts";

export interface SessionOptions {
  readonly continue?: boolean;
  readonly session?: string;
  readonly resume?: boolean;
  readonly abandon?: boolean;
  readonly routes?: string;
  readonly directive?: string;
}

export interface OpenedSession {
  readonly sessionId: string;
  readonly interrupted: boolean;
}

/**
 * Opens a new session in the current folder, or the stored one that the options name, and binds it to any directive.
 */
export async function openSession(client: GarrisonClient, options: SessionOptions): Promise<OpenedSession> {
  if (options.directive === undefined) return findSession(client, options);
  // This module is loaded late, since its schema slows the start of a chat that has no directive.
  const { readDirective } = await import("../../../protocol/directive/file.ts");
  const directive = readDirective(options.directive);
  const opened = await findSession(client, options);
  await client.call("_garrison/directive/set", { sessionId: opened.sessionId, ...directive });
  return opened;
}

async function findSession(client: GarrisonClient, options: SessionOptions): Promise<OpenedSession> {
  const cwd = process.cwd();
  if (options.routes !== undefined && options.routes !== "local")
    throw new UsageError("--routes takes one value: local.");
  const opening = { cwd, mcpServers: [], _meta: { garrison: { routes: options.routes as "local" | undefined } } };
  if (options.resume && options.abandon) throw new UsageError("Give --resume or --abandon, not both.");
  if (!(options.continue || options.session !== undefined || options.resume || options.abandon)) {
    return { sessionId: (await client.call("session/new", opening)).sessionId, interrupted: false };
  }
  const sessionId =
    options.session !== undefined
      ? await sessionIdFrom(client, options.session)
      : (await client.call("session/list", { cwd })).sessions.find(({ title }) => title !== null)?.sessionId;
  if (sessionId === undefined)
    throw new UsageError("There is no earlier session in this folder. Run `garrison chat` to begin one.");
  const { _meta } = await client.call("session/load", { sessionId, ...opening });
  if (options.abandon) await client.call("_garrison/session/abandon", { sessionId });
  return { sessionId, interrupted: !options.abandon && _meta.garrison.interruptedTurn !== undefined };
}
