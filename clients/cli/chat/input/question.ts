import type { Footer } from "../screen/screen.ts";
import { clip, type Line, linesOf, span, wrap } from "../screen/styled.ts";
import { Editor } from "./editor.ts";
import type { Press } from "./keys.ts";

const SUBJECT_ROWS = 4;
/** So many sentences begin with "a" that this key counts only if no text follows it within this time. */
const WORD_START = { key: "a", ms: 400 };

export interface QuestionOption {
  readonly key: string;
  readonly label: string;
  /** With this, the key opens a line for the user's own words, which starts with this label. */
  readonly asks?: string;
}

export interface Answer {
  readonly key: string;
  readonly words?: string;
}

export interface QuestionListener {
  readonly onAnswer: (answer: Answer) => void;
  /** This gets a key that looked like an answer, and turned out to begin a word. */
  readonly onTyped: (text: string) => void;
}

/** A Question waits for one of its keys, and for the words that the key asks for. */
export class Question {
  readonly #subject: string;
  readonly #options: readonly QuestionOption[];
  readonly #listener: QuestionListener;
  /** No key counts until the options are shown, so that typing ahead approves nothing. */
  #shown = false;
  #held: { readonly text: string; readonly timer: NodeJS.Timeout } | undefined;
  #asking: { readonly option: QuestionOption; readonly editor: Editor } | undefined;

  constructor(subject: string, options: readonly QuestionOption[], listener: QuestionListener) {
    this.#subject = subject;
    this.#options = options;
    this.#listener = listener;
  }

  /** Takes a key, and returns true if it was meant for the question. */
  press(press: Press): boolean {
    if (this.#asking) {
      const { option, editor } = this.#asking;
      if (press.key === "escape") this.#asking = undefined;
      else if (editor.press(press)) this.#listener.onAnswer({ key: option.key, words: editor.text.trim() });
      return press.key !== "ctrl+c";
    }
    if (this.#held && press.key === "return") return true;
    if (this.#held) {
      clearTimeout(this.#held.timer);
      this.#listener.onTyped(this.#held.text);
      [this.#held, this.#shown] = [undefined, false];
    }
    const { text = "", alone } = press;
    const option = this.#options.find(({ key }) => key === text.toLowerCase());
    if (!option || !alone || !this.#shown) {
      this.#shown = false;
      return false;
    }
    const answer = (): void => this.#listener.onAnswer({ key: option.key });
    if (option.asks) this.#asking = { option, editor: new Editor() };
    else if (option.key === WORD_START.key) this.#held = { text, timer: setTimeout(answer, WORD_START.ms) };
    else answer();
    return true;
  }

  /** This is the line for the user's words, while one is open. */
  get input(): Pick<Footer, "before" | "after"> | undefined {
    if (!this.#asking) return undefined;
    const { option, editor } = this.#asking;
    return { before: [span(`${option.asks} `, "yellow"), span(editor.before)], after: [span(editor.after)] };
  }

  lines(width: number, typing: boolean): Line[] {
    this.#shown = !typing;
    const rows = linesOf(this.#subject, "yellow", "bold").flatMap((line) => wrap(line, width));
    const subject = [
      ...rows.slice(0, SUBJECT_ROWS - 1),
      ...(rows.length >= SUBJECT_ROWS ? [clip(rows.slice(SUBJECT_ROWS - 1, SUBJECT_ROWS + 1).flat(), width)] : []),
    ];
    if (this.#asking) return [...subject, [span("  Enter sends it, and Esc goes back.", "dim")]];
    if (typing) return [...subject, [span("  The choices appear when you pause typing.", "dim")]];
    return [...subject, ...this.#options.map(({ key, label }) => [span(`  [${key}] ${label}`, "yellow")])];
  }
}
