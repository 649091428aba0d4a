import {
  CHINESE_REQUEST_WORDS,
  EVERYDAY_WORDS,
  FUNCTION_CHARACTERS,
  FUNCTION_WORDS,
  REQUEST_WORDS,
} from "./common-words.ts";
import { type Word, wordsOf } from "./words.ts";

export const P: Record<string, number> = {fn:0.3,req:0.55,every:0.7,num:0.4,idf:1,k:1,b:0.4,name:2,pair:0.2,line:0.3,typo:0.7,shrink:5,ck:0.7,cp:1.5,slack:0.3,mw:0.6,cl:0.3,cpair:0.2,att:0.72,ask:0.35,nb:0.5,mcap:0.5,cidf:0.5};

/** How much a word says, from 0 to 1, whatever contexts are saved. */
export class Prior {
  readonly #kinds = new Map<string, "fn" | "req" | "every">();

  constructor() {
    for (const word of wordsOf(EVERYDAY_WORDS)) this.#kinds.set(word.stem, "every");
    for (const word of wordsOf(`${REQUEST_WORDS} ${CHINESE_REQUEST_WORDS}`)) {
      this.#kinds.set(word.stem, "req");
    }
    for (const word of wordsOf(FUNCTION_WORDS)) this.#kinds.set(word.stem, "fn");
  }

  kindOf(stem: string): "fn" | "req" | "every" | "num" | "rare" {
    const listed = this.#kinds.get(stem);
    if (listed !== undefined) return listed;
    if (stem.length > 2) return "rare";
    if (/^(?:\d+|[a-z])$/.test(stem)) return "num";
    return [...stem].some((character) => FUNCTION_CHARACTERS.includes(character)) ? "fn" : "rare";
  }

  weightOf(stem: string): number {
    return P[this.kindOf(stem)] ?? 1;
  }

  /** Whether the word can say what a request is about. */
  isSubject(word: Word): boolean {
    const kind = this.kindOf(word.stem);
    return kind === "rare" || kind === "every";
  }
}
