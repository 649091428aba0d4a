import type { Change } from "../change.ts";
import type { Flag, InstallRow } from "../store/tables.ts";

export interface FlagDetail {
  readonly reason: string;
  readonly proof: readonly string[];
  readonly at: number;
}

/** Marks an install, which the caller then stores. The first proof is kept, unless a fork outranks a rollback. */
export function raiseFlag(
  { now, record }: Change,
  install: InstallRow,
  { flag, reason, proof }: Omit<FlagDetail, "at"> & { readonly flag: Flag },
): void {
  if (install.flag === flag || install.flag === "forked") return;
  install.flag = flag;
  install.flag_detail = JSON.stringify({ reason, proof, at: now } satisfies FlagDetail);
  record({ kind: "hub_install", action: flag, install: install.id, reason });
}
