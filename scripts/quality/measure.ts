import { cleanCompletion } from "../../daemon/completion/clean/index.ts";
import { builtinModel } from "../../daemon/models/builtin/index.ts";
import { BUILTIN_WINDOW, cursorWindow } from "../../system/cursor-window.ts";
import type { Cut, Form } from "./cuts.ts";

export interface OfferFigures {
  /** This is the share of cuts with a suggestion. The other figures are over those suggestions. */
  readonly offered: number;
  readonly firstTokenRight: number;
  /** This is the share in which the truth begins with the whole suggestion. */
  readonly whollyRight: number;
  readonly meanLength: number;
}

export function cleaned(cut: Cut, form: Form): string {
  return cleanCompletion(cut.answers[form], { ...cursorWindow(cut.prefix, cut.suffix), languageId: cut.languageId });
}

/** Returns the share of cuts whose answer in this form is cleaned to exactly the truth. */
export function exactShare(cuts: readonly Cut[], form: Form): number {
  return cuts.filter((cut) => cleaned(cut, form) === cut.truth).length / cuts.length;
}

async function builtinSuggestion(cut: Cut): Promise<string> {
  const at = { ...cursorWindow(cut.prefix, cut.suffix, BUILTIN_WINDOW), languageId: cut.languageId };
  const answer = await builtinModel().fillIn(at).send(new AbortController().signal);
  return cleanCompletion(answer.text, at);
}

export async function offerFigures(
  cuts: readonly Cut[],
  complete: (cut: Cut) => Promise<string> = builtinSuggestion,
): Promise<OfferFigures> {
  const offers: { text: string; truth: string }[] = [];
  for (const cut of cuts) {
    const text = await complete(cut);
    if (text !== "") offers.push({ text, truth: cut.truth });
  }
  return {
    offered: offers.length / cuts.length,
    firstTokenRight: offers.filter(({ text, truth }) => firstToken(text) === firstToken(truth)).length / offers.length,
    whollyRight: offers.filter(({ text, truth }) => truth.startsWith(text)).length / offers.length,
    meanLength: offers.reduce((sum, { text }) => sum + text.length, 0) / offers.length,
  };
}

/** Returns a whole name, the whole rest of one, or one mark, with any whitespace before it. */
function firstToken(text: string): string | undefined {
  return /^\s*(?:[\p{L}\p{N}_$]+|\S)/u.exec(text)?.[0];
}
