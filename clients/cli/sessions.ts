import type { SessionInfo } from "../../protocol/methods/session.ts";
import { oneLine } from "../../protocol/trail/wording/fields.ts";
import { UsageError } from "../../system/exit.ts";
import type { GarrisonClient } from "../sdk/client.ts";

const WHOLE_ID = 36;
const MAX_LISTED = 10;

export async function everySession(client: GarrisonClient): Promise<SessionInfo[]> {
  const pages = [await client.call("session/list", {})];
  for (let cursor = pages[0]?.nextCursor; cursor; cursor = pages.at(-1)?.nextCursor)
    pages.push(await client.call("session/list", { cursor }));
  return pages.flatMap(({ sessions }) => sessions);
}

/** Returns the id of the one stored session whose id begins with `start`. */
export async function sessionIdFrom(client: GarrisonClient, start: string): Promise<string> {
  if (start.length >= WHOLE_ID) return start;
  const all = start === "" ? [] : await everySession(client);
  const matches = all.filter(({ sessionId }) => sessionId.startsWith(start.toLowerCase()));
  const [first, second] = matches;
  if (!first) throw noSuchSession(start);
  if (!second) return first.sessionId;
  const listed = matches.slice(0, MAX_LISTED).map(({ sessionId, title }) => `\n  ${sessionId}  ${oneLine(title, 60)}`);
  throw new UsageError(
    `${matches.length} sessions have an id that begins with ${start}. Give more of it.${listed.join("")}`,
  );
}

export function noSuchSession(id: string): UsageError {
  return new UsageError(`No session has the id ${id}. \`garrison session list\` gives the ids.`);
}
