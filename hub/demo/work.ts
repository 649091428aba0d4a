import { hash } from "node:crypto";
import type { EntryFields } from "../../protocol/trail/line.ts";
import { DAY_MS } from "../../system/clock.ts";

const HOUR_MS = 3_600_000;
const AGENTS = ["claude", "claude", "codex", "gemini", "opencode"];
const MODELS = [
  { model: "large-model", usdPerMillion: 9 },
  { model: "medium-model", usdPerMillion: 3 },
  { model: "medium-model", usdPerMillion: 3 },
  { model: "small-model", usdPerMillion: 0.8 },
];
const DENIED = [
  { rule: "no-force-push", command: "git push --force" },
  { rule: "no-publish", command: "npm publish" },
  { rule: "no-publish", command: "npm publish" },
  { rule: "no-production", command: "kubectl delete" },
];
const REFUSED = [
  { gate: "content", decision: "content", rule: ".env*", reason: "The file is excluded by the policy." },
  { gate: "budget", decision: "budget", rule: "budget.usd_per_month", reason: "This month's budget is spent." },
];

export interface Event {
  readonly time: number;
  readonly fields: EntryFields & { readonly usd?: number };
}

/** Generates what one install did between two times, oldest first. The same seed gives the same work. */
export function generateWork(seed: string, team: string, from: number, to: number): Event[] {
  let draws = 0;
  const random = (): number => hash("sha256", `${seed} ${draws++}`, "buffer").readUInt32BE() / 2 ** 32;
  const pick = <Item>(items: readonly Item[]): Item => items[Math.floor(random() * items.length)] as Item;
  const [agent, keenness] = [pick(AGENTS), 0.4 + random()];

  const one = (time: number, roll: number): Event["fields"] => {
    const work = { team, remote: `git.demo.example/${team}/${pick(["api", "api", "web", "tools"])}` };
    const { model, usdPerMillion } = pick(MODELS);
    const tokens = Math.round(20_000 + random() * 600_000 * keenness);
    const cost = { model, tokens, usd: Math.round(tokens * usdPerMillion) / 1e6 };
    const call = { kind: "tool", ...work, agent, tool: "bash", decidedBy: "rule" };
    if (roll < 0.36) return { kind: "request_result", ...work, agent, outcome: "ok", ...cost };
    if (roll < 0.56) return { kind: "turn", ...work, outcome: "end_turn", ...cost };
    if (roll < 0.68) {
      const [since, until] = [time - HOUR_MS, time].map((each) => new Date(each).toISOString());
      return {
        kind: "spend",
        ...work,
        model: "small-model",
        requests: Math.ceil(tokens / 2000),
        tokens,
        usd: Math.round(tokens * 0.8) / 1e6,
        since,
        until,
      };
    }
    if (roll < 0.88) return { ...call, decision: "allow", rule: "tests", command: "npm test" };
    if (roll < 0.93) return { ...call, decision: "deny", ...pick(DENIED) };
    if (roll < 0.95) return { kind: "refusal", ...work, work: "turn", ...pick(REFUSED) };
    return {
      kind: "observed",
      ...work,
      work: "turn",
      tool: "bash",
      decision: "deny",
      rule: pick(["no-curl", "no-curl", "no-global-installs"]),
    };
  };

  const times: number[] = [];
  for (let day = from - (from % DAY_MS); day < to; day += DAY_MS) {
    const busy = [0, 6].includes(new Date(day).getUTCDay()) ? 1.5 : 9;
    for (let left = Math.floor(random() * busy * keenness + 0.5); left > 0; left--)
      times.push(Math.floor(day + (7 + random() * 11) * HOUR_MS));
  }
  const earlier = times.filter((time) => time > from && time < to).sort((a, b) => a - b);
  const events = earlier.map((time) => ({ time, fields: one(time, random()) }));
  // Every install ends with some spend, so that even a month's first hour has something to show.
  return [...events, { time: to, fields: one(to, random() * 0.68) }];
}
