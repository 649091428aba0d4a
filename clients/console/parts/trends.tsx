import type { VNode } from "preact";
import { grouped } from "../../../system/text.ts";
import { compact, money } from "../format.ts";
import { useLoad } from "../load.ts";
import type { Period } from "../period.ts";
import { link, type Query } from "../router.ts";
import { charted, DayChart, MAX_DAYS } from "./chart.tsx";
import { Empty, Loaded } from "./states.tsx";

const WHOLE_STEPS = [0, 1, 2, 3, 4, 5, 6, 7, 8].flatMap((power) => [1, 2, 5].map((step) => step * 10 ** power));

interface Props {
  readonly period: Period;
  readonly filters?: Query;
}

export function SpendTrend({ period, filters }: Props): VNode {
  const spend = useLoad("GET /api/spend", { query: { ...filters, ...charted(period), by: "day", limit: MAX_DAYS } });
  const href = (day: string): string => link("/spend", { ...filters, from: day, to: day, by: "install" });
  return (
    <Loaded from={spend}>
      {(days) =>
        days.rows.length === 0 ? (
          <Empty title="No spend in this period">Spend shows here once an install has used a model and synced.</Empty>
        ) : (
          <DayChart
            label="Spend by day"
            days={days}
            format={money}
            axis={(usd) => `$${usd < 10 ? +usd.toFixed(6) : compact(usd)}`}
            series={[{ label: "Spend", colour: "spent", value: ({ usd }) => usd, href }]}
          />
        )
      }
    </Loaded>
  );
}

export function RefusalTrend({ period, filters }: Props): VNode {
  const refusals = useLoad("GET /api/refusals", {
    query: { ...filters, ...charted(period), by: "day", limit: MAX_DAYS },
  });
  const href =
    (outcome: string) =>
    (day: string): string =>
      link("/activity", { ...filters, from: day, to: day, outcome });
  return (
    <Loaded from={refusals}>
      {(days) =>
        days.rows.length === 0 ? (
          <Empty title="Nothing was refused in this period">
            What a rule stops, or would stop in observe mode, shows here.
          </Empty>
        ) : (
          <DayChart
            label="Refusals by day"
            days={days}
            format={grouped}
            axis={compact}
            steps={WHOLE_STEPS}
            series={[
              { label: "Refused", colour: "refused", value: ({ refused }) => refused, href: href("refused") },
              { label: "Only observed", colour: "observed", value: ({ observed }) => observed, href: href("observed") },
            ]}
          />
        )
      }
    </Loaded>
  );
}
