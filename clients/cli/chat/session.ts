import type { Methods } from "../../../protocol/methods/index.ts";
import type { ConfigOption, SessionChoices } from "../../../protocol/methods/session.ts";
import { CODE, RpcError } from "../../../protocol/rpc/errors.ts";
import { UsageError } from "../../../system/exit.ts";
import type { GarrisonClient } from "../../sdk/client.ts";
import { noSuchSession, sessionIdFrom } from "../sessions.ts";

export interface SessionOptions {
  readonly continue?: boolean;
  readonly session?: string;
  readonly resume?: boolean;
  readonly abandon?: boolean;
  readonly routes?: string;
  readonly directive?: string;
  readonly provider?: string;
  readonly model?: string;
}

export interface OpenedSession {
  readonly sessionId: string;
  readonly interrupted: boolean;
  readonly choices: Partial<SessionChoices>;
}

/**
 * Opens a new session in the current folder, or the stored one that the options name, and gives it any directive and
 * model that they name.
 */
export async function openSession(client: GarrisonClient, options: SessionOptions): Promise<OpenedSession> {
  // This module is loaded late, since its schema slows the start of a chat that has no directive.
  const directive =
    options.directive === undefined
      ? undefined
      : (await import("../../../protocol/directive/file.ts")).readDirective(options.directive);
  const opened = await findSession(client, options);
  const { sessionId, choices } = opened;
  if (directive) await client.call("_garrison/directive/set", { sessionId, ...directive });
  if (options.provider === undefined && options.model === undefined) return opened;
  const offered = choices.configOptions?.find(({ id }) => id === "model");
  if (!offered) throw new UsageError("The running daemon cannot change models. Run `garrison restart`.");
  const configOptions = await client.setModel(sessionId, modelValue(offered, options));
  return { ...opened, choices: { ...choices, configOptions } };
}

export function openingOf({ routes }: SessionOptions): Methods["session/new"]["params"] {
  if (routes !== undefined && routes !== "local") throw new UsageError("--routes takes one value: local.");
  return { cwd: process.cwd(), mcpServers: [], _meta: { garrison: { routes } } };
}

/** A model that is named alone is the one that is listed under that name, or else one at the session's provider. */
function modelValue({ currentValue, options }: ConfigOption, { provider, model }: SessionOptions): string {
  if (provider !== undefined) return model === undefined ? provider : `${provider}/${model}`;
  const here = `${currentValue.split("/")[0]}/${model}`;
  const values = options.map(({ value }) => value);
  const listed = values.some((value) => value === model || value.slice(value.indexOf("/") + 1) === model);
  return listed && !values.includes(here) ? String(model) : here;
}

async function findSession(client: GarrisonClient, options: SessionOptions): Promise<OpenedSession> {
  const opening = openingOf(options);
  if (options.resume && options.abandon) throw new UsageError("Give --resume or --abandon, not both.");
  if (!(options.continue || options.session !== undefined || options.resume || options.abandon)) {
    const { sessionId, ...choices } = await client.call("session/new", opening);
    return { sessionId, interrupted: false, choices };
  }
  const sessionId =
    options.session === undefined
      ? (await client.call("session/list", { cwd: opening.cwd })).sessions.find(({ title }) => title !== null)
          ?.sessionId
      : await sessionIdFrom(client, options.session);
  if (sessionId === undefined)
    throw new UsageError("There is no earlier session in this folder. Run `garrison chat` to begin one.");
  const { _meta, ...choices } = await client.call("session/load", { sessionId, ...opening }).catch((error: unknown) => {
    if (error instanceof RpcError && error.code === CODE.unknownSession) throw noSuchSession(sessionId);
    if (error instanceof RpcError && error.code === CODE.turnRunning)
      throw new RpcError(error.code, "Another client is taking a turn in this session. Try again when it has ended.");
    throw error;
  });
  if (options.abandon) await client.call("_garrison/session/abandon", { sessionId });
  return { sessionId, interrupted: !options.abandon && _meta.garrison.interruptedTurn !== undefined, choices };
}
