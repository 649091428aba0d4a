import { hash } from "node:crypto";
import { resolve, sep } from "node:path";
import { describePeriod } from "../../../../protocol/trail/verify/period.ts";
import { formatTime, oneLine } from "../../../../protocol/trail/wording/fields.ts";
import { html, Markup } from "../../../../system/html.ts";
import { VERSION } from "../../../../system/version.ts";
import { count } from "../../output.ts";
import {
  breakdowns,
  entries,
  installs,
  policyChanges,
  type Report,
  refusals,
  spend,
  totals,
  verification,
} from "./sections.ts";

/** The build fills these in from ../browser. */
declare const REPORT_SCRIPT: string;
declare const REPORT_STYLE: string;

const MAX_PAGE_BYTES = 9_900_000;

/** Renders one page that loads nothing, and may use only the script and the style that it was made with. */
export function renderPage(report: Report, now: number): string {
  const { tally, names } = report;
  const allowed = (text: string): string => `'sha256-${hash("sha256", text, "base64")}'`;
  const policy = `default-src 'none'; script-src ${allowed(REPORT_SCRIPT)}; style-src ${allowed(REPORT_STYLE)}; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'`;
  const period = tally.first <= tally.last && `, from ${formatTime(tally.first)} to ${formatTime(tally.last)} UTC`;
  const asked = report.period !== undefined && ` Only entries${describePeriod(report.period)} are counted.`;
  const undated =
    tally.undated > 0 && ` The bars leave out ${count(tally.undated, "entry", "entries")} with no usable time.`;
  const trails = JSON.stringify(names).replaceAll("<", "\\u003c");
  const around = (rows: readonly string[]): string =>
    html`<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Garrison trail report</title><style>${new Markup(REPORT_STYLE)}</style></head>
<body><header><h1>Garrison trail report</h1><p>${count(names.length, "trail")}${period}.${asked}${undated}</p></header>
<main>${totals(report)}${verification(report)}
<div class="pair">${refusals(report)}${spend(report)}</div>
${breakdowns(report)}${installs(report)}${policyChanges(report)}${entries(report)}</main>
<footer><p>Made by Garrison ${VERSION} at ${formatTime(now)} UTC. This page is not signed: the trails and their checkpoints are the evidence.</p></footer>
<script id="data" type="application/json">${new Markup(`{"trails":${trails},"rows":[${rows.join(",")}]}`)}</script>
<script>${new Markup(REPORT_SCRIPT)}</script></body></html>
`.text;
  const room = MAX_PAGE_BYTES - Buffer.byteLength(around([]));
  return around(tally.rows(room));
}

/** Strips the folders that all the paths share, which say nothing and may name the user. */
export function shortNames(files: readonly string[]): string[] {
  const paths = files.map((file) => resolve(file).split(sep));
  const [first = []] = paths;
  const isShared = (depth: number): boolean =>
    paths.every((path) => depth < path.length - 1 && path[depth] === first[depth]);
  let shared = 0;
  while (paths.length > 0 && isShared(shared)) shared++;
  return paths.map((path) => oneLine(path.slice(shared).join(sep), 120));
}
