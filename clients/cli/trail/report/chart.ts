import { formatTime } from "../../../../protocol/trail/wording/fields.ts";
import { html, htmlTable, type Markup } from "../../../../system/html.ts";
import { sum } from "../../sum.ts";
import { OTHERS } from "./breakdown.ts";
import { type Bar, type Bars, DAY, describeWidth } from "./timeline.ts";

const COLOURS = 7;
const TOP = 10;
const HEIGHT = 170;
const COMPACT = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

export interface Chart extends Bars {
  /** This names what is counted, such as "Refusals". */
  readonly quantity: string;
  /** The series come largest first. Those past the last colour share one. */
  readonly series: readonly string[];
  readonly format: (amount: number) => string;
  readonly unit: "" | "$";
}

export function swatch(rank: number): Markup {
  return html`<span class="swatch s${Math.min(rank, COLOURS)}"></span>`;
}

/** Draws stacked bars, placed in percentages so that they follow the page's width while their text keeps its size. */
export function drawChart(chart: Chart): Markup {
  const names = [...chart.series.slice(0, COLOURS), ...(chart.series.length > COLOURS ? [OTHERS] : [])];
  const stacks = chart.bars.map((bar) => stackOf(bar, chart.series));
  const step = roundStep(Math.max(...stacks.map(sum)) / 4, chart.unit === "");
  const yOf = (amount: number): number => TOP + HEIGHT - (amount / (4 * step)) * HEIGHT;
  const slot = 100 / Math.max(stacks.length, 12);
  const label = (start: number): string => formatTime(start).slice(0, chart.width < DAY ? -3 : -9);

  const grid = [0, 1, 2, 3, 4].map(
    (line) => html`<line x2="100%" y1="${yOf(line * step)}" y2="${yOf(line * step)}"/>
<text x="-8" y="${yOf(line * step) + 4}" text-anchor="end">${chart.unit}${COMPACT.format(line * step)}</text>`,
  );
  const bars = chart.bars.map(({ start }, index) => {
    const stack = stacks[index] ?? [];
    const said = stack.map((amount, rank) => amount > 0 && `\n${names[rank]}: ${chart.format(amount)}`);
    const pieces = stack.map((amount, rank) => {
      const [y, height] = [yOf(sum(stack.slice(0, rank + 1))), yOf(0) - yOf(amount)];
      return (
        amount > 0 &&
        html`<rect class="s${rank}" x="${percent((index + 0.12) * slot)}" width="${percent(0.76 * slot)}" y="${y.toFixed(2)}" height="${height.toFixed(2)}"/>`
      );
    });
    return html`<g><title>${label(start)}${said}</title>${pieces}</g>`;
  });
  const every = Math.ceil(100 / slot / 4);
  const ticks = chart.bars.map(
    ({ start }, index) =>
      index % every === 0 &&
      index * slot < 85 &&
      html`<text class="tick" x="${percent(index * slot)}" y="${TOP + HEIGHT + 18}">${label(start).slice(chart.width < DAY ? 5 : 0)}</text>`,
  );
  const title = `${chart.quantity} per ${describeWidth(chart.width)}`;
  const figures = chart.bars.map(({ start }, index) => [label(start), ...(stacks[index] ?? []).map(chart.format)]);
  return html`<figure><figcaption>${title}</figcaption>
<div class="plot"><svg role="img" aria-label="${title}. The figures follow as a table." height="${TOP + HEIGHT + 26}">${grid}${bars}${ticks}</svg></div>
<details><summary>Figures</summary><div class="scroll" tabindex="0">${htmlTable(["From (UTC)", ...names], figures, 1)}</div></details></figure>`;
}

function stackOf({ amounts }: Bar, series: readonly string[]): number[] {
  const all = series.map((name) => amounts.get(name) ?? 0);
  return all.length > COLOURS ? [...all.slice(0, COLOURS), sum(all.slice(COLOURS))] : all;
}

function roundStep(least: number, whole: boolean): number {
  if (least <= (whole ? 1 : 0.0001)) return whole ? 1 : 0.0001;
  const power = 10 ** Math.floor(Math.log10(least));
  return power * ([1, 2, 3, 4, 5, 6, 8].find((factor) => factor * power >= least) ?? 10);
}

function percent(value: number): string {
  return `${value.toFixed(2)}%`;
}
