import { printable } from "../output.ts";

const CODES = {
  bold: 1,
  dim: 2,
  italic: 3,
  underline: 4,
  struck: 9,
  red: 31,
  green: 32,
  yellow: 33,
  cyan: 36,
} as const;

export type Style = keyof typeof CODES;

export function styled(text: string, styles: readonly Style[]): string {
  return styles.length > 0 && text !== ""
    ? `\x1b[${styles.map((style) => CODES[style]).join(";")}m${text}\x1b[0m`
    : text;
}

export function takesColour(stream: NodeJS.WriteStream): boolean {
  return stream.isTTY && !process.env.NO_COLOR && process.env.TERM !== "dumb";
}

/**
 * A TerminalWriter escapes text that could drive the terminal, colours it where that is wanted, and tracks whether a
 * line is open.
 */
export class TerminalWriter {
  readonly #stream: NodeJS.WriteStream;
  readonly #coloured: boolean;
  #midLine = false;

  constructor(stream: NodeJS.WriteStream) {
    this.#stream = stream;
    this.#coloured = takesColour(stream);
  }

  write(text: string, colour?: Style): void {
    if (text === "") return;
    const safe = printable(text);
    this.#stream.write(colour && this.#coloured ? styled(safe, [colour]) : safe);
    this.#midLine = !text.endsWith("\n");
  }

  endLine(): void {
    if (this.#midLine) this.write("\n");
  }

  line(text: string, colour?: Style): void {
    this.endLine();
    this.write(text, colour);
    this.write("\n");
  }
}
