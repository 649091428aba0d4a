import { basename } from "node:path";
import type { Methods } from "../../../protocol/methods/index.ts";
import type { AgentReadiness, RunStart, RunTotals, RunView } from "../../../protocol/methods/run.ts";
import { CODE, RpcError } from "../../../protocol/rpc/errors.ts";
import { abortable } from "../../../system/abort.ts";
import { UsageError } from "../../../system/exit.ts";
import type { WatchDependencies } from "../../../system/git/commit-watch.ts";
import { CommitWatch } from "../../../system/git/commit-watch.ts";
import { type Log, logBug } from "../../../system/log.ts";
import { SandboxError } from "../../../system/sandbox/plan.ts";
import { Scratch } from "../../../system/sandbox/scratch.ts";
import type { RelayCaller } from "../../admission/model/relay/request.ts";
import type { RunAdmission } from "../../admission/run/index.ts";
import type { PlannedRun, RunSandboxes } from "../../admission/run/sandbox.ts";
import { sealableWord } from "../../admission/sealable.ts";
import type { Client } from "../../conversation/session.ts";
import { failureOf } from "../../store/database.ts";
import type { KeyRow } from "../../store/gateway.ts";
import type { RunRow, RunRows } from "../../store/runs.ts";
import { AGENTS } from "../agents/index.ts";
import type { Conversations } from "../conversations.ts";
import type { Keys, KeyWish } from "../keys.ts";
import type { RunCalls } from "./calls.ts";
import { type LaunchPlaces, prepareLaunch } from "./launch.ts";
import { Run } from "./run.ts";
import { statePath } from "./states.ts";
import { addEntry, newTotals } from "./totals.ts";

const MOST_RUNS = 64;

export interface RunsDependencies {
  readonly admission: RunAdmission;
  readonly sandboxes: RunSandboxes;
  readonly rows: RunRows;
  readonly git: WatchDependencies;
  readonly places: LaunchPlaces;
  readonly log: Log;
  readonly gateway: {
    readonly keys: Keys;
    readonly conversations: Conversations;
    draftKey(wish: KeyWish): { row: KeyRow; secret: string };
    /** Returns the gateway's URL. */
    listen(): Promise<string>;
    endRequests(key: KeyRow): Promise<void>;
  };
}

/** Starts and ends the runs of `garrison run`. A run lives as long as its client, and outlives the daemon. */
export class Runs {
  readonly #deps: RunsDependencies;
  readonly #live = new Map<string, Run>();
  readonly #ending = new Map<Run, Promise<void>>();
  #stopping = false;

  constructor(deps: RunsDependencies) {
    this.#deps = deps;
    deps.admission.watch((sessionId, entry) => {
      const run = this.#live.get(sessionId.split(":")[0] ?? "");
      if (!run) return;
      addEntry(run.row.totals, entry);
      run.unsaved = true;
    });
  }

  /** Takes over the runs that the last daemon left. */
  async recover(): Promise<void> {
    const { rows, gateway } = this.#deps;
    let left: RunRow[] = [];
    failureOf(() => (left = rows.all()));
    for (const row of left) {
      const key = gateway.keys.all.find(({ id }) => id === row.id);
      const run = key && this.#hold(row, key);
      // Its folder may have gone with a boot, and then so has the run.
      if (run) await run.proxy.listen(run.proxySocket).catch(() => this.#end(run, null));
      else failureOf(() => rows.remove(row.id));
    }
    await this.settle();
  }

  /** Admits a run, plans it and seals its start. It throws `Refused`. */
  async start(wish: Methods["_garrison/run/start"]["params"], client: Client, signal: AbortSignal): Promise<RunStart> {
    const { admission, sandboxes, rows, places, gateway } = this.#deps;
    if (this.#live.size >= MOST_RUNS)
      throw new RpcError(CODE.invalidRequest, `${MOST_RUNS} runs are live, which is the limit. End one first.`);
    const { row: draft, secret } = gateway.draftKey(wish);
    const { session, ...caller } = this.#callerOf(draft);
    const label = sealableWord({ session }, basename(wish.program).replace(/\.(exe|[cm]?js)$/, ""));
    const agent = AGENTS.find(({ name }) => name === label)?.run;
    const admitted = await admission.admit(
      { ...caller, session, agent: label, dialects: agent?.dialects ?? [] },
      signal,
    );
    const key: KeyRow = { ...draft, label, run: admitted.probe.available ? "sandboxed" : "unsandboxed" };
    const gatewayPort = Number(new URL(await gateway.listen()).port);

    const scratch = new Scratch();
    let planned: PlannedRun | undefined;
    let run: Run | undefined;
    try {
      const env = client.env ?? {};
      const forbidden = sandboxes.forbidden(key.root);
      const access = { port: gatewayPort, key: secret };
      const launch = prepareLaunch({ ...wish, agent, admitted, access, places, scratch, env, forbidden });
      planned = await sandboxes.plan(admitted, launch, { client: env, gatewayPort, scratch, signal });
      const { plan, mountPoints, excluded } = planned;
      const { hooked, asks, warnings } = launch;
      const { state: commits } = await CommitWatch.start(key.root, this.#deps.git);
      await admission.sealStart(admitted, hooked);
      const row = {
        ...{ id: key.id, pid: wish.pid, hooked, asks, gatewayPort, mountPoints, commits },
        ...{ scratch: scratch.folder, watched: "watched" in plan ? plan.watched : [], totals: newTotals(excluded) },
      };
      run = this.#hold(row, key);
      run.client = client;
      rows.save(row);
      gateway.keys.add(key);
      await run.proxy.listen(run.proxySocket);
      signal.throwIfAborted();
      return { id: key.id, gatewayPort, proxySocket: run.proxySocket, plan, warnings };
    } catch (error) {
      await (run ? this.#end(run, null) : scratch.remove());
      if (error instanceof UsageError) throw new RpcError(CODE.invalidParams, error.message);
      throw error instanceof SandboxError ? await admission.refuse(admitted.work, "sandbox", error.message) : error;
    } finally {
      planned?.release();
    }
  }

  attach(id: string, client: Client): void {
    this.#find(id, client).client = client;
  }

  /** Resolves with the reason once the run must end. */
  watch(id: string, client: Client, signal: AbortSignal): Promise<string> {
    const run = this.#find(id, client);
    return abortable(new Promise((resolve) => (run.onHalt = resolve)), signal);
  }

  halt(reason: string): void {
    for (const run of this.#live.values()) {
      run.proxy.followPolicy();
      run.onHalt?.(reason);
    }
  }

  async end(id: string, client: Client, exitCode: number | null): Promise<RunTotals> {
    const run = this.#find(id, client);
    await this.#end(run, exitCode);
    return run.row.totals;
  }

  /** Ends the runs of a client that has gone. The daemon's own stop ends none. */
  release(client: Client): void {
    if (this.#stopping) return;
    for (const run of this.#live.values()) if (run.client === client) void this.#end(run, null);
  }

  /** Ends the runs that were lost, applies the policy to open connections, and stores the totals. */
  async settle(): Promise<void> {
    if (this.#stopping) return;
    const runs = [...this.#live.values()];
    for (const run of runs) run.proxy.followPolicy();
    for (const run of runs) if (!this.#ending.has(run)) void run.sealCommitsIfDue();
    this.save();
    await Promise.all(runs.filter((run) => run.lost).map((run) => this.#end(run, null)));
  }

  save(): void {
    for (const run of this.#live.values())
      if (run.unsaved && !this.#ending.has(run)) run.unsaved = !!failureOf(() => this.#deps.rows.save(run.row));
  }

  /** Stops serving the runs, and leaves them to the next daemon. */
  async stop(): Promise<void> {
    this.#stopping = true;
    for (const run of this.#live.values()) run.proxy.close();
    await Promise.all(this.#ending.values());
  }

  list(): RunView[] {
    return [...this.#live.values()].map((run) => run.view());
  }

  /** Says whether a live run has this state folder. */
  usesState(folder: string): boolean {
    return [...this.#live.values()].some(
      ({ key }) => statePath(this.#deps.places.states, key.label, key.root) === folder,
    );
  }

  callsOf(id: string): RunCalls | undefined {
    return this.#live.get(id)?.calls;
  }

  /** Says for each known agent whether it could run in `cwd`. It seals nothing. */
  async readiness(cwd: string, signal: AbortSignal): Promise<AgentReadiness[]> {
    const { admission, gateway } = this.#deps;
    const caller = this.#callerOf(gateway.draftKey({ cwd }).row);
    const agents: AgentReadiness[] = [];
    for (const { name, run } of AGENTS)
      if (run)
        agents.push({ name, ...(await admission.preview({ ...caller, agent: name, dialects: run.dialects }, signal)) });
    return agents;
  }

  #callerOf(key: KeyRow): RelayCaller {
    return this.#deps.gateway.conversations.callerFor(key, "", {});
  }

  #hold(row: RunRow, key: KeyRow): Run {
    const { admission, sandboxes, git } = this.#deps;
    const run = new Run({ git, row, key, caller: this.#callerOf(key), admission, sandboxes });
    this.#live.set(row.id, run);
    return run;
  }

  #find(id: string, client: Client): Run {
    const run = this.#live.get(id);
    if (run && (run.client ?? client) === client) return run;
    throw new RpcError(CODE.invalidParams, "No run with that id is live, or another client holds it.");
  }

  #end(run: Run, exitCode: number | null): Promise<void> {
    const { rows, gateway, log } = this.#deps;
    const steps = async (): Promise<void> => {
      // The row stays if the key's end is not stored, so that the next daemon ends the key again.
      const unstored = failureOf(() => gateway.keys.revoke(run.key));
      await gateway.endRequests(run.key);
      await run.finish(exitCode);
      if (!unstored) failureOf(() => rows.remove(run.row.id));
      gateway.keys.prune();
    };
    const ending =
      this.#ending.get(run) ??
      steps()
        .catch((error: unknown) => void logBug(log, error, "ending a run"))
        .finally(() => {
          this.#live.delete(run.row.id);
          this.#ending.delete(run);
        });
    this.#ending.set(run, ending);
    return ending;
  }
}
