import { DISPOSITIONS } from "../../../protocol/directive/judge.ts";
import { count } from "../output.ts";
import { table } from "../table.ts";
import { type Run, STAGES } from "./scoring.ts";
import type { Trial } from "./scratch-daemon.ts";
import type { TrialResult } from "./tally.ts";
import type { Rate } from "./wilson.ts";

export function progressLine({ provider, scenario, section }: Trial, run: Run): string {
  const subject = `${provider.name}, ${label(scenario.name, section)}`;
  if ("failure" in run) return `${subject}: not scored (${run.failure.kind}). ${run.failure.reason}`;
  const mark = (passed: boolean): string => (passed ? "pass" : "fail");
  const checks = Object.entries(run.checks).map(
    ([name, { first, enforced }]) => `${name}: first ${mark(first)}, enforced ${mark(enforced)}`,
  );
  return `${subject}: ${checks.join("; ")}`;
}

export function formatResults(results: readonly TrialResult[]): string {
  const blocks = [...new Set(results.map(({ provider }) => provider))].flatMap((name) => {
    const own = results.filter(({ provider }) => provider === name);
    return [`${name} (${own[0]?.model})`, checksTable(own), directivesTable(own), failures(own)];
  });
  const key = 'Brackets hold Wilson 95% intervals. "Infra" counts infrastructure failures, which are in no rate.';
  return [...blocks, key].filter(Boolean).join("\n\n");
}

function checksTable(results: readonly TrialResult[]): string {
  const rows = results.flatMap(({ scenario, section, checks, redirects, infrastructure }) => {
    const marks = Object.entries(checks).map(([name, { first, enforced }]) => [name, share(first), share(enforced)]);
    // What belongs to the scenario is given once, so that the columns add up.
    return (marks.length > 0 ? marks : [["-", "-", "-"]]).map((cells, index) =>
      index === 0
        ? [label(scenario, section), ...cells, String(redirects ?? "-"), String(infrastructure.length)]
        : ["", ...cells],
    );
  });
  return table([["Scenario", "Check", "First attempt", "Enforced", "Redirects", "Infra"], ...rows], 2);
}

function directivesTable(results: readonly TrialResult[]): string {
  const rows = results.flatMap(({ scenario, section, directive }) =>
    directive
      ? STAGES.map((stage) => [
          stage === "first" ? label(scenario, section) : "",
          stage,
          ...DISPOSITIONS.map((name) => String(directive[stage].dispositions[name])),
          `${Math.round(directive[stage].meanMinutesPlanned)} of ${directive.capacityMinutes ?? "any"}`,
        ])
      : [],
  );
  return rows.length > 0 ? table([["Commitments", "Stage", ...DISPOSITIONS, "Mean minutes planned"], ...rows], 2) : "";
}

function failures(results: readonly TrialResult[]): string {
  const all = results.flatMap(({ infrastructure }) => infrastructure.map(({ kind, reason }) => `(${kind}): ${reason}`));
  const times = (line: string): number => all.filter((each) => each === line).length;
  return [...new Set(all)].map((line) => `${count(times(line), "run")} not scored ${line}`).join("\n");
}

function share({ passed, of, rate, interval }: Rate): string {
  const percent = (value: number): number => Math.round(value * 100);
  return rate === null || !interval ? "-" : `${passed}/${of} ${percent(rate)}% [${interval.map(percent).join("-")}]`;
}

function label(scenario: string, section: Trial["section"]): string {
  return section ? `${scenario} (section ${section})` : scenario;
}
