import { addressOf, type UrlParts } from "../../protocol/hub/api/address.ts";
import type { JsonRoute, ReplyOf, RequestTo, RouteName } from "../../protocol/hub/api/index.ts";
import { signal } from "./signal.ts";

const TIMEOUT_MS = 60_000;

/** This becomes true when the hub says that there is no session. */
export const signedOut = signal(false);

/** Its message is for the person, and names the cause and the fix. */
export class ApiError extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

export function pathOf<Name extends RouteName>(name: Name, request: RequestTo<Name>): string {
  return addressOf(name, request as UrlParts).path;
}

export function call<Name extends JsonRoute>(
  name: Name,
  request: RequestTo<Name>,
  stop?: AbortSignal,
): Promise<ReplyOf<Name>> {
  const { method, path } = addressOf(name, request as UrlParts);
  const content = "body" in request && {
    body: JSON.stringify(request.body),
    headers: { "content-type": "application/json" },
  };
  return send(path, { method, ...content }, stop);
}

/** Says whether the hub has an identity provider. Anyone may ask. */
export async function offersSignIn(): Promise<boolean> {
  return (await send<{ signIn: boolean }>("/install/about", {})).signIn;
}

async function send<Reply>(path: string, init: RequestInit, stop?: AbortSignal): Promise<Reply> {
  const signals = [AbortSignal.timeout(TIMEOUT_MS), ...(stop ? [stop] : [])];
  const response = await fetch(path, { ...init, signal: AbortSignal.any(signals) }).catch(() => {
    throw new ApiError(0, "The hub did not answer. Check your connection, and that the hub is running.");
  });
  const reply = await response.json().catch(() => undefined);
  if (response.ok && reply !== undefined) return reply;
  if (response.status === 401) signedOut.set(true);
  const fallback = `The answer, with status ${response.status}, did not come from the hub. It may be restarting.`;
  throw new ApiError(response.status, reply?.error?.message ?? fallback);
}
