import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import uPlot from "uplot";
import { DAY_MS } from "../../../system/clock.ts";
import { date, dayOf, shortDay } from "../format.ts";
import type { Period } from "../period.ts";
import { go } from "../router.ts";
import { Table } from "./table.tsx";

const HEIGHT = 190;
/** The API gives at most this many rows at once. */
export const MAX_DAYS = 500;

interface Series<Row> {
  readonly label: string;
  /** This names a colour of the style sheet. */
  readonly colour: "spent" | "refused" | "observed";
  readonly value: (row: Row) => number;
  readonly href: (day: string) => string;
}

interface Props<Row> {
  readonly label: string;
  readonly days: Period & { readonly rows: readonly Row[] };
  readonly series: readonly Series<Row>[];
  readonly format: (value: number) => string;
  readonly axis: (value: number) => string;
  /** These are the steps that the axis may take. */
  readonly steps?: readonly number[];
}

/** Returns the last days of a period that fit in one chart. */
export function charted({ from, to }: Period): Period {
  const earliest = Date.parse(to) - (MAX_DAYS - 1) * DAY_MS;
  return { from: Date.parse(from) < earliest ? dayOf(earliest) : from, to };
}

/** Draws stacked bars for each day. A canvas has no text, so the same figures are in a table under it. */
export function DayChart<Row extends { key: string }>(props: Props<Row>): VNode {
  const { label, days, series, format } = props;
  const box = useRef<HTMLDivElement>(null);
  const [pointed, setPointed] = useState<string>();
  useEffect(() => (box.current ? draw(box.current, props, setPointed) : undefined), [days]);
  const row = days.rows.find(({ key }) => key === pointed);
  return (
    <div class="chart">
      <div class="row small legend">
        <span class="muted">{pointed ? date(pointed) : `${date(days.from)} to ${date(days.to)}`}</span>
        {series.map(({ label, colour, value }) => (
          <span key={label} class={`key ${colour}`}>
            {label} {pointed && <strong>{format(row ? value(row) : 0)}</strong>}
          </span>
        ))}
      </div>
      <div ref={box} class="plot" role="img" aria-label={`${label}, as bars. The table after it has the figures.`} />
      <details>
        <summary>Show as a table</summary>
        <Table
          label={label}
          rows={days.rows}
          columns={[
            { head: "Day", cell: ({ key }) => date(key) },
            ...series.map(({ label, value, href }) => ({
              head: label,
              look: "number" as const,
              cell: (row: Row) => <a href={href(row.key)}>{format(value(row))}</a>,
            })),
          ]}
        />
      </details>
    </div>
  );
}

/** Draws the chart, keeps it in step with its box and the colour scheme, and returns the function that removes it. */
function draw<Row extends { key: string }>(
  box: HTMLElement,
  { days, series, axis, steps }: Props<Row>,
  onPoint: (day: string | undefined) => void,
): () => void {
  const start = Date.parse(days.from);
  const indexes = Array.from({ length: (Date.parse(days.to) - start) / DAY_MS + 1 }, (_, index) => index);
  const dayAt = (index: number): string => dayOf(start + index * DAY_MS);
  const rows = new Map(days.rows.map((row) => [row.key, row]));
  const heightAt = (index: number, level: number): number => {
    const row = rows.get(dayAt(index));
    return row ? series.slice(0, level + 1).reduce((sum, { value }) => sum + value(row), 0) : 0;
  };
  // The tallest layer is drawn first, and each lower one over it.
  const layers = series
    .map((each, level) => ({ ...each, heights: indexes.map((index) => heightAt(index, level)) }))
    .reverse();
  const colour = (name: string) => (): string => getComputedStyle(box).getPropertyValue(`--${name}`);
  const text = { stroke: colour("muted"), font: `12px ${getComputedStyle(box).fontFamily}`, ticks: { show: false } };
  const bars = uPlot.paths.bars?.({ size: [0.72, 36] });

  const plot = new uPlot(
    {
      width: box.clientWidth,
      height: HEIGHT,
      padding: [10, 20, 0, 0],
      legend: { show: false },
      cursor: { y: false, points: { show: false }, drag: { x: false, y: false } },
      scales: {
        x: { time: false, range: [-0.5, indexes.length - 0.5] },
        y: { range: (_, __, most) => [0, most * 1.05 || 1] },
      },
      axes: [
        {
          ...text,
          size: 28,
          space: 64,
          grid: { show: false },
          incrs: [1, 2, 7, 14, 28, 56, 112, 224, 448],
          values: (_, ticks) => ticks.map((index) => shortDay(dayAt(index))),
        },
        {
          ...text,
          size: 48,
          space: 36,
          grid: { stroke: colour("line"), width: 1 },
          ...(steps && { incrs: [...steps] }),
          values: (_, ticks) => ticks.map(axis),
        },
      ],
      series: [
        {},
        ...layers.map((layer) => ({ fill: colour(layer.colour), width: 0, paths: bars, points: { show: false } })),
      ],
      hooks: { setCursor: [({ cursor: { idx } }) => onPoint(typeof idx === "number" ? dayAt(idx) : undefined)] },
    },
    [indexes, ...layers.map(({ heights }) => heights)],
    box,
  );
  plot.over.addEventListener("click", () => {
    const { idx, top = 0 } = plot.cursor;
    if (typeof idx !== "number") return;
    const layer = layers.findLast(({ heights }) => (heights[idx] ?? 0) >= plot.posToVal(top, "y")) ?? layers.at(-1);
    if (layer) go(layer.href(dayAt(idx)));
  });

  const resizes = new ResizeObserver(() => plot.setSize({ width: box.clientWidth, height: HEIGHT }));
  resizes.observe(box);
  const scheme = matchMedia("(prefers-color-scheme: dark)");
  scheme.onchange = () => plot.redraw();
  return () => {
    scheme.onchange = null;
    resizes.disconnect();
    plot.destroy();
  };
}
