import { printable } from "../../system/text.ts";

export { count, printable } from "../../system/text.ts";

export interface OutputOptions {
  readonly json?: boolean;
}

/** Prints data on stdout. */
export function print(text: string): void {
  process.stdout.write(`${printable(text)}\n`);
}

/** Prints a message on stderr. */
export function tell(text: string): void {
  process.stderr.write(`${printable(text)}\n`);
}

/** Prints `data` for a program, or its wording for a person. */
export function report(options: OutputOptions, data: object, wording: () => string): void {
  print(options.json ? JSON.stringify(data, null, 2) : wording());
}

/** Formats rows with their labels aligned on the left. */
export function labelled(rows: readonly (readonly [label: string, value: string])[]): string {
  const width = Math.max(...rows.map(([label]) => label.length)) + 2;
  return rows.map(([label, value]) => label.padEnd(width) + value).join("\n");
}
