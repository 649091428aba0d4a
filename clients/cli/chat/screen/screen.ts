import { takesColour } from "../terminal-writer.ts";
import { cut, type Line, paint, widthOf } from "./styled.ts";

const FRAME_MS = 25;
const NARROWEST = 12;

/** This is what stands below the conversation. The cursor stands between `before` and `after`, which share a line. */
export interface Footer {
  readonly above: readonly Line[];
  readonly before: Line;
  readonly after: Line;
  readonly below: readonly Line[];
}

/**
 * A Screen prints the conversation once, into the terminal's own scrollback, and keeps a footer below it that it draws
 * again on every change.
 */
export class Screen {
  readonly #stream: NodeJS.WriteStream;
  readonly #footer: () => Footer;
  readonly #coloured: boolean;
  /** A dumb terminal cannot move up, so its footer is the cursor's row alone. */
  readonly #dumb = process.env.TERM === "dumb";
  #unprinted: Line[] = [];
  /** These are the widths of the footer's rows, up to the cursor. */
  #drawn: number[] = [];
  /** This is the footer that is on the screen, with the terminal's size when it was drawn. */
  #painted = "";
  #frame: NodeJS.Timeout | undefined;
  #shown = false;

  constructor(stream: NodeJS.WriteStream, footer: () => Footer) {
    this.#stream = stream;
    this.#footer = footer;
    this.#coloured = takesColour(stream);
    stream.on("resize", () => this.refresh());
  }

  /** The last column stays empty, since terminals differ in where a full row leaves the cursor. */
  get width(): number {
    return Math.max(NARROWEST, (this.#stream.columns || 80) - 1);
  }

  get height(): number {
    return Math.max(2, (this.#stream.rows || 24) - 1);
  }

  print(lines: readonly Line[]): void {
    for (const line of lines) this.#unprinted.push(line);
    this.refresh();
  }

  refresh(): void {
    if (this.#shown) this.#frame ??= setTimeout(() => this.#draw(this.#footer()), FRAME_MS);
  }

  clear(): void {
    if (this.#dumb) return;
    this.#stream.write(`${this.#erasure()}\x1b[2J\x1b[H`);
    this.#drawn = [];
    this.#painted = "";
  }

  /** Shows the footer, and has the terminal mark what is pasted. */
  open(): void {
    this.#shown = true;
    if (!this.#dumb) this.#stream.write("\x1b[?2004h");
    this.refresh();
  }

  /** Prints what is left, and leaves the terminal as it was found. */
  close(): void {
    if (!this.#shown) return;
    this.#shown = false;
    this.#draw({ above: [], before: [], after: [], below: [] });
    if (!this.#dumb) this.#stream.write("\x1b[?2004l");
  }

  #draw({ above, before, after, below }: Footer): void {
    clearTimeout(this.#frame);
    this.#frame = undefined;
    const { width, height } = this;
    const rowsOf = (lines: readonly Line[]): Line[] => lines.flatMap((line) => cut(line, width));
    const toCursor = rowsOf([...above.slice(-height), before]);
    const all = rowsOf([...above.slice(-height), [...before, ...after], ...below.slice(0, height)]);
    // Rows that scrolled off the top could not be erased, so a tall footer shows the part round the cursor.
    const first = Math.max(0, Math.min(toCursor.length - 1, all.length - height));
    const rows = all.slice(first, first + height);
    const printed = this.#unprinted.map((line) => `${paint(line, this.#coloured)}\n`).join("");
    const column = widthOf(toCursor.at(-1) ?? []);
    const footer = this.#dumb
      ? paint(toCursor.at(-1) ?? [], false)
      : `${rows.map((row) => paint(row, this.#coloured)).join("\n")}${up(first + rows.length - toCursor.length)}\x1b[${column + 1}G`;
    const painted = `${width} ${height} ${footer}`;
    // A terminal reports a resize late, and a frame that is drawn meanwhile leaves a piece of the footer behind.
    if (printed === "" && painted === this.#painted) return;
    this.#painted = painted;
    this.#stream.write(this.#erasure() + printed + footer);
    this.#unprinted = [];
    this.#drawn = [...rows.slice(0, toCursor.length - first - 1).map(widthOf), column];
  }

  /** A terminal that was narrowed has wrapped the footer's rows anew, so they are counted at its present width. */
  #erasure(): string {
    if (this.#dumb) return `\r${" ".repeat(this.#drawn.at(-1) ?? 0)}\r`;
    const rows = this.#drawn.reduce((sum, width) => sum + Math.max(1, Math.ceil(width / (this.width + 1))), 0);
    // Erasing down from the top left corner would make tmux copy the footer into its scrollback.
    return `\r${up(rows - 1)}\x1b[K\x1b[C\x1b[J\r`;
  }
}

function up(rows: number): string {
  return rows > 0 ? `\x1b[${rows}A` : "";
}
