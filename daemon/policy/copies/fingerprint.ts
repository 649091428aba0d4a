import { createHmac } from "node:crypto";
import { eachLine, LineHasher, weightOf } from "./line-hash.ts";
import { importListsIn, isOrdinaryLine, isSettingsFile, withoutLicenceHeader } from "./ordinary.ts";
import { ValueHasher, type ValuePrint } from "./value-hash.ts";
import { secretValues } from "./values.ts";

/** A run of known lines is a copy once it has this many characters besides white space. */
export const RUN_WEIGHT = 120;
/** Less is needed from a file of settings, where each line stands for itself. */
const SETTINGS_RUN_WEIGHT = 40;
/** From a small file, this share of its text is enough, but never less than the minimum. */
const SMALL_FILE = { share: 0.6, minimum: 16 };
/** Text is hashed in pieces of about this length, with other work in between. */
const PIECE = 16_384;

/** Each line is stored as the two halves of its hash, the hash of its tail, and 1 unless it is an ordinary line. */
export const LINE_FIELDS = 4;

/** This is all that is kept of a file's text. */
export interface Fingerprint {
  /** This is the same for files with the same text, as a committed file and its newest version have. */
  readonly digest: string;
  readonly lines: Int32Array;
  readonly values: readonly ValuePrint[];
  /** A run that holds a line of this file is a copy from this weight on. */
  readonly runWeight: number;
}

export const NO_TEXT: Fingerprint = { digest: "", lines: new Int32Array(), values: [], runWeight: RUN_WEIGHT };

/** Returns the fingerprint of a file's text. If it is among those `taken`, by its digest, that one is shared. */
export async function fingerprint(
  path: string,
  whole: string,
  key: Buffer,
  pace: () => Promise<void>,
  taken?: ReadonlyMap<string, Fingerprint>,
): Promise<Fingerprint> {
  const inSettings = isSettingsFile(path);
  const digest = createHmac("sha256", key).update(String(inSettings)).update(whole).digest("base64");
  const same = taken?.get(digest);
  if (same) return same;
  const valueHasher = ValueHasher.of(key);
  const lines: number[] = [];
  const values: ValuePrint[] = [];
  let weight = 0;
  for (const text of piecesOf(withoutLicenceHeader(whole))) {
    const hasher = new LineHasher(text, key);
    const inImportList = importListsIn(text);
    eachLine(text, (start, end) => {
      hasher.open(start, end);
      while (hasher.readWord());
      if (!hasher.longEnough) return;
      const telling = !inImportList(start) && !isOrdinaryLine(text.slice(start, end), inSettings);
      lines.push(hasher.high, hasher.low, hasher.tail, Number(telling));
      if (telling) weight += weightOf(text, hasher.start, hasher.end);
    });
    for (const value of secretValues(text, inSettings)) values.push(valueHasher.print(value));
    await pace();
  }
  const forItsSize = Math.max(SMALL_FILE.minimum, weight * SMALL_FILE.share);
  const runWeight = Math.min(inSettings ? SETTINGS_RUN_WEIGHT : RUN_WEIGHT, forItsSize);
  return { digest, lines: Int32Array.from(lines), values, runWeight };
}

function* piecesOf(text: string): Generator<string> {
  for (let start = 0; start < text.length; ) {
    const end = text.indexOf("\n", start + PIECE) + 1 || text.length;
    yield text.slice(start, end);
    start = end;
  }
}
