import { createHmac } from "node:crypto";
import { repositoriesAbove } from "../../../protocol/policy/excluded-path.ts";
import { failureOf } from "../../store/database.ts";
import { MAX_WITHHELD_TEXTS, type WithheldText, type WithheldTextRows } from "../../store/withheld-texts.ts";
import type { Copy } from "./find.ts";
import type { ProjectIndex } from "./project.ts";

/** This maps the path of each excluded file to the start and the end of each of its copies in one text. */
type Places = Record<string, [start: number, end: number][]>;

/**
 * A conversation sends its texts again at every step, while the index knows only what is excluded now. This class
 * remembers what was withheld from each text, so that it stays withheld once its file has changed or gone.
 */
export class CopyMemory {
  readonly #rows: WithheldTextRows;
  readonly #key: Buffer;
  readonly #unsaved = new Map<string, WithheldText>();
  /** Most texts can be passed over by their length, without a digest. */
  #lengths: Set<number> | undefined;

  constructor(rows: WithheldTextRows, key: Buffer) {
    this.#rows = rows;
    this.#key = key;
  }

  /**
   * Returns the copies that were `found` in a text now, and those found before whose files' paths are still excluded.
   * It throws `StoreUnavailable`.
   */
  recall(project: ProjectIndex, text: string, found: readonly Copy[]): readonly Copy[] {
    this.#lengths ??= new Set(this.#rows.lengths());
    if (found.length === 0 && !this.#lengths.has(text.length)) return found;
    const digest = createHmac("sha256", this.#key).update(`${project.top}\0`).update(text).digest("base64");
    const known = this.#unsaved.get(digest) ?? this.#rows.find(digest);
    const places: Places = JSON.parse(known?.copies ?? "{}");
    const earlier = Object.entries(places).flatMap(([path, spans]) => {
      const rule = project.ruleFor(path, repositoriesAbove(path));
      return rule === undefined ? [] : spans.map(([start, end]) => ({ start, end, source: { path, rule } }));
    });
    const seen = new Set(earlier.map(({ start, end }) => `${start} ${end}`));
    const added = found.filter(({ start, end }) => !seen.has(`${start} ${end}`));
    for (const { start, end, source } of added) {
      places[source.path] ??= [];
      places[source.path]?.push([start, end]);
    }
    if (added.length > 0 && this.#unsaved.size < MAX_WITHHELD_TEXTS) {
      this.#unsaved.set(digest, { digest, length: text.length, copies: JSON.stringify(places) });
      this.#lengths.add(text.length);
    }
    return [...found, ...earlier];
  }

  /** Stores what was newly found. What the store cannot take now stays for the next time. */
  save(): void {
    if (this.#unsaved.size > 0 && !failureOf(() => this.#rows.add(this.#unsaved.values()))) this.#unsaved.clear();
  }
}
