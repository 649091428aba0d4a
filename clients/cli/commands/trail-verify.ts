import { EXIT } from "../../../protocol/exit.ts";
import { findPlaces } from "../../../protocol/home.ts";
import { verifyTrail } from "../../../protocol/trail/verify.ts";
import { count, type Reporting, report } from "../output.ts";

export async function run(given: string | undefined, options: Reporting): Promise<number> {
  const file = given ?? findPlaces(process.env).trail;
  const result = await verifyTrail(file);
  report(options, { file, ...result }, () =>
    result.intact
      ? `The chain is intact: ${count(result.entries, "entry", "entries")}, ending in ${result.chainHead}.\n` +
        "Not checked: with no checkpoint, a cut tail or a history written again from the start would not show."
      : `The chain is broken at line ${result.line} of ${file}: ${result.reason}.`,
  );
  return result.intact ? EXIT.ok : EXIT.refused;
}
