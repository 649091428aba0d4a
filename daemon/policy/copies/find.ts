import { basename } from "node:path";
import { RUN_WEIGHT } from "./fingerprint.ts";
import { eachLine, LineHasher, weightOf } from "./line-hash.ts";
import type { HashTable, Origin, Source } from "./table.ts";
import { ValueHasher } from "./value-hash.ts";
import { DISTINCT_LENGTH } from "./values.ts";

/** A run goes on past this many unknown lines, such as the header of a diff's hunk. */
const MAX_GAP = 3;
/** A line of this length is recognised behind any words. A shorter one must follow what a tool would put there. */
const LONG_LINE = 24;
/** A line of this weight counts wherever it stands, as in the output of a search. */
const UNORDERED_LINE = 32;
/** A list of imports counts for this share of its weight, so that only a long one is a copy. */
const ORDINARY_SHARE = 0.6;

/** The line after a run may go on with other words. It is tried with this many different ends. */
const MAX_ENDS = 60;
/** A search prints the name of a file first, or after a revision. */
const MAX_FIELDS = 2;
/** This follows a file's name in a traceback of Python's or an error of Node's, on the line above the code. */
const LINE_NUMBER = /^(?:\\{0,3}", line \d|:\d{1,7}\s*$)/;
/** A row of marks, as round a heading, has no letters to be known by. It goes with a copy that is this near. */
const ROW = { marks: /[-=*#~_]{20,200}/g, reach: 120 };

export interface Copy {
  readonly start: number;
  readonly end: number;
  readonly source: Origin;
}

interface KnownLine {
  readonly start: number;
  readonly end: number;
  readonly entry: number;
  readonly hash: number;
}

/** Returns the lines and values of excluded files in `text`. They may overlap. It takes time linear in the text. */
export function findCopies(text: string, table: HashTable, key: Buffer): Copy[] {
  const hasher = new LineHasher(text, key);
  const copies: Copy[] = [];
  const labelled: Copy[] = [];
  let run: KnownLine[] = [];
  let gap = 0;
  let [previousStart, previousEnd] = [0, 0];
  const endRun = (): void => {
    for (const copy of copiesIn(run, text, table)) copies.push(copy);
    run = [];
    gap = 0;
  };
  eachLine(text, (start, end) => {
    const [aboveStart, aboveEnd] = [previousStart, previousEnd];
    previousStart = start;
    previousEnd = end;
    let line = lastOfString(text, start, end, hasher, table);
    hasher.open(start, end);
    line ??= knownLine(hasher, table);
    if (!line && !hasher.longEnough) return;
    const last = run.at(-1);
    if (!line && last && gap === 0 && last.end - last.start >= LONG_LINE && end - start > LONG_LINE)
      line = knownOpening(text, start, end, hasher, table);
    if (line && last && gap > 0 && !table.follows(last.hash, line.hash) && line.end - line.start < LONG_LINE) gap++;
    else gap = line ? 0 : gap + 1;
    if (line) run.push(line);
    const source = line && table.isTelling(line.entry) ? table.sourceOf(line.entry) : undefined;
    if (line && source) {
      const { path } = source;
      if (namesFile(text.slice(start, line.start), path) || headsFrame(text.slice(aboveStart, aboveEnd), path))
        labelled.push({ start: line.start, end: line.end, source });
    }
    if (gap > MAX_GAP && run.length > 0) endRun();
  });
  endRun();
  return findValues(text, table, ValueHasher.of(key)).concat(copies, labelled, rowsBeside(copies, text));
}

/** Says whether a prefix names this file, as that of `git grep` does. Behind it, one line is enough for a copy. */
function namesFile(prefix: string, path: string): boolean {
  if (!prefix.includes(":")) return false;
  return prefix.split(":", MAX_FIELDS).some((field) => path.endsWith(`/${field.replace(/^\.?\//, "")}`));
}

/** Says whether a line opens a traceback's frame in this file. The folder may be another machine's, so it is ignored. */
function headsFrame(line: string, path: string): boolean {
  const name = basename(path);
  const at = line.lastIndexOf(name);
  return at >= 0 && !/[\w.-]/.test(line.charAt(at - 1)) && LINE_NUMBER.test(line.slice(at + name.length));
}

/** Returns the rows of marks that stand near these lines, which are in order. */
function rowsBeside(lines: readonly Copy[], text: string): Copy[] {
  if (lines.length === 0) return [];
  let next = 0;
  return [...text.matchAll(ROW.marks)].flatMap(({ 0: row, index: start }) => {
    while ((lines[next]?.end ?? start) + ROW.reach < start) next++;
    const [near, end] = [lines[next], start + row.length];
    return near && near.start - ROW.reach <= end ? { start, end, source: near.source } : [];
  });
}

/** Returns the longest end of the hasher's line that is a known line. */
function knownLine(hasher: LineHasher, table: HashTable): KnownLine | undefined {
  let found: KnownLine | undefined;
  let tailChecked = false;
  while (hasher.readWord()) {
    const { start, end, high, low, tail } = hasher;
    if (tail !== 0 && !tailChecked && !table.mayEndIn(tail)) break;
    tailChecked = tail !== 0;
    if (!hasher.longEnough || (end - start < LONG_LINE && !hasher.followsToolPrefix())) continue;
    const entry = tailChecked || table.mayEndIn(high) ? table.entry(high, low) : 0;
    if (entry !== 0) found = { start, end, entry, hash: low };
  }
  return found;
}

/** Finds a known line that ends a JSON string, and so has the rest of the JSON after it. */
function lastOfString(
  text: string,
  start: number,
  end: number,
  hasher: LineHasher,
  table: HashTable,
): KnownLine | undefined {
  if (start === 0 || text[start - 1] !== "n") return undefined;
  const quote = text.slice(start, end).search(/(?<!\\)"[,}\]]/);
  if (quote < 0) return undefined;
  hasher.open(start, start + quote);
  const line = knownLine(hasher, table);
  return line && line.end - line.start >= LONG_LINE / 2 ? line : undefined;
}

/** Finds a known line that other words follow, such as a question after a paste. */
function knownOpening(
  text: string,
  start: number,
  end: number,
  hasher: LineHasher,
  table: HashTable,
): KnownLine | undefined {
  const wordEnds = [...text.slice(start, Math.min(end, start + 10 * MAX_ENDS)).matchAll(/[\s"]+/g)].slice(0, MAX_ENDS);
  for (const { index } of wordEnds.reverse()) {
    if (index < LONG_LINE) break;
    hasher.open(start, start + index);
    const line = knownLine(hasher, table);
    if (line && line.end - line.start >= LONG_LINE) return line;
  }
  return undefined;
}

/** Returns the lines of a run, if together they are enough for a copy. A line that repeats counts once. */
function copiesIn(run: readonly KnownLine[], text: string, table: HashTable): Copy[] {
  if (run.reduce((sum, { start, end }) => sum + end - start, 0) < table.leastRunWeight) return [];
  const counted = new Set<number>();
  let [weight, needed, heaviest] = [0, RUN_WEIGHT, 0];
  let main: Source | undefined;
  for (const [index, { start, end, entry, hash }] of run.entries()) {
    const source = table.sourceOf(entry);
    if (!source || counted.has(hash)) continue;
    const [before, after, own] = [run[index - 1], run[index + 1], weightOf(text, start, end)];
    const inOrder = (before && table.follows(before.hash, hash)) || (after && table.follows(hash, after.hash));
    const { runWeight } = source.print;
    if (table.isTelling(entry)) {
      // Short lines that any code has would add up, so they count only in the order that their file has.
      if (!inOrder && own < UNORDERED_LINE && runWeight === RUN_WEIGHT) continue;
      weight += own;
      needed = Math.min(needed, runWeight);
    } else if (inOrder && runWeight === RUN_WEIGHT) weight += own * ORDINARY_SHARE;
    counted.add(hash);
    if (own > heaviest) [heaviest, main] = [own, source];
  }
  if (weight < needed || !main) return [];
  const named = main;
  // A short line may be in many files, so it is put down to the file of the run's longest.
  return run.flatMap(({ start, end, entry }) => {
    const source = table.sourceOf(entry);
    const own = table.isTelling(entry) && end - start >= LONG_LINE;
    return source ? { start, end, source: own ? source : named } : [];
  });
}

function findValues(text: string, table: HashTable, hasher: ValueHasher): Copy[] {
  const copies: Copy[] = [];
  if (table.values.size === 0) return copies;
  for (const { start, opening } of hasher.openingsIn(text, table.blocks)) {
    if (start < (copies.at(-1)?.end ?? 0)) continue;
    for (const length of table.lengths.get(opening) ?? []) {
      const source = table.values.get(hasher.whole(text.slice(start, start + length)));
      if (!source || (length < DISTINCT_LENGTH && /[a-z\d]/i.test(text.charAt(start + length)))) continue;
      copies.push({ start, end: start + length, source });
      break;
    }
  }
  return copies;
}
