import * as z from "zod";
import { count, plainText } from "../values.ts";

export const ROLES = ["admin", "auditor", "member"] as const;
export type Role = (typeof ROLES)[number];

export const ADMIN: readonly Role[] = ["admin"];
export const READERS: readonly Role[] = ["admin", "auditor"];
/** On these routes, a member gets only what is about their own installs. */
export const EVERYONE: readonly Role[] = ROLES;

/** A route is one operation of the hub's API. Its key in the table is its method and path. */
export interface Route {
  readonly summary: string;
  readonly roles: readonly Role[];
  readonly params?: z.ZodType;
  readonly query?: z.ZodType;
  readonly body?: z.ZodType;
  /** A route answers either with JSON of this schema, or with a file of this media type. */
  readonly reply: z.ZodType | string;
}

export const instant = z.string().describe("An ISO 8601 time in UTC");
export const day = z.iso.date();
export const word = plainText(300);
export const byId = z.object({ id: word });
export const done = z.object({ done: z.literal(true) });

export const MAX_PAGE = 500;
export const limit = z.coerce.number<number>().int().min(1).max(MAX_PAGE).default(50);
export const paging = { limit, offset: z.coerce.number<number>().int().min(0).max(1e9).default(0) };
export const order = z.enum(["asc", "desc"]).default("asc");
export const total = count.describe("How many rows match, on all pages");
