import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { ReplyOf } from "../../protocol/hub/api/index.ts";

export type Me = ReplyOf<"GET /api/me">;

export const Session = createContext({} as Me);

/** The hub enforces each role. The console only leaves out what the role could not do. */
export function useMe(): Me & { readonly isAdmin: boolean; readonly isMember: boolean } {
  const me = useContext(Session);
  return { ...me, isAdmin: me.role === "admin", isMember: me.role === "member" };
}
