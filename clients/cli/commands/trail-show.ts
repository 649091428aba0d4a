import { EXIT, Unusable } from "../../../protocol/exit.ts";
import { findPlaces } from "../../../protocol/home.ts";
import { printable, type Reporting, tell } from "../output.ts";
import { canReadTwice, type Reading, readTrail } from "../trail/follow.ts";
import { Outlet } from "../trail/outlet.ts";
import { entryRow, headingRow } from "../trail/rows.ts";
import { Selection, type SelectionOptions } from "../trail/selection.ts";
import { describeBreak } from "../trail/verdict.ts";

interface Options extends Reporting, SelectionOptions {
  readonly last?: string;
  readonly follow?: boolean;
}

export async function run(given: string | undefined, options: Options): Promise<number> {
  const file = given ?? findPlaces(process.env).trail;
  const selection = new Selection(options);
  if (options.last !== undefined && !/^\d{1,9}$/.test(options.last)) {
    throw new Unusable(`--last takes a whole number, not "${options.last}".`);
  }
  // Only the whole trail can tell a typing error, which should be said before any row.
  if (selection.inDoubt && canReadTwice(file)) {
    const fault = await readTrail(file, { onLine: (line) => selection.inDoubt && selection.takes(JSON.parse(line)) });
    if (!fault) selection.checkNames();
  }

  const outlet = new Outlet();
  const listing = new Listing(outlet, selection, options);
  const stopWatching = options.follow ? outlet.watch() : undefined;
  try {
    const fault = await readTrail(file, listing);
    if (fault) tell(`garrison: ${describeBreak(file, fault)} Nothing from there on is shown.`);
    else if (listing.shown === 0 && !selection.takesAll && !options.json) tell("No entry matches.");
    return fault ? EXIT.refused : EXIT.ok;
  } catch (error) {
    if (outlet.left.aborted) return EXIT.ok;
    throw error;
  } finally {
    stopWatching?.();
  }
}

class Listing implements Reading {
  readonly follow: boolean | undefined;
  readonly signal: AbortSignal;
  shown = 0;
  readonly #outlet: Outlet;
  readonly #selection: Selection;
  readonly #json: boolean | undefined;
  /** Set until the first pause, while `--last` holds lines back. */
  #last: number | undefined;
  #held: (readonly [line: string, seq: number])[] = [];

  constructor(outlet: Outlet, selection: Selection, { follow, json, last }: Options) {
    this.follow = follow;
    this.signal = outlet.left;
    this.#outlet = outlet;
    this.#selection = selection;
    this.#json = json;
    this.#last = last === undefined ? undefined : Number(last);
  }

  readonly onLine = (line: string, seq: number): void => {
    if (!this.#selection.takesAll && !this.#selection.takes(JSON.parse(line))) return;
    if (this.#last === undefined) this.#print(line, seq);
    else if (this.#held.push([line, seq]) > 2 * this.#last) this.#held.splice(0, this.#held.length - this.#last);
  };

  readonly onProgress = (): void => this.#outlet.sink.flush();

  readonly onPause = (intact: boolean): void => {
    if (intact) this.#selection.checkNames();
    const surplus = Math.max(0, this.#held.length - (this.#last ?? 0));
    for (const [line, seq] of this.#held.slice(surplus)) this.#print(line, seq);
    this.#held = [];
    this.#last = undefined;
    this.#outlet.sink.flush();
  };

  readonly onReplaced = (): void => {
    this.#outlet.sink.flush();
    tell("garrison: The file now holds another history, which follows from its first entry.");
  };

  #print(line: string, seq: number): void {
    const { sink } = this.#outlet;
    const columns = process.stdout.isTTY ? process.stdout.columns || undefined : undefined;
    if (this.shown++ === 0 && !this.#json) sink.write(`${headingRow(columns)}\n`);
    // In valid JSON a bare CR is white space, where its escape would be an error.
    sink.write(`${this.#json ? printable(line.replaceAll("\r", " ")) : entryRow(JSON.parse(line), seq, columns)}\n`);
  }
}
