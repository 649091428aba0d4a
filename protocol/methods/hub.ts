import * as z from "zod";
import { hubUrl } from "../hub/url.ts";
import { plainText } from "../hub/values.ts";
import { method } from "./method.ts";
import type { HubStatus } from "./status.ts";

/** The hub or the policy said no, or else the hub gave no usable answer. */
export interface HubFailure {
  readonly outcome: "refused" | "unreachable";
  readonly reason: string;
}

export interface HubAbout {
  readonly outcome: "answered";
  readonly url: string;
  /** These are the root keys that the hub claims, each as its 32 bytes in base64. */
  readonly roots: readonly string[];
  readonly policyName: string | null;
  readonly signIn: boolean;
}

export type EnrolStep =
  | { readonly outcome: "enrolled" }
  | { readonly outcome: "waiting"; readonly code: string; readonly link: string; readonly expiresInSecs: number };

export type SyncResult = { readonly outcome: "granted"; readonly hub: HubStatus } | HubFailure;

export type ExceptionResult = { readonly outcome: "asked"; readonly id: string } | HubFailure;

/** Nothing in the result is to be believed. */
export const aboutHub = method("_garrison/hub/about", z.object({ url: hubUrl })).returns<HubAbout | HubFailure>();

/** Without a token this gives a code, and is repeated with that code until a person has signed in. */
export const enrolAtHub = method(
  "_garrison/hub/enrol",
  z.object({ url: hubUrl, token: z.string().max(200).optional(), code: plainText(20).optional() }),
).returns<EnrolStep | HubFailure>();

/** `url` is needed only while the policy in force names no hub. */
export const syncWithHub = method("_garrison/hub/sync", z.object({ url: hubUrl.optional() })).returns<SyncResult>();

const reason = plainText(1000).trim().min(1);

export const requestException = method(
  "_garrison/exception/request",
  z.union([
    z.strictObject({ reason, rule: plainText(200), secs: z.number().int().min(1) }),
    z.strictObject({ reason, usd: z.number().min(0.000001).max(1e9) }),
  ]),
).returns<ExceptionResult>();
