import { INSTALL_STATES } from "../../protocol/hub/api/installs.ts";
import { exceptionStateAt } from "../exceptions/asks.ts";
import type { Hub } from "../hub.ts";
import { countByState } from "../installs/list.ts";
import { listPools } from "../pools/list.ts";
import { readHead, sumOf } from "../store/queries.ts";

type Sample = readonly [labels: Readonly<Record<string, string>>, value: number];

/** This class counts the requests that one process has answered. */
export class RequestCounts {
  readonly #counts = new Map<string, { labels: Record<string, string>; requests: number; seconds: number }>();

  add(route: string, status: number, seconds: number): void {
    const key = `${status} ${route}`;
    const count = this.#counts.get(key) ?? { labels: { route, status: String(status) }, requests: 0, seconds: 0 };
    count.requests++;
    count.seconds += seconds;
    this.#counts.set(key, count);
  }

  samples(field: "requests" | "seconds"): Sample[] {
    return [...this.#counts.values()].map((count) => [count.labels, count[field]]);
  }
}

function family(name: string, help: string, samples: readonly Sample[]): string {
  const quoted = (text: string): string => `"${text.replace(/[\\"]/g, "\\$&").replaceAll("\n", "\\n")}"`;
  const lines = samples.map(([labels, value]) => {
    const pairs = Object.entries(labels).map(([label, text]) => `${label}=${quoted(text)}`);
    return `garrison_hub_${name}${pairs.length > 0 ? `{${pairs.join(",")}}` : ""} ${value}\n`;
  });
  const type = name.endsWith("_total") ? "counter" : "gauge";
  return `# HELP garrison_hub_${name} ${help}\n# TYPE garrison_hub_${name} ${type}\n${lines.join("")}`;
}

/** Returns the metrics in Prometheus's text format. */
export async function renderMetrics(hub: Hub, requests: RequestCounts): Promise<string> {
  const { db } = hub;
  const states = await countByState(hub);
  const { pools } = await listPools(hub);
  const [policy] = await hub.policies.list(await readHead(db));
  const { entries } = await db.selectFrom("trails").select(sumOf("size").as("entries")).executeTakeFirstOrThrow();
  const { waiting } = await db
    .selectFrom("exceptions")
    .select(({ fn }) => fn.countAll<number>().as("waiting"))
    .where(exceptionStateAt(hub.clock()), "=", "waiting")
    .executeTakeFirstOrThrow();
  const parts = pools.flatMap(({ team, poolUsd, sealedUsd, outstandingUsd, freeUsd }) =>
    Object.entries({ cap: poolUsd, sealed: sealedUsd, outstanding: outstandingUsd, free: freeUsd }).map(
      ([part, usd]): Sample => [{ team, part }, usd],
    ),
  );
  return [
    family(
      "installs",
      "Installs by state.",
      INSTALL_STATES.map((state) => [{ state }, states.get(state) ?? 0]),
    ),
    family("entries", "Entries in the database.", [[{}, entries]]),
    family("exceptions_waiting", "Requests that wait for a decision.", [[{}, waiting]]),
    family("pool_usd", "This month's pools.", parts),
    family(
      "policy_expiry_timestamp_seconds",
      "When the newest policy expires.",
      policy ? [[{}, policy.expires_at / 1000]] : [],
    ),
    family("polls", "Long polls that this process holds.", [[{}, hub.waiters.count]]),
    family("requests_total", "Requests that this process has answered.", requests.samples("requests")),
    family("request_seconds_total", "The time that they took.", requests.samples("seconds")),
  ].join("");
}
