import type { Postings, Term } from "./postings.ts";
import { P, type Prior } from "./prior.ts";
import { correct, splitInTwo } from "./spelling.ts";
import { type Word, wordOf, wordsOf } from "./words.ts";

export interface QueryTerm {
  /** Missing when no context has the word. */
  readonly term: Term | undefined;
  /** How well it tells the saved contexts apart. */
  readonly weight: number;
  /** How much it says, which depends far less on what is saved. */
  readonly information: number;
  /** Below 1 for a guessed spelling. */
  readonly certainty: number;
  readonly isSubject: boolean;
  readonly followers: Set<Term>;
}

export interface QueryName {
  readonly slots: readonly number[];
  /** From 0 to 1: how unlikely the name is to be said by chance. */
  readonly rarity: number;
}

export interface Query {
  readonly terms: readonly QueryTerm[];
  readonly names: readonly QueryName[];
}

interface ReadWord extends Word {
  readonly certainty: number;
}

const END_LENGTH = 2000;
const MOST_REPAIRS = 12;
const LONGEST_NAME = 10;
const MOST_NAME_HOLDERS = 8;

export function readQuery(text: string, index: Postings, prior: Prior): Query {
  // A long prompt tends to ask at one end, with pasted material between.
  const ends =
    text.length > 2 * END_LENGTH ? `${text.slice(0, END_LENGTH)} ${text.slice(-END_LENGTH)}` : text;
  const written = wordsOf(ends);
  const words = repair(written, index, prior);
  const terms = new Map<string, QueryTerm>();
  let previous: QueryTerm | undefined;
  for (const word of words) {
    const current = terms.get(word.stem) ?? weigh(word, index, prior);
    terms.set(word.stem, current);
    if (current.term !== undefined) previous?.followers.add(current.term);
    previous = current;
  }
  return { terms: [...terms.values()], names: namesIn(words, index, prior) };
}

function repair(words: readonly Word[], index: Postings, prior: Prior): ReadWord[] {
  const repaired: ReadWord[] = [];
  let repairs = 0;
  for (let at = 0; at < words.length; at++) {
    const word = words[at] as Word;
    const next = words[at + 1];
    const isKnown = index.terms.has(word.stem);
    if (next !== undefined && !(isKnown && index.terms.has(next.stem))) {
      const joined = word.text + next.text;
      if (index.spellings.has(joined) && prior.isSubject(wordOf(joined))) {
        repaired.push({ ...wordOf(joined), certainty: 1 });
        at++;
        continue;
      }
    }
    if (isKnown || prior.kindOf(word.stem) !== "rare") {
      repaired.push({ ...word, certainty: 1 });
    } else if (index.names.has(word.text)) {
      repaired.push(...partsOf(word, index).map((part) => ({ ...part, certainty: 1 })));
    } else {
      const guess = repairs++ < MOST_REPAIRS ? guessAt(word, index) : undefined;
      const certainty = guess === undefined ? 1 : P.typo!;
      repaired.push(...(guess ?? [word]).map((part) => ({ ...part, certainty })));
    }
  }
  return repaired;
}

function guessAt(word: Word, index: Postings): readonly Word[] | undefined {
  const corrected = correct(word.text, index);
  if (corrected === undefined) return splitInTwo(word.text, index);
  return index.terms.has(corrected.stem) ? [corrected] : partsOf(corrected, index);
}

/** The known words that a run-together name is made of. */
function partsOf(name: Word, index: Postings): readonly Word[] {
  const reached = new Map<number, Word[]>([[0, []]]);
  for (let from = 0; from < name.text.length; from++) {
    const before = reached.get(from);
    for (let to = from + 1; before !== undefined && to <= name.text.length; to++) {
      const text = name.text.slice(from, to);
      if (!reached.has(to) && index.spellings.has(text)) reached.set(to, [...before, wordOf(text)]);
    }
  }
  return reached.get(name.text.length) ?? [name];
}

function weigh(word: ReadWord, index: Postings, prior: Prior): QueryTerm {
  const term = index.terms.get(word.stem);
  const size = index.entries.size + P.shrink!;
  const holders = Math.max(term?.postings.length ?? 1, 1);
  const rarity = Math.log((size + 1) / holders) / Math.log(size + 1);
  const expected = prior.weightOf(word.stem);
  return {
    term,
    weight: expected * rarity ** P.idf!,
    information: expected ** P.cp! * rarity ** P.cidf!,
    certainty: word.certainty,
    isSubject: prior.isSubject(word),
    followers: new Set(),
  };
}

function namesIn(words: readonly ReadWord[], index: Postings, prior: Prior): QueryName[] {
  const names = new Map<string, QueryName>();
  const worth = words.map((word) => NAME_WORTH[prior.kindOf(word.stem)] * word.certainty);
  for (let from = 0; from < words.length; from++) {
    let key = "";
    let sum = 0;
    for (let to = from; to < Math.min(words.length, from + LONGEST_NAME); to++) {
      key += words[to]?.text;
      sum += worth[to] ?? 0;
      const slots = index.names.get(key);
      if (slots === undefined || slots.length > MOST_NAME_HOLDERS) continue;
      // A name is not rare if other contexts use even its rarest word.
      const users = words
        .slice(from, to + 1)
        .map((word) => index.terms.get(word.stem)?.postings.length ?? 1);
      const spread = Math.max(Math.min(...users) ** (1 / users.length ** 2), slots.length);
      names.set(key, { slots, rarity: Math.min(1, sum) / spread });
    }
  }
  return [...names.values()];
}

const NAME_WORTH = { fn: 0, req: 0.1, num: 0.2, every: 0.25, rare: 0.7 };
