import { type Entry, type Postings, STRENGTHS, type Term } from "./postings.ts";
import { P } from "./prior.ts";
import type { Query, QueryTerm } from "./query.ts";

export interface Candidate {
  readonly entry: Entry;
  /** Orders the candidates of one query. */
  readonly score: number;
  /** How much of the query the context explains: comparable between queries and collections. */
  readonly fit: number;
  /** Whether it shares more with the query than grammar and stock requests. */
  readonly sharesSubject: boolean;
}

const SHORTLIST = 20;
const MOST_TERMS = 48;
const SENTENCE_INFORMATION = 5;

/** Shortlists through the postings, then reads the shortlisted contexts line by line. */
export function rank(query: Query, index: Postings, limit: number): Candidate[] {
  const known = new Map<Term, QueryTerm>();
  for (const each of query.terms) if (each.term !== undefined) known.set(each.term, each);
  return shortlist(query, index, Math.max(limit, SHORTLIST))
    .map((entry) => examine(entry, query, known))
    .sort((one, other) => other.score - one.score || (one.entry.id < other.entry.id ? -1 : 1));
}

function saturate(strength: number, half: number): number {
  return strength / (strength + half);
}

function shortlist(query: Query, index: Postings, count: number): Entry[] {
  const scores = new Float64Array(index.slots.length);
  const strongest = query.terms
    .filter((each) => each.term !== undefined)
    .sort((one, other) => other.weight - one.weight)
    .slice(0, MOST_TERMS);
  for (const { term, weight, certainty } of strongest) {
    for (const posting of term?.postings ?? []) {
      const slot = Math.floor(posting / STRENGTHS);
      const gain = weight * certainty * saturate(posting % STRENGTHS, P.k!);
      scores[slot] = (scores[slot] ?? 0) + gain;
    }
  }
  for (const { slots, rarity } of query.names) {
    for (const slot of slots) scores[slot] = (scores[slot] ?? 0) + rarity;
  }
  const best: { entry: Entry; score: number }[] = [];
  let floor = Number.MIN_VALUE;
  for (let slot = 0; slot < scores.length; slot++) {
    const score = scores[slot] ?? 0;
    const entry = index.slots[slot];
    if (score < floor || entry === undefined) continue;
    const at = best.findLastIndex(
      (held) => held.score > score || (held.score === score && held.entry.id < entry.id),
    );
    best.splice(at + 1, 0, { entry, score });
    if (best.length > count) best.pop();
    if (best.length === count) floor = best.at(-1)?.score ?? floor;
  }
  return best.map((held) => held.entry);
}

function examine(entry: Entry, query: Query, known: ReadonlyMap<Term, QueryTerm>): Candidate {
  const strengths = new Map<QueryTerm, number>();
  const paired = new Map<QueryTerm, number>();
  let totalWeight = 0;
  let totalInformation = 0;
  for (const each of query.terms) {
    totalWeight += each.weight;
    totalInformation += each.information;
  }
  let closest = 0;
  let length = 0;
  entry.lines.forEach((line, number) => {
    let shared = 0;
    let own = 0;
    const strength = number === 0 ? P.name! : number < entry.questionsFrom ? 2 : 1;
    line.forEach((term, at) => {
      own += term.prior ** P.cp!;
      const match = known.get(term);
      if (match === undefined || line.indexOf(term) < at) return;
      shared += match.information * match.certainty;
      strengths.set(match, (strengths.get(match) ?? 0) + strength);
      const next = line[at + 1];
      if (next !== undefined && match.followers.has(next)) {
        paired.set(match, ((known.get(next)?.weight ?? 0) + match.weight) / 2);
      }
    });
    length += own;
    if (shared > 0) closest = Math.max(closest, shared / Math.sqrt(own * totalInformation));
  });
  let weight = 0;
  let explained = 0;
  let pairs = 0;
  let sharesSubject = false;
  const half = P.k! * (length / 40) ** P.b!;
  for (const [match, strength] of strengths) {
    weight += match.weight * match.certainty * saturate(strength, half);
    explained += match.information * match.certainty * saturate(strength, P.ck!);
    pairs += paired.get(match) ?? 0;
    sharesSubject ||= match.isSubject;
  }
  let named = 0;
  for (const { slots, rarity } of query.names) {
    if (slots.includes(entry.slot)) named = Math.max(named, rarity);
  }
  return {
    entry,
    score: (weight + P.pair! * pairs + P.nb! * named) / totalWeight + P.line! * closest,
    fit:
      (explained + P.cpair! * pairs) / (totalInformation + P.slack!) + P.cl! * closest + 0.3 * named,
    sharesSubject,
  };
}
