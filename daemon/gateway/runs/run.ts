import { uptime } from "node:os";
import { join } from "node:path";
import pLimit from "p-limit";
import type { RunView } from "../../../protocol/methods/run.ts";
import { attempt } from "../../../system/errors.ts";
import type { WatchDependencies } from "../../../system/git/commit-watch.ts";
import { CommitWatch } from "../../../system/git/commit-watch.ts";
import { Scratch } from "../../../system/sandbox/scratch.ts";
import { restoreWatched } from "../../../system/sandbox/watched.ts";
import type { RelayCaller } from "../../admission/model/relay/request.ts";
import type { RunAdmission } from "../../admission/run/index.ts";
import type { RunProxy } from "../../admission/run/proxy.ts";
import type { RunSandboxes } from "../../admission/run/sandbox.ts";
import type { Client } from "../../conversation/session.ts";
import type { KeyRow } from "../../store/gateway.ts";
import type { RunRow } from "../../store/runs.ts";
import { RunCalls } from "./calls.ts";
import { addOnce } from "./totals.ts";

/** The time of a boot is only known this well, since the clock may have been set since. */
const BOOT_SLACK_MS = 60_000;

const COMMIT_LOOK_MS = 10_000;

export interface RunParts {
  readonly git: WatchDependencies;
  readonly row: RunRow;
  readonly key: KeyRow;
  readonly caller: RelayCaller;
  readonly admission: RunAdmission;
  readonly sandboxes: RunSandboxes;
}

/** This is all that the daemon holds for one live run. It is made from the run's row, also after a restart. */
export class Run {
  readonly row: RunRow;
  readonly key: KeyRow;
  readonly calls: RunCalls;
  readonly proxy: RunProxy;
  /** This is the run's `garrison run`. After a restart it is absent until that has connected again. */
  client: Client | undefined;
  /** Its totals have changed since they were stored. */
  unsaved = false;
  /** This tells its `garrison run` why it must end the program. */
  onHalt: ((reason: string) => void) | undefined;
  readonly #parts: RunParts;
  readonly #release: () => void;
  readonly #commits: CommitWatch;
  readonly #commitMutex = pLimit(1);
  #nextCommitLook = performance.now() + COMMIT_LOOK_MS;

  constructor(parts: RunParts) {
    const { row, key, caller, admission, sandboxes } = parts;
    [this.#parts, this.row, this.key] = [parts, row, key];
    this.#commits = new CommitWatch(key.root, parts.git, row.commits);
    this.calls = new RunCalls(row.asks);
    this.#release = sandboxes.hold(row.mountPoints);
    this.proxy = sandboxes.proxy({
      session: caller.session,
      gatewayPort: row.gatewayPort,
      onRefused: async (host) => {
        if (addOnce(row.totals.hosts, host))
          await admission.sealAfter(caller, { kind: "host_refused", agent: key.label, host });
      },
    });
  }

  get proxySocket(): string {
    return join(this.row.scratch, "proxy.sock");
  }

  /** Its `garrison run` ended while no daemon was there to see it. */
  get lost(): boolean {
    if (this.client) return false;
    const booted = Date.now() - uptime() * 1000;
    return this.key.createdAt < booted - BOOT_SLACK_MS || !attempt(() => process.kill(this.row.pid, 0));
  }

  view(): RunView {
    const { id, pid, hooked, totals } = this.row;
    const { label: agent, cwd, createdAt, run } = this.key;
    const startedAt = new Date(createdAt).toISOString();
    return { id, agent, cwd, pid, startedAt, sandboxed: run === "sandboxed", hooked, totals };
  }

  /** A run may last for days, so its commits are sealed as it goes. */
  async sealCommitsIfDue(): Promise<void> {
    if (performance.now() < this.#nextCommitLook || !this.client) return;
    this.#nextCommitLook = Number.POSITIVE_INFINITY;
    await this.#sealCommits();
    this.#nextCommitLook = performance.now() + COMMIT_LOOK_MS;
  }

  /** Clears up, and seals the end. The exit code is null if `garrison run` never reported one. */
  async finish(exitCode: number | null): Promise<void> {
    const { admission, caller } = this.#parts;
    this.proxy.close();
    // A `garrison run` that was killed could not take its last look.
    if (exitCode === null && this.client) restoreWatched(this.row.watched);
    this.#release();
    // A run that ended unseen may have done so long ago, and what was committed since is a person's.
    if (this.client || exitCode !== null) await this.#sealCommits();
    await admission.sealAfter(caller, { kind: "run_result", agent: this.key.label, exitCode });
    await new Scratch(this.row.scratch).remove().catch(() => {});
  }

  #sealCommits(): Promise<void> {
    const { admission, caller } = this.#parts;
    return this.#commitMutex(async () => {
      const commits = await this.#commits.collect();
      await Promise.all(
        commits.map((commit) => admission.sealAfter(caller, { kind: "commit", agent: this.key.label, ...commit })),
      );
    });
  }
}
