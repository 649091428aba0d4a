import type * as z from "zod";
import { ACCESS_ROUTES } from "./access.ts";
import { INSTALL_ROUTES } from "./installs.ts";
import { POLICY_ROUTES } from "./policies.ts";
import { REPORT_ROUTES } from "./reports.ts";

/** This table is the hub's whole API. Its server, its OpenAPI description and its clients all derive from it. */
export const API = { ...ACCESS_ROUTES, ...INSTALL_ROUTES, ...POLICY_ROUTES, ...REPORT_ROUTES } as const;

export type RouteName = keyof typeof API;

type Part = "params" | "query" | "body";
type SchemasOf<Name extends RouteName> = Pick<(typeof API)[Name], Part & keyof (typeof API)[Name]>;

/** This is what a client sends. */
export type RequestTo<Name extends RouteName> = { [Key in keyof SchemasOf<Name>]: z.input<SchemasOf<Name>[Key]> };

/** This is what a handler gets. */
export type InputOf<Name extends RouteName> = { [Key in keyof SchemasOf<Name>]: z.output<SchemasOf<Name>[Key]> };

export type JsonRoute = { [Name in RouteName]: (typeof API)[Name]["reply"] extends string ? never : Name }[RouteName];

export type ReplyOf<Name extends RouteName> = z.output<(typeof API)[Name]["reply"]>;
