import type { Row } from "./row.ts";

const PAGE_ROWS = 50;

function byId<Found extends HTMLElement>(id: string): Found {
  return document.getElementById(id) as Found;
}

/** Strings go in as text nodes, so nothing in an entry is ever parsed as markup. */
function element(tag: string, className: string, ...children: (Node | string)[]): HTMLElement {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

function indented(fields: string): string {
  try {
    return JSON.stringify(JSON.parse(fields), null, 2);
  } catch {
    return `${fields}\n\nShortened. "garrison trail show --json" prints the whole entry.`;
  }
}

const { trails, rows }: { trails: string[]; rows: Row[] } = JSON.parse(byId("data").textContent ?? "");
const search = byId<HTMLInputElement>("search");
const kinds = byId<HTMLSelectElement>("kind");
const newer = byId<HTMLButtonElement>("newer");
const older = byId<HTMLButtonElement>("older");
const searchable = rows.map((row) => ({ row, text: [trails[row[0]], ...row.slice(1)].join(" ").toLowerCase() }));
let found: readonly Row[] = rows;
let start = 0;

function drawRow([trail, seq, time, kind, summary, fields]: Row): HTMLElement {
  const badge = element("span", "badge", kind || "?");
  badge.dataset.kind = kind;
  const details = element("details", "", element("summary", "", summary || "…"), element("pre", "", indented(fields)));
  return element(
    "tr",
    "",
    element("td", "time", time),
    ...(trails.length > 1 ? [element("td", "name", trails[trail] ?? "")] : []),
    element("td", "number", String(seq)),
    element("td", "", badge),
    element("td", "wide", details),
  );
}

function turnTo(first: number): void {
  start = first;
  const page = found.slice(start, start + PAGE_ROWS);
  const [from, to, all] = [start + 1, start + page.length, found.length].map((amount) => amount.toLocaleString("en"));
  byId("rows").replaceChildren(...page.map(drawRow));
  byId("shown").textContent = page.length > 0 ? `${from}–${to} of ${all}` : "No entry matches";
  newer.disabled = start === 0;
  older.disabled = start + PAGE_ROWS >= found.length;
}

function find(): void {
  const words = search.value.toLowerCase().split(/\s+/);
  found = searchable
    .filter(({ row, text }) => (!kinds.value || row[3] === kinds.value) && words.every((word) => text.includes(word)))
    .map(({ row }) => row);
  turnTo(0);
}

for (const kind of [...new Set(rows.map((row) => row[3]))].filter(Boolean).sort()) kinds.add(new Option(kind, kind));
search.addEventListener("input", find);
kinds.addEventListener("change", find);
newer.addEventListener("click", () => turnTo(start - PAGE_ROWS));
older.addEventListener("click", () => turnTo(start + PAGE_ROWS));
find();
