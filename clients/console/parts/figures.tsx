import type { VNode } from "preact";
import { count, grouped } from "../../../system/text.ts";
import { money } from "../format.ts";
import { useLoad } from "../load.ts";
import { lastDays, thisMonth } from "../period.ts";
import { link, type Query } from "../router.ts";
import { MAX_DAYS } from "./chart.tsx";

/** Returns what stands in the place of a figure that has not loaded. */
export const missing = ({ error }: { error?: Error }): string => (error ? "Unknown" : "…");

/** Gives the headline figures of the fleet, of one person or of one install. */
export function UsageFigures({ of = {} }: { of?: Query }): VNode {
  const recent = { ...of, ...lastDays(30) };
  const spend = useLoad("GET /api/spend", { query: { ...of, ...thisMonth(), by: "day", limit: 1 } });
  const refusals = useLoad("GET /api/refusals", { query: { ...recent, by: "day", limit: MAX_DAYS } });
  const total = (name: "refused" | "observed"): string =>
    refusals.data ? grouped(refusals.data.rows.reduce((sum, row) => sum + row[name], 0)) : missing(refusals);
  const sum = spend.data?.sum;
  return (
    <>
      <Figure
        label="Spend this month"
        value={sum ? money(sum.usd) : missing(spend)}
        note={sum && count(sum.requests, "request")}
        href={link("/spend", { ...of, by: Object.keys(of).length > 0 ? "model" : undefined })}
      />
      <Figure
        label="Refused"
        value={total("refused")}
        note="in the last 30 days"
        href={link("/activity", { ...recent, outcome: "refused" })}
      />
      <Figure
        label="Only observed"
        value={total("observed")}
        note="in the last 30 days"
        href={link("/activity", { ...recent, outcome: "observed" })}
      />
    </>
  );
}

export function Figure({
  label,
  value,
  note,
  href,
}: {
  label: string;
  value: string;
  note?: string;
  href: string;
}): VNode {
  return (
    <a class="figure card" href={href}>
      <span class="muted">{label}</span> <strong>{value}</strong> {note && <span class="muted small">{note}</span>}
    </a>
  );
}
