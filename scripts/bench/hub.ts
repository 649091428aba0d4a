import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import pg from "pg";
import { SimulatedInstall } from "../../hub/demo/simulated-install.ts";
import { MAX_SYNC_ENTRIES } from "../../protocol/hub/calls.ts";
import { type Cluster, newDatabase, query, startPostgres } from "../postgres.ts";
import { type Contender, compare, type Figure, interleave, percentile } from "./figures.ts";
import { type HubProcess, HubStand } from "./hub-stand.ts";
import { sampleEntry } from "./trail-samples.ts";

const INSTALLS = 5000;
const TEAMS = 20;
const REVOCATIONS = 300;
/** Each install has this many entries in the smaller of two databases, and ten times as many in the other. */
const ENTRIES = 10;
/** An idle daemon syncs this often. */
const SYNC_MS = 5 * 60_000;

interface Member {
  readonly install: SimulatedInstall;
  readonly team: string;
}

/** Measures hub processes on PostgreSQL, with simulated installs that sign every request and keep real trails. */
export async function benchHub(): Promise<Figure[]> {
  const cluster = await startPostgres();
  return HubStand.with((stand) => measure(stand, cluster)).finally(cluster.remove);
}

async function measure(stand: HubStand, cluster: Cluster): Promise<Figure[]> {
  const database = await newDatabase(cluster.url);
  const first = await stand.serve(database);
  const fleet = await enrolFleet(stand);
  await syncAll(fleet, ENTRIES);
  await first.stop();
  const smaller = await newDatabase(cluster.url, database);
  const hub = await stand.serve(database);
  await syncAll(fleet, 10 * ENTRIES);
  const syncsASecond = await syncAll(fleet, 10 * ENTRIES + 1);
  for (const each of [database, smaller]) await query(each, "VACUUM ANALYZE");

  const small = await stand.serve(smaller, { elsewhere: true });
  const lists = await benchLists(stand, small);
  await small.stop();
  const [{ bytes = 0 } = {}] = await query<{ bytes: number }>(
    database,
    "SELECT (pg_total_relation_size('entries') / count(*))::int AS bytes FROM entries",
  );
  const ingest = await benchIngest(fleet, database);
  // The bulk load would otherwise still be reaching the disk.
  await query(database, "CHECKPOINT");
  const revocation = await benchRevocation(stand, fleet, await stand.serve(database, { elsewhere: true }));
  return [
    { ...revocation, detail: `${revocation.detail}; the hub with the polls has ${hub.residentMb().toFixed(0)} MB` },
    { ...ingest, detail: `${ingest.detail}; ${bytes} bytes an entry; ${syncsASecond} syncs of one entry a second` },
    ...lists,
  ];
}

async function enrolFleet(stand: HubStand): Promise<Member[]> {
  const teams = Array.from({ length: TEAMS }, (_, index) => `team${index}`);
  const tables = teams.map((name) => `[[teams]]\nname = "${name}"\npool = { usd_per_month = 10_000 }`);
  await stand.publish(['name = "bench"\nversion = 1', ...tables].join("\n"));
  const fleet: Member[] = [];
  for (const team of teams) {
    const { token } = await stand.call("POST /api/tokens/enrolment", { body: { team, uses: INSTALLS / TEAMS } });
    const members = Array.from({ length: INSTALLS / TEAMS }, () => ({ team, install: new SimulatedInstall(stand) }));
    await pLimit(8).map(members, ({ install }) => install.enrol({ enrolmentToken: token }));
    fleet.push(...members);
  }
  return fleet.sort((a, b) => (a.install.id < b.install.id ? -1 : 1));
}

let samples = 100;

function fill({ install, team }: Member, size: number): void {
  while (install.lines.length < size) install.seal({ ...sampleEntry(samples++), team });
}

/** Has every install bring its trail to a size, and report some spend. Returns the syncs a second. */
async function syncAll(fleet: readonly Member[], size: number): Promise<number> {
  const start = performance.now();
  await pLimit(8).map(fleet, async (member) => {
    const { lease } = member.install.grant ?? {};
    fill(member, size);
    const { grant } = await member.install.sync({
      lease: lease ? { id: lease.id, used: size * 1000, returned: 0 } : null,
    });
    if (grant.trail?.size !== size) throw new Error("The hub did not take every entry.");
  });
  return Math.round((1000 * fleet.length) / (performance.now() - start));
}

async function timed(step: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await step();
  return performance.now() - start;
}

async function benchLists(stand: HubStand, small: HubProcess): Promise<Figure[]> {
  const lists: Record<string, (address: string) => Promise<unknown>> = {
    "List of installs": (at) => stand.call("GET /api/installs", { query: { sort: "host" } }, at),
    "Month's spend by team": (at) => stand.call("GET /api/spend", { query: { by: "team" } }, at),
  };
  const figures: Figure[] = [];
  for (const [name, list] of Object.entries(lists)) {
    const pair = [() => timed(() => list(stand.url)), () => timed(() => list(small.address))] as const;
    figures.push(
      compare(`${name}, ten times the entries`, await interleave(pair, { warmUp: 300, pairs: 300 }), 0.5, {
        most: 1.2,
      }),
    );
  }
  return figures;
}

/** The floor is one INSERT of the same rows, into a table with the same columns and indexes. */
async function benchIngest(fleet: readonly Member[], database: string): Promise<Figure> {
  const client = new pg.Client(database);
  await client.connect();
  await client.query("CREATE TABLE bare (LIKE entries INCLUDING ALL)");
  const withBatch = (index: number): Member => {
    const member = fleet[index] as Member;
    fill(member, (member.install.grant?.trail?.size ?? 0) + MAX_SYNC_ENTRIES);
    return member;
  };
  const hub: Contender = (index) => {
    const { install } = withBatch(index);
    const signed = install.signSync();
    return timed(async () => {
      const reply = await install.send("sync", signed);
      if (reply.status !== "granted" || !reply.cosigned) throw new Error("The hub did not take a batch.");
    });
  };
  const bare: Contender = (index) => {
    const { install, team } = withBatch(index);
    const rows = install.lines.slice(-MAX_SYNC_ENTRIES).map((line) => {
      const { seq, time, kind, gate = null } = JSON.parse(line);
      return [install.id, 1, seq, Date.parse(time), kind, team, gate && "refused", gate, line];
    });
    const places = rows.map((row, at) => `(${row.map((_, column) => `$${at * row.length + column + 1}`).join()})`);
    const [text, values] = [`INSERT INTO bare VALUES ${places.join()}`, rows.flat()];
    return timed(() => client.query(text, values));
  };
  const times = await interleave([hub, bare], { warmUp: 50, pairs: 200 }).finally(() => client.end());
  const [taken = 0, inserted = 0] = times.map((each) => Math.round((1000 * MAX_SYNC_ENTRIES) / percentile(each, 0.5)));
  const detail = `${taken} against bare inserts' ${inserted}`;
  return {
    name: "Entries taken a second, in batches of 500",
    detail,
    value: taken / inserted,
    unit: "x",
    target: { least: 0.334 },
  };
}

/** Every install holds a poll at one hub, and syncs when a daemon would. The admin revokes through another hub. */
async function benchRevocation(stand: HubStand, fleet: readonly Member[], other: HubProcess): Promise<Figure> {
  const over = new AbortController();
  setMaxListeners(0, over.signal);
  const onRevoked = new Map<string, () => void>();
  const live = async ({ install }: Member, index: number): Promise<void> => {
    let due = performance.now() + (SYNC_MS * index) / fleet.length;
    await sleep(5 * index);
    while (!over.signal.aborted) {
      const news = await install.wait(over.signal).catch((error) => over.signal.aborted || Promise.reject(error));
      if (over.signal.aborted || (!news && performance.now() < due)) continue;
      due = performance.now() + SYNC_MS;
      if ((await install.sync()).grant.seat === "revoked") return onRevoked.get(install.id)?.();
    }
  };
  const lives = Promise.all(fleet.map(live));
  // The polls begin over 25 seconds, so from then on they end and begin again at their usual rate.
  await Promise.race([lives, sleep(5 * fleet.length + 1000)]);
  const times: number[] = [];
  for (let count = 0; count < REVOCATIONS; count++) {
    const { id } = (fleet[(count * 1009) % fleet.length] as Member).install;
    const known = new Promise<void>((resolve) => onRevoked.set(id, resolve));
    times.push(
      await timed(() =>
        Promise.all([
          stand.call("POST /api/installs/:id/revoke", { params: { id } }, other.address),
          Promise.race([known, lives]),
        ]),
      ),
    );
  }
  over.abort();
  await lives;
  const name = `Revocation among ${fleet.length}, 99th percentile`;
  return {
    name,
    detail: `median ${percentile(times, 0.5).toFixed(0)} ms, slowest ${Math.max(...times).toFixed(0)} ms`,
    value: percentile(times, 0.99),
    unit: " ms",
    target: { most: 2000 },
  };
}
