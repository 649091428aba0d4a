import { Option } from "@commander-js/extra-typings";
import type { Entry } from "../../../protocol/trail/entries.ts";
import { type Filter, matches, parseFilter } from "../../../protocol/trail/verify/filter.ts";
import { FilterNames } from "../../../protocol/trail/verify/filter-names.ts";
import type { Period } from "../../../protocol/trail/verify/period.ts";
import { timeOf } from "../../../protocol/trail/wording/fields.ts";
import { repeatable } from "../command.ts";
import { tell } from "../output.ts";
import { parseRange, type RangeOptions } from "./time-range.ts";

/** `trail show` and `trail export` share these flags. */
export const SELECTION_FLAGS = {
  filter: new Option(
    "--filter <filter>",
    "only entries with these field=value pairs; repeat it for alternatives",
  ).argParser(repeatable),
  from: new Option("--from <time>", "only entries from this ISO time or age, such as 2027-01-05 or 2h"),
  to: new Option("--to <time>", "only entries up to this time"),
  since: new Option("--since <time>", "the same as --from"),
  until: new Option("--until <time>", "the same as --to"),
};

export interface SelectionOptions extends RangeOptions {
  readonly filter?: readonly string[];
}

/** A Selection picks the entries that are in the time range and match any one of the filters. */
export class Selection {
  readonly #filters: readonly Filter[];
  readonly #names: FilterNames;
  readonly #range: Period | undefined;
  #checked = false;

  constructor(options: SelectionOptions) {
    this.#filters = (options.filter ?? []).map(parseFilter);
    this.#names = new FilterNames(this.#filters);
    this.#range = parseRange(options, Date.now());
  }

  get selectsAll(): boolean {
    return this.#filters.length === 0 && this.#range === undefined;
  }

  /** This is true while a filter has a name that neither Garrison nor any entry so far knows. */
  get hasUnknownName(): boolean {
    return !this.#names.settled;
  }

  selects(entry: Entry): boolean {
    this.#names.see(entry);
    if (this.#range) {
      const time = timeOf(entry);
      if (time === undefined || time < this.#range.from || time > this.#range.to) return false;
    }
    return this.#filters.length === 0 || this.#filters.some((filter) => matches(filter, entry));
  }

  /** Throws if a filter has a typing error. Call it once `selects` has seen every entry. */
  checkNames(): void {
    if (!this.#checked) for (const warning of this.#names.check()) tell(`Warning: ${warning}`);
    this.#checked = true;
  }
}
