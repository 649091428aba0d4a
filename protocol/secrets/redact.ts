import { createHmac } from "node:crypto";
import { type Finding, findSecrets } from "./scan.ts";
import { surroundings } from "./surroundings.ts";

export type Namer = (family: string, secret: string) => string;

/** Not global, so it keeps no state. */
export const PLACEHOLDER = /\[REDACTED:[a-z-]{1,32}:[0-9a-f]{8}\]/;

/** A placeholder's opening, with or without its bracket, or the first letters of one where the text stops. */
const FRAGMENT = /\[REDACTED:|\[?REDACTED:[a-z-]{1,32}(?::|$)|REDACTED:$|\[REDA(?:C(?:T(?:ED?)?)?)?$/;

/** Keyed, so that nobody who sees a placeholder can test guesses at a weak password against it. */
export function placeholders(key: Uint8Array): Namer {
  return (family: string, secret: string): string => {
    const digest = createHmac("sha256", key).update(secret.replaceAll("\r\n", "\n")).digest("hex");
    return `[REDACTED:${family}:${digest.slice(0, 8)}]`;
  };
}

export function redact(text: string, namer: Namer): { text: string; families: string[] } {
  const findings = findSecrets(text);
  return { text: replaced(text, 0, text.length, findings, namer), families: familiesOf(findings) };
}

/**
 * The window round the cursor, redacted. Limits count CRLF as one character.
 * Nothing past the window is returned, so nothing can slide into it when redaction shortens the text.
 * A secret that holds the cursor leaves its placeholder in the prefix.
 */
export function redactAround(
  prefix: string,
  suffix: string,
  limits: { before: number; after: number },
  namer: Namer,
): { prefix: string; suffix: string; families: string[] } {
  const { text, start, cursor, end } = surroundings(prefix, suffix, limits);
  const findings = findSecrets(text).filter((finding) => finding.end > start && finding.start < end);
  const before = findings.filter((finding) => finding.start < cursor);
  const resume = Math.max(cursor, before.at(-1)?.end ?? 0);
  return {
    prefix: replaced(text, start, cursor, before, namer),
    suffix: replaced(text, resume, end, findings.slice(before.length), namer),
    families: familiesOf(findings),
  };
}

/** Cuts a completion before its first placeholder, which would otherwise be typed into the user's file. */
export function withoutPlaceholders(completion: string): string {
  const at = completion.search(FRAGMENT);
  return at < 0 ? completion : completion.slice(0, at);
}

/** The text from `start` to `end`. A finding that crosses either is still named from the whole secret. */
function replaced(text: string, start: number, end: number, findings: readonly Finding[], namer: Namer): string {
  let result = "";
  let from = start;
  for (const finding of findings) {
    result += text.slice(from, finding.start) + namer(finding.family, text.slice(finding.start, finding.end));
    from = finding.end;
  }
  return result + text.slice(from, end);
}

function familiesOf(findings: readonly Finding[]): string[] {
  return [...new Set(findings.map((finding) => finding.family))];
}
