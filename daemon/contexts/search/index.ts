import { Postings, type SearchableContext } from "./postings.ts";
import { P, Prior } from "./prior.ts";
import { readQuery } from "./query.ts";
import { type Candidate, rank } from "./ranking.ts";

export type { SearchableContext };

export interface SearchResult {
  verdict: "attach" | "ask" | "none";
  /** Best first, whatever the verdict. Scores compare only within one result. */
  matches: { id: string; name: string; score: number }[];
}

/** One project's saved contexts, searched in memory. */
export class ContextIndex {
  readonly #prior = new Prior();
  readonly #postings = new Postings(this.#prior);

  get size(): number {
    return this.#postings.entries.size;
  }

  /** Adds the context, or replaces the one with its id. */
  put(context: SearchableContext): void {
    this.#postings.put(context);
  }

  remove(id: string): void {
    this.#postings.remove(id);
  }

  search(query: string, limit: number): SearchResult {
    const ranked = rank(readQuery(query, this.#postings, this.#prior), this.#postings, limit);
    P.conf = confidenceOf(ranked);
    return {
      verdict: P.conf >= P.att! ? "attach" : P.conf >= P.ask! ? "ask" : "none",
      matches: ranked
        .slice(0, Math.max(limit, 0))
        .map(({ entry, score }) => ({ id: entry.id, name: entry.name, score })),
    };
  }
}

function confidenceOf([first, second]: readonly Candidate[]): number {
  if (first === undefined || !first.sharesSubject) return 0;
  const margin = 1 - Math.max(second?.score ?? 0, P.floor ?? 0) / first.score;
  return first.fit + P.mw! * Math.min(margin, P.mcap!);
}
