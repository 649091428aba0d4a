import { checkpointPath } from "../../../protocol/trail/checkpoint.ts";
import type { Entry } from "../../../protocol/trail/entries.ts";
import type { VerifierKey } from "../../../protocol/trail/key.ts";
import { verifyTrail } from "../../../protocol/trail/verify/verify.ts";
import { oneLine } from "../../../protocol/trail/wording/fields.ts";
import { originOf } from "../../../protocol/trail/wording/summary.ts";
import { EXIT } from "../../../system/exit.ts";
import { CommandError } from "../failure.ts";
import { printable } from "../output.ts";
import { CSV_HEADING, csvRecord } from "./csv.ts";
import { checkDestination } from "./destination.ts";
import { ocsfEvent } from "./ocsf.ts";
import { PendingExport } from "./pending-export.ts";
import type { Selection } from "./selection.ts";
import { describeFailure } from "./verification-text.ts";

export interface Conversion {
  readonly format: "ocsf" | "csv";
  /** Without a path, the output goes to stdout. */
  readonly out: string | undefined;
  readonly key: VerifierKey | undefined;
  readonly selection: Selection;
}

export interface Converted {
  readonly entries: number;
  /** This counts the entries of the whole trail that no checkpoint covers. */
  readonly unsigned: number;
}

/** Writes the selected entries in another format, or nothing if the trail does not verify. */
export async function convert(file: string, { format, out, key, selection }: Conversion): Promise<Converted> {
  if (out !== undefined) checkDestination(out, [file, checkpointPath(file)]);
  const pending = new PendingExport(out);
  try {
    let origin = "";
    let entries = 0;
    if (format === "csv") pending.writer.write(CSV_HEADING);
    const onLine = (bytes: Buffer, seq: number): void => {
      const line = bytes.toString();
      const entry: Entry = JSON.parse(line);
      if (seq === 1) origin = oneLine(originOf(entry), 200) || "unknown";
      if (!selection.selects(entry)) return;
      entries++;
      pending.writer.write(
        format === "csv" ? csvRecord(entry) : `${printable(JSON.stringify(ocsfEvent(entry, line, seq, origin)))}\n`,
      );
    };
    const result = await verifyTrail(file, { key, onLine });
    if (!result.intact || result.exitCode !== EXIT.ok) {
      throw new CommandError(`${describeFailure(file, result)} Nothing was exported.`, result.exitCode);
    }
    selection.checkNames();
    pending.publish();
    return { entries, unsigned: result.entries - (result.checkpoint?.size ?? 0) };
  } finally {
    pending.close();
  }
}
