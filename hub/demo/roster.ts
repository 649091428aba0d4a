import { monthAt } from "../../protocol/hub/values.ts";
import { DAY_MS } from "../../system/clock.ts";
import type { Identity } from "../people/people.ts";
import { type Event, generateWork } from "./work.ts";

export const HISTORY_DAYS = 35;
export const SILENT_DAYS = 5;

/** Each team has this many installs, and has spent this share of its pool. */
const TEAMS = {
  platform: { size: 12, spent: 0.58 },
  payments: { size: 9, spent: 0.41 },
  contractors: { size: 6, spent: 0.92 },
  ci: { size: 4, spent: 0.3 },
};

export type Fate = "ok" | "silent" | "lapsed" | "forked" | "rolled_back" | "revoked" | "teamless";

const FATES: Readonly<Record<string, Fate>> = {
  "platform-5": "silent",
  "platform-9": "rolled_back",
  "payments-4": "silent",
  "payments-7": "lapsed",
  "contractors-6": "revoked",
  "ci-3": "forked",
};

/** This describes one generated install, with all that it will do. */
export interface Member {
  readonly host: string;
  readonly team: string;
  /** A machine has none, and enrols with a token. */
  readonly identity: Identity | undefined;
  readonly fate: Fate;
  readonly work: readonly Event[];
}

export function identityOf(name: string, group: string): Identity {
  const subject = name.toLowerCase().replace(" ", "-");
  return { issuer: "generated", subject, name, email: `${subject}@demo.example`, groups: [group] };
}

export function makeRoster(now: number): Member[] {
  let people = 0;
  const nextPerson = (group: string): Identity => identityOf(`Developer ${String(++people).padStart(2, "0")}`, group);
  const members = Object.entries(TEAMS).flatMap(([team, { size }]) =>
    Array.from({ length: size }, (_, index): Member => {
      const name = `${team}-${index + 1}`;
      const fate = FATES[name] ?? "ok";
      const end = now - (fate === "silent" || fate === "lapsed" ? (SILENT_DAYS + 1) * DAY_MS : (index + 1) * 47_000);
      return {
        host: `${team}-${team === "ci" ? "runner" : "laptop"}-${String(index + 1).padStart(2, "0")}`,
        team,
        identity: team === "ci" ? undefined : nextPerson(team),
        fate,
        work: generateWork(name, team, now - HISTORY_DAYS * DAY_MS, end),
      };
    }),
  );
  return [...members, { host: "sales-laptop-01", team: "", identity: nextPerson("sales"), fate: "teamless", work: [] }];
}

export function spentInMonth(work: readonly Event[], now: number): number {
  return work.reduce((sum, { time, fields }) => sum + (monthAt(time) === monthAt(now) ? (fields.usd ?? 0) : 0), 0);
}

/** Sizes each pool from this month's work, so that one is near its end on any day. */
export function poolsFor(roster: readonly Member[], now: number): Map<string, number> {
  return new Map(
    Object.entries(TEAMS).map(([name, { spent }]) => {
      const work = roster.flatMap(({ team, work }) => (team === name ? work : []));
      return [name, Number(Math.max(1, spentInMonth(work, now) / spent).toPrecision(2))];
    }),
  );
}
