import { basename } from "node:path";
import { clip, type Line, span, widthOf } from "../screen/styled.ts";
import type { Editor } from "./editor.ts";
import { mention, projectFiles } from "./mentions.ts";

const SHOWN = 8;
const MAX_CHOICES = 50;
const FILES_FRESH_MS = 10_000;
/** No path that anyone types is longer, so no more of a long message is searched. */
const REACH = 500;

export interface Choice {
  /** This replaces the word before the cursor. */
  readonly text: string;
  readonly about?: string | undefined;
}

export interface MenuSources {
  readonly cwd: string;
  readonly commands: () => readonly Choice[];
  readonly argumentsOf: (command: string) => readonly Choice[];
  /** This is called when the project's files have been listed. */
  readonly onChange: () => void;
}

/** A Menu offers the commands, arguments or files that complete the word before the cursor. */
export class Menu {
  readonly #editor: Editor;
  readonly #sources: MenuSources;
  #files: readonly string[] = [];
  #listedAt = Number.NEGATIVE_INFINITY;
  #word = "";
  #choices: readonly Choice[] = [];
  #selected = 0;
  /** The user has moved through the choices, or typed enough to narrow them. */
  #aimed = false;

  constructor(editor: Editor, sources: MenuSources) {
    this.#editor = editor;
    this.#sources = sources;
  }

  /** Finds the choices for what the editor holds now. */
  update(): void {
    const { before } = this.#editor;
    const file = /(?<=^|[\s(])@("[^"\n]*|[^\s"]*)$/.exec(before.slice(-REACH));
    const [, command, argument] = /^\/([a-z]*)(?: +(\S*))?$/i.exec(before) ?? [];
    const matching = (choices: readonly Choice[], fits: (text: string) => boolean): Choice[] =>
      choices.filter(({ text }) => fits(text.toLowerCase()));
    this.#word = file?.[0] ?? argument ?? before;
    const word = this.#word.toLowerCase();
    if (file) this.#choices = this.#filesLike(word.replace(/^@"?/, ""));
    else if (command === undefined) this.#choices = [];
    else if (argument === undefined)
      this.#choices = matching(this.#sources.commands(), (text) => text.startsWith(word));
    else this.#choices = matching(this.#sources.argumentsOf(command), (text) => text.includes(word));
    this.#selected = 0;
    // Enter completes a file, but never turns half a command into one that the user did not pick.
    this.#aimed = file !== null && word.length > 1;
  }

  close(): void {
    this.#choices = [];
  }

  /** Takes a key, and returns true if it was the menu's. */
  press(key: string | undefined): boolean {
    const { length } = this.#choices;
    const choice = this.#choices[this.#selected];
    if (!choice) return false;
    if (key === "up" || key === "down") {
      this.#selected = (this.#selected + (key === "up" ? length - 1 : 1)) % length;
      this.#aimed = true;
    } else if (key === "tab" || (key === "return" && this.#aimed && choice.text !== this.#word)) {
      const { before } = this.#editor;
      this.#editor.before = `${before.slice(0, before.length - this.#word.length)}${choice.text} `;
      this.update();
      return key === "tab" || choice.text.startsWith("@");
    } else if (key === "escape") this.close();
    else return false;
    return true;
  }

  lines(width: number): Line[] {
    const first = Math.max(0, this.#selected - SHOWN + 1);
    const shown = this.#choices.slice(first, first + SHOWN);
    const widest = Math.max(...shown.map(({ text }) => widthOf([span(text)])));
    const lines = shown.map(({ text, about }, index): Line => {
      const name = first + index === this.#selected ? span(`› ${text}`, "cyan", "bold") : span(`  ${text}`);
      return clip(about ? [name, span(" ".repeat(widest + 4 - widthOf([name])) + about, "dim")] : [name], width);
    });
    const more = this.#choices.length > first + SHOWN ? [[span("  …", "dim")]] : [];
    return [...lines, ...more];
  }

  /** Files whose name starts with the word come first, then those whose path does, and then the rest that hold it. */
  #filesLike(word: string): Choice[] {
    void this.#listFiles();
    const rank = (path: string): number =>
      [path === word, basename(path).startsWith(word), path.startsWith(word), true].indexOf(true);
    return this.#files
      .filter((path) => path.toLowerCase().includes(word))
      .map((path) => ({ path, rank: rank(path.toLowerCase()) }))
      .sort((a, b) => a.rank - b.rank || a.path.length - b.path.length || (a.path < b.path ? -1 : 1))
      .slice(0, MAX_CHOICES)
      .map(({ path }) => ({ text: mention(path) }));
  }

  async #listFiles(): Promise<void> {
    if (performance.now() < this.#listedAt + FILES_FRESH_MS) return;
    this.#listedAt = performance.now();
    // Without ripgrep nothing is offered, and a path that is typed out is still attached.
    this.#files = await projectFiles(this.#sources.cwd).catch(() => []);
    if (this.#selected === 0) this.update();
    this.#sources.onChange();
  }
}
