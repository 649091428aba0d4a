import * as z from "zod";
import type { Granted } from "../policy/scopes/effective.ts";
import { method } from "./method.ts";
import type { CopyIndexStatus, PolicyIdentity, PolicyStatus } from "./status.ts";

export type InstallResult =
  | ({ readonly installed: true; readonly changed: boolean; readonly warnings: readonly string[] } & PolicyIdentity)
  /** `invalid` means that the file is no policy, and `rejected` that this install may not take it. */
  | { readonly installed: false; readonly problem: "invalid" | "rejected"; readonly reason: string };

export type RefreshResult =
  | ({ readonly outcome: "installed" | "unchanged"; readonly warnings: readonly string[] } & PolicyIdentity)
  | { readonly outcome: "rejected" | "unreachable" | "unconfigured"; readonly reason: string };

export interface ReleaseResult extends PolicyStatus {
  /** This is absent if the install was bound to no bundle. */
  readonly released?: PolicyIdentity | undefined;
  /** This says why the install is still bound. */
  readonly reason?: string | undefined;
}

export interface ShownInstall {
  readonly id: string;
  readonly time: string;
  /** This is the team of its seat or its grant. */
  readonly team?: string | undefined;
  readonly granted?: Granted | undefined;
}

export interface ShowResult extends PolicyStatus {
  /** This gives the install's id, and the time by which it judges an expiry. */
  readonly install?: ShownInstall | undefined;
  readonly text?: string | undefined;
  /** This says why no policy is in force. */
  readonly reason?: string | undefined;
}

/** `content` is the file's bytes in base64, since the checksum is of those bytes. */
export const installPolicy = method(
  "_garrison/policy/install",
  z.object({ fileName: z.string().max(4096), content: z.string() }),
).returns<InstallResult>();

export const showPolicy = method("_garrison/policy/show", z.object({})).returns<ShowResult>();

export interface CopiesResult {
  /** This is absent if the policy excludes nothing, or allows copies. */
  readonly index?: CopyIndexStatus | undefined;
  /** These permitted files hold text of the excluded file `source`. Paths are relative to the project. */
  readonly copies: readonly { readonly path: string; readonly source: string }[];
  /** This is false if the search stopped at its limit. */
  readonly complete: boolean;
}

export const listCopies = method(
  "_garrison/policy/copies",
  z.object({ sessionId: z.string() }),
).returns<CopiesResult>();

export const refreshPolicy = method("_garrison/policy/refresh", z.object({})).returns<RefreshResult>();

export const releasePolicy = method("_garrison/policy/release", z.object({})).returns<ReleaseResult>();
