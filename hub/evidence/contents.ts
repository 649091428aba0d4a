import type { ReplyOf } from "../../protocol/hub/api/index.ts";
import { HUB_LOG, type InstallState } from "../../protocol/hub/api/installs.ts";
import { DAY_MS } from "../../system/clock.ts";
import type { Hub } from "../hub.ts";
import { stateAt } from "../installs/list.ts";
import { PERSON_NAME } from "../people/people.ts";
import type { PolicySummary } from "../policies/cache.ts";
import { type Period, periodOf } from "../reports/filters.ts";
import { readHead } from "../store/queries.ts";
import type { InstallRow, TrailRow } from "../store/tables.ts";

export type InstallTrail = TrailRow &
  Pick<InstallRow, "host" | "team" | "flag" | "flag_detail"> & { person: string | null; state: InstallState };

export interface Contents extends Period {
  readonly trails: readonly InstallTrail[];
  readonly policies: readonly PolicySummary[];
}

/** Finds the cosigned trails with an entry in the period, and the policies that were published by its end. */
export async function findContents({ db, clock, policies }: Hub, asked: Partial<Period>): Promise<Contents> {
  const period = periodOf(asked, clock());
  const [start, end] = [Date.parse(period.from), Date.parse(period.to) + DAY_MS];
  const trails = await db
    .selectFrom("trails")
    .innerJoin("installs", "installs.id", "trails.install_id")
    .leftJoin("people", "people.id", "person_id")
    .selectAll("trails")
    .select(["host", "team", "flag", "flag_detail", PERSON_NAME.as("person"), stateAt(clock()).as("state")])
    .where("signed", ">", 0)
    .where(({ exists, selectFrom }) =>
      exists(
        selectFrom("entries")
          .select("seq")
          .whereRef("entries.install_id", "=", "trails.install_id")
          .whereRef("entries.trail", "=", "trails.number")
          .where("time", ">=", start)
          .where("time", "<", end),
      ),
    )
    .orderBy("trails.install_id")
    .orderBy("number")
    .execute();
  const all = await policies.list(await readHead(db));
  // A policy that a restored hub recovered was published at some unknown time before.
  return { ...period, trails, policies: all.filter((each) => each.published_at < end || each.published_by === null) };
}

export function findLog({ db }: Hub): Promise<TrailRow[]> {
  return db.selectFrom("trails").selectAll().where("install_id", "=", HUB_LOG).orderBy("number").execute();
}

export async function countEvidence(hub: Hub, asked: Partial<Period>): Promise<ReplyOf<"GET /api/evidence">> {
  const { from, to, trails, policies } = await findContents(hub, asked);
  const installsOf = (rows: readonly TrailRow[]): number => new Set(rows.map(({ install_id }) => install_id)).size;
  const entriesOf = (rows: readonly TrailRow[]): number => rows.reduce((sum, { signed }) => sum + signed, 0);
  return {
    from,
    to,
    installs: installsOf(trails),
    flagged: installsOf(trails.filter(({ flag }) => flag !== null)),
    trails: trails.length,
    entries: entriesOf(trails),
    policies: policies.length,
    logEntries: entriesOf(await findLog(hub)),
  };
}
