import type { Period } from "../../../../protocol/trail/verify/period.ts";
import { formatTime, oneLine } from "../../../../protocol/trail/wording/fields.ts";
import { html, htmlTable, type Markup } from "../../../../system/html.ts";
import { grouped } from "../../../../system/text.ts";
import { count } from "../../output.ts";
import { dollars } from "../../status-text.ts";
import { sum } from "../../sum.ts";
import { addSpend, byCost, NO_SPEND, type Spend, type Totals } from "./breakdown.ts";
import { drawChart, swatch } from "./chart.ts";
import type { ScannedTrail, TrailState } from "./scan.ts";
import { MAX_ROWS } from "./table-rows.ts";
import type { Tally } from "./tally.ts";

const TRAIL_STATES: Readonly<Record<TrailState, { readonly label: string; readonly tone: string }>> = {
  verified: { label: "Verified", tone: "good" },
  consistent: { label: "Intact, key not pinned", tone: "warn" },
  unsigned: { label: "Intact, no checkpoint", tone: "warn" },
  disagrees: { label: "Fails its checkpoint", tone: "bad" },
  broken: { label: "Broken chain", tone: "bad" },
  unreadable: { label: "Unreadable", tone: "bad" },
};

export interface Report {
  readonly trails: readonly ScannedTrail[];
  /** Each trail has a short name here, at the same index. */
  readonly names: readonly string[];
  readonly tally: Tally;
  readonly filters: readonly string[];
  readonly period: Period | undefined;
  /** This maps an install's id to its seat's owner. */
  readonly owners: ReadonlyMap<string, string>;
}

export function totals({ trails, tally }: Report): Markup {
  const passed = trails.filter(({ exitCode }) => exitCode === 0).length;
  const spend = totalSpend(tally);
  const tile = (label: string, value: string, tone: string = ""): Markup =>
    html`<div><dt>${label}</dt><dd class="${tone}">${value}</dd></div>`;
  return html`<dl class="totals">${[
    tile("Trails that verify", `${passed} of ${trails.length}`, passed < trails.length ? "bad" : ""),
    tile("Entries", grouped(tally.entries)),
    tile("Refusals", grouped(sum([...tally.gates.values()]))),
    tile("Turns", grouped(spend.turns)),
    tile("Spend", about(spend) + money(spend.usd)),
  ]}</dl>`;
}

export function verification({ trails, names, tally }: Report): Markup {
  const rows = trails
    .map((trail, index) => ({ ...trail, name: names[index] ?? "" }))
    .sort((one, other) => other.exitCode - one.exitCode)
    .map(({ name, origin, standing, reason, entries, divergesAt }) => [
      html`<div class="name">${name}<small>${origin}</small></div>`,
      html`<span class="badge ${TRAIL_STATES[standing].tone}">${TRAIL_STATES[standing].label}</span>`,
      `${oneLine(reason, 400)}${divergesAt ? ` From entry ${divergesAt} on, it differs from another file of this origin. Both are counted.` : ""}`,
      grouped(entries),
    ]);
  const failed = trails.some(({ exitCode, entries }) => exitCode !== 0 && entries > 0);
  const once =
    tally.repeated > 0 &&
    ` An entry in several files is counted once, which leaves out ${count(tally.repeated, "repeat")}.`;
  return html`<section><h2>Verification</h2>
<p>As checked when this page was made.${failed && " The figures below include entries of trails that do not verify."}${once}</p>
<div class="scroll stacked verdicts" tabindex="0">${htmlTable(["Trail", "Result", "Finding", "Entries"], rows, 3)}</div></section>`;
}

export function refusals({ tally }: Report): Markup {
  const gates = [...tally.gates].sort(([, one], [, other]) => other - one);
  const all = sum(gates.map(([, amount]) => amount));
  if (all === 0) return html`<section><h2>Refusals by gate</h2><p>No work was refused.</p></section>`;
  const series = gates.map(([gate]) => gate);
  const bars = tally.refusals.bars(tally.first, tally.last);
  const rows = gates.map(([gate, amount], rank) => [
    [swatch(rank), gate],
    grouped(amount),
    `${((100 * amount) / all).toFixed(1)}%`,
  ]);
  const rules = [...tally.rules]
    .sort(([, one], [, other]) => other - one)
    .map(([rule, amount]) => [html`<div class="name">${rule}</div>`, grouped(amount)]);
  return html`<section><h2>Refusals by gate</h2><p>Turns, completions and gateway requests, by the first gate that refused them, and denied calls as “tool”.</p>
${drawChart({ ...bars, quantity: "Refusals", series, format: grouped, unit: "" })}
<div class="scroll" tabindex="0">${htmlTable(["Gate", "Refusals", "Share"], rows, 1)}</div>
<div class="scroll" tabindex="0">${htmlTable(["Rule", "Refusals"], rules, 1)}</div></section>`;
}

export function spend({ tally }: Report): Markup {
  const heading = html`<h2>Spend</h2><p>Turns, gateway requests, and the totals of completions that have been sealed.</p>`;
  if (tally.models.size === 0) return html`<section>${heading}<p>Nothing was spent.</p></section>`;
  // Local models cost nothing, and a chart of zeros says nothing.
  const measure = totalSpend(tally).usd > 0 ? "usd" : "tokens";
  const models = [...tally.models].sort(([, one], [, other]) => other[measure] - one[measure]);
  const chart = drawChart({
    ...tally[measure].bars(tally.first, tally.last),
    series: models.map(([model]) => model),
    ...(measure === "usd"
      ? { quantity: "Dollars", format: money, unit: "$" }
      : { quantity: "Tokens", format: whole, unit: "" }),
  });
  const rows = models.map(([model, spent], rank) => [[swatch(rank), model], grouped(spent.turns), ...amounts(spent)]);
  const { estimatedTokens } = totalSpend(tally);
  const estimates =
    estimatedTokens > 0 &&
    html`<p>≈ marks a figure that holds an estimate: ${whole(estimatedTokens)} tokens are of work for which a provider gave no full count.</p>`;
  return html`<section>${heading}${chart}
<div class="scroll" tabindex="0">${htmlTable(["Model", "Turns", "Tokens", "Dollars"], rows, 1)}</div>${estimates}</section>`;
}

const TOTALS_HEADS = ["Refusals", "Turns", "Gateway", "Completions", "Tokens", "Dollars"];

function totalsCells(total: Totals): string[] {
  return [...[total.refusals, total.turns, total.requests, total.completions].map(whole), ...amounts(total)];
}

export function breakdowns({ tally }: Report): Markup[] {
  const heads = { team: "Team", repository: "Repository", agent: "Agent", model: "Model" };
  return Object.entries(heads).flatMap(([field, head]) => {
    const rows = tally.by[field as keyof typeof heads]
      .rows()
      .map((row) => [html`<div class="name">${row.name}</div>`, ...totalsCells(row)]);
    if (rows.length === 0) return [];
    return html`<section><h2>By ${field}</h2>
<div class="scroll installs" tabindex="0">${htmlTable([head, ...TOTALS_HEADS], rows, 1)}</div></section>`;
  });
}

export function installs({ tally, owners }: Report): Markup {
  const rows = [...tally.installs]
    .sort(([, one], [, other]) => byCost(one, other))
    .map(([id, total]) => {
      const owner = oneLine(owners.get(id), 100);
      return [html`<div class="name">${owner ? html`${owner}<small>${id}</small>` : id}</div>`, ...totalsCells(total)];
    });
  return html`<section><h2>Installs</h2><p>Each install's trails together, by its ${owners.size > 0 ? "seat's owner" : "id"}.</p>
<div class="scroll installs" tabindex="0">${htmlTable(["Install", ...TOTALS_HEADS], rows, 1)}</div></section>`;
}

export function policyChanges({ tally, names }: Report): Markup {
  const changes = tally.policyChanges.newestFirst();
  const { total } = tally.policyChanges;
  if (total === 0) return html`<section><h2>Policy changes</h2><p>The policy did not change.</p></section>`;
  const rows = changes.map(
    ({ time, trail, seq, summary }) =>
      html`<tr><td class="time">${formatTime(time)}</td>${names.length > 1 && html`<td class="name">${names[trail] ?? ""}</td>`}
<td class="number">${seq}</td><td class="wide">${summary}</td></tr>`,
  );
  const scope = total > changes.length ? `The latest ${changes.length} of ${grouped(total)}` : count(total, "change");
  return html`<section><h2>Policy changes</h2><p>${scope}, newest first, counting any bundle that was rejected.</p>
<div class="scroll stacked" tabindex="0"><table>${heads(names, ["Change"])}<tbody>${rows}</tbody></table></div></section>`;
}

export function entries({ tally, names, filters, period }: Report): Markup {
  const all = count(tally.matching, "entry", "entries");
  const scope = tally.matching > MAX_ROWS ? `the latest ${grouped(MAX_ROWS)} of ${all}` : `all ${all}`;
  const matching = filters.length > 0 && ` matching ${oneLine(filters.join(" or "), 500)}`;
  return html`<section><h2>Entries</h2>
<p id="scope">This table holds ${scope}${matching}, newest first. The totals and charts cover every entry${period !== undefined && " of the period"}.</p>
<noscript><p>The table needs JavaScript.</p></noscript>
<div class="controls"><input id="search" type="search" aria-label="Search the entries" placeholder="Search">
<select id="kind" aria-label="Kind"><option value="">All kinds</option></select><output id="shown"></output>
<button id="newer" type="button">Newer</button><button id="older" type="button">Older</button></div>
<div class="sideways stacked"><table>${heads(names, ["Kind", "Summary"])}<tbody id="rows"></tbody></table></div></section>`;
}

function heads(names: readonly string[], last: readonly string[]): Markup {
  const all = ["Time (UTC)", ...(names.length > 1 ? ["Trail"] : []), "Seq", ...last];
  return html`<thead><tr>${all.map((head) => html`<th scope="col"${head === "Seq" && html` class="number"`}>${head}</th>`)}</tr></thead>`;
}

export function totalSpend({ models }: Tally): Spend {
  const total = { ...NO_SPEND };
  for (const spent of models.values()) addSpend(total, spent);
  return total;
}

function amounts(spent: Spend): string[] {
  return [about(spent) + whole(spent.tokens), about(spent) + money(spent.usd)];
}

function about({ estimatedTokens }: Spend): string {
  return estimatedTokens > 0 ? "≈" : "";
}

function money(amount: number): string {
  return dollars(amount).replace(/\d+/, (digits) => grouped(Number(digits)));
}

function whole(amount: number): string {
  return grouped(Math.round(amount));
}
