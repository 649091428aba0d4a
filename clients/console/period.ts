import { DAY_MS } from "../../system/clock.ts";
import { dayOf } from "./format.ts";
import type { Query } from "./router.ts";

/** A period is whole days in UTC, with both ends included. */
export type Period = { readonly from: string; readonly to: string };

export function lastDays(days: number): Period {
  return { from: dayOf(Date.now() - (days - 1) * DAY_MS), to: dayOf(Date.now()) };
}

const monthUpTo = (to: string): Period => ({ from: `${to.slice(0, 7)}-01`, to });

export const thisMonth = (): Period => monthUpTo(dayOf(Date.now()));

/** Returns all the days of a month, such as 2030-02. */
export function wholeMonth(month: string): Period {
  return monthUpTo(dayOf(Date.UTC(Number(month.slice(0, 4)), Number(month.slice(5)), 0)));
}

export function presets(): [label: string, period: Period][] {
  return [
    ["This month", thisMonth()],
    ["Last month", monthUpTo(dayOf(Date.parse(thisMonth().from) - DAY_MS))],
    ["Last 7 days", lastDays(7)],
    ["Last 30 days", lastDays(30)],
    ["Last 90 days", lastDays(90)],
    ["Last 365 days", lastDays(365)],
  ];
}

/** The usual period gives each end that the URL lacks, unless it would then end before it starts. */
export function periodIn({ from, to }: Query, usual: Period): Period {
  if (from === undefined && to !== undefined && to < usual.from) return monthUpTo(to);
  return { from: from ?? usual.from, to: to ?? (from !== undefined && from > usual.to ? from : usual.to) };
}
