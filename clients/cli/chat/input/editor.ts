import { graphemesOf } from "../screen/styled.ts";
import type { Press } from "./keys.ts";

const MAX_HISTORY = 500;
/** No character is longer than this, so no more text need be searched for one. */
const GRAPHEME_REACH = 64;

/** An Editor holds the message that is being typed, with the keys of a shell's line editor. */
export class Editor {
  /** The cursor stands between these two. */
  before = "";
  after = "";
  readonly #history: string[] = [];
  /** This counts the steps back into the history, and `#draft` keeps what was being typed meanwhile. */
  #back = 0;
  #draft = "";
  #killed = "";

  get text(): string {
    return this.before + this.after;
  }

  set(text: string): void {
    [this.before, this.after] = [text, ""];
  }

  /** Empties the editor and returns what it held, which the Up key brings back. */
  take(): string {
    const { text } = this;
    this.remember(text);
    this.set("");
    this.#back = 0;
    return text;
  }

  remember(text: string): void {
    if (text.trim() !== "" && text !== this.#history[0]) this.#history.unshift(text);
    this.#history.splice(MAX_HISTORY);
  }

  /** Takes a key, and returns true for an Enter that ends the message. */
  press({ key = "", text = "" }: Press): boolean {
    if (key === "return" && !this.before.endsWith("\\")) return true;
    if (key === "return") this.before = `${this.before.slice(0, -1)}\n`;
    else if (key === "alt+return") this.before += "\n";
    else if (key === "ctrl+y") this.before += this.#killed;
    else if (key === "up" || key === "ctrl+p") this.#up();
    else if (key === "down" || key === "ctrl+n") this.#down();
    else if (key !== "") this.#edit(key);
    this.before += text;
    return false;
  }

  #edit(key: string): void {
    const { before, after } = this;
    const character = {
      back: -(graphemesOf(before.slice(-GRAPHEME_REACH)).at(-1)?.length ?? 0),
      on: graphemesOf(after.slice(0, GRAPHEME_REACH))[0]?.length ?? 0,
    };
    const word = {
      back: before.trimEnd().search(/(?<!\S)\S*$/) - before.length,
      on: /^\s*\S*/.exec(after)?.[0].length ?? 0,
    };
    const line = this.#lineEnds();
    const moves: [keys: string, by: number][] = [
      ["left ctrl+b", character.back],
      ["right ctrl+f", character.on],
      ["ctrl+left alt+left alt+b", word.back],
      ["ctrl+right alt+right alt+f", word.on],
      ["home ctrl+a", line.back],
      ["end ctrl+e", line.on],
    ];
    const deletions: typeof moves = [
      ["backspace", character.back],
      ["delete ctrl+d", character.on],
      ["ctrl+w alt+backspace", word.back],
      ["alt+d ctrl+delete", word.on],
      ["ctrl+u", line.back],
      ["ctrl+k", line.on],
    ];
    const find = (table: typeof moves): number => table.find(([keys]) => keys.split(" ").includes(key))?.[1] ?? 0;
    this.#move(find(moves));
    const by = find(deletions);
    if (Math.abs(by) > 1) this.#killed = by < 0 ? before.slice(by) : after.slice(0, by);
    if (by < 0) this.before = before.slice(0, by);
    if (by > 0) this.after = after.slice(by);
  }

  #lineEnds(): { back: number; on: number } {
    return { back: this.before.lastIndexOf("\n") + 1 - this.before.length, on: `${this.after}\n`.indexOf("\n") };
  }

  #move(by: number): void {
    const { text } = this;
    const at = this.before.length + by;
    [this.before, this.after] = [text.slice(0, at), text.slice(at)];
  }

  #up(): void {
    if (this.before.includes("\n")) this.#move(this.#lineEnds().back - 1);
    else this.#recall(this.#back + 1);
  }

  #down(): void {
    if (this.after.includes("\n")) this.#move(this.#lineEnds().on + 1);
    else this.#recall(this.#back - 1);
  }

  #recall(back: number): void {
    if (back < 0 || back > this.#history.length) return;
    if (this.#back === 0) this.#draft = this.text;
    this.#back = back;
    this.set(this.#history[back - 1] ?? this.#draft);
  }
}
