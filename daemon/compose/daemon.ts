import { findPaths, makePrivateFolder } from "../../protocol/config/paths.ts";
import type { Clock } from "../../system/clock.ts";
import { causeOf } from "../../system/errors.ts";
import { Heartbeat } from "../../system/heartbeat.ts";
import type { Log } from "../../system/log.ts";
import type { Environment } from "../../system/programs.ts";
import { VERSION } from "../../system/version.ts";
import { Admission, SeatLost } from "../admission/admission.ts";
import type { Gate } from "../admission/gate.ts";
import { auditGate } from "../admission/gates/audit.ts";
import { budgetGate } from "../admission/gates/budget.ts";
import { contentGate } from "../admission/gates/content.ts";
import { policyGate } from "../admission/gates/policy.ts";
import { seatGate } from "../admission/gates/seat.ts";
import { sessionKeeper } from "../admission/gates/session-keeper.ts";
import { shippingGate } from "../admission/gates/shipping.ts";
import { CopyFilter } from "../admission/model/copy-filter.ts";
import { OutboundFilter } from "../admission/model/filter.ts";
import { governModels } from "../admission/model/index.ts";
import { Completions } from "../completion/completions.ts";
import type { StateRetention } from "../gateway/runs/states.ts";
import { CopyMemory } from "../policy/copies/memory.ts";
import { Server } from "../server/server.ts";
import { BoundBlockRows } from "../store/gateway.ts";
import { WithheldTextRows } from "../store/withheld-texts.ts";
import { buildGateway, buildStateRetention } from "./gateway.ts";
import { type Governance, loadGovernance } from "./governance.ts";
import { takeDaemonLock } from "./lock.ts";
import { listMethods } from "./methods.ts";
import { buildSessions } from "./sessions.ts";
import type { Storage } from "./storage.ts";
import { openStorage, type StartOptions } from "./storage.ts";

export interface DaemonOptions {
  readonly env: Environment;
  readonly migrations: string;
  readonly clock: Clock;
  /** This is called when a client asks the daemon to stop. */
  readonly onShutdown: () => void;
  /** Lets a test watch or replace gates. No setting reaches it. */
  readonly adjustGates?: (gates: readonly Gate[]) => readonly Gate[];
}

export interface Daemon {
  readonly paths: StartOptions["paths"];
  readonly log: Log;
  /**
   * Repairs the socket if it was removed. It returns false if the lock was, since this daemon may then no longer be the
   * only one.
   */
  checkOwnFiles(): Promise<boolean>;
  close(): Promise<void>;
}

/** Builds the daemon. What was opened is closed in reverse, also when a later step fails. */
export async function compose(options: DaemonOptions): Promise<Daemon> {
  const closers: (() => unknown)[] = [];
  const close = async (): Promise<void> => {
    for (let closer = closers.pop(); closer; closer = closers.pop()) await closer();
  };
  try {
    return { ...(await build(options, (closer) => void closers.push(closer))), close };
  } catch (error) {
    await close();
    throw error;
  }
}

/** This is the one list, in order, for every kind of work. */
function listGates({ trail, shipper, store }: Storage, { documents, budgets, hub, turnRows }: Governance): Gate[] {
  return [
    policyGate(),
    seatGate(),
    contentGate(documents),
    budgetGate(budgets),
    auditGate(trail),
    shippingGate([shipper, hub]),
    sessionKeeper(store, turnRows),
  ];
}

async function build(options: DaemonOptions, defer: StartOptions["defer"]): Promise<Omit<Daemon, "close">> {
  const { env, migrations, clock } = options;
  const paths = findPaths(env);
  makePrivateFolder(paths.data);
  const lock = takeDaemonLock(paths);
  // Connections close after the lock is free, so a client that sees its own close can start the next daemon.
  let opened: Server | undefined;
  defer(() => opened?.close());
  defer(lock.release);

  const storage = await openStorage({ env, paths, migrations, clock, defer });
  const { config, trail, shipper, store, placeholderFor, http, log } = storage;
  const governance = await loadGovernance(storage);
  const { policies, poller, hub, budgets, documents } = governance;
  const listed = listGates(storage, governance);
  const gates = options.adjustGates?.(listed) ?? listed;
  const admission = new Admission({ gates, trail, savePolicyClock: () => policies.save(), log });
  const filter = new OutboundFilter({
    documents,
    copies: new CopyFilter(
      governance.copies,
      new CopyMemory(new WithheldTextRows(store), storage.copiesKey),
      admission,
    ),
    placeholderFor,
  });
  const { chat, fillIn, relay, providerStatus } = governModels({
    boundBlocks: new BoundBlockRows(store),
    config,
    admission,
    filter,
    budgets,
    http,
    env,
    clock,
    log,
  });
  const completions = new Completions({
    settings: config.completion,
    otherProviders: config.modelProviders,
    fillIn,
    log,
  });
  defer(() => completions.close());
  const turns = await buildSessions(storage, governance, { admission, filter, chat });

  const gateway = buildGateway(storage, governance, { admission, filter, relay, shell: turns.shell });

  hub.onSeatLost = (reason) => {
    const lost = new SeatLost(reason);
    turns.sessions.halt(lost);
    gateway.halt(lost);
  };

  const restoreStore = (): void => {
    try {
      if (lock.held() && store.restoreIfDeleted()) log.warn("the database was deleted, and has been written back");
    } catch (error) {
      log.error({ cause: causeOf(error) }, "the database was deleted, and cannot be written back");
    }
  };
  defer(restoreStore);
  let agentStates: StateRetention | undefined;
  const heartbeat = new Heartbeat(clock, (woke) => {
    restoreStore();
    policies.save();
    turns.sessions.settle();
    trail.checkOutage();
    void storage.outbox.flush();
    void governance.totals.sealIfDue(hub.url !== undefined);
    void turns.interrupted.keepUp();
    void turns.eraser.applyRetention();
    void agentStates?.applyIfDue();
    void gateway.start();
    void gateway.runs.settle();
    hub.beat(woke);
    if (!woke) return;
    void poller.poll();
    shipper.nudge(true);
  });
  defer(() => heartbeat.close());
  await Promise.all([poller.start(), hub.start()]);
  await gateway.runs.recover();
  agentStates = buildStateRetention(storage, governance, gateway);
  void agentStates.applyIfDue();
  await gateway.start();

  const handlers = listMethods(storage, governance, turns, {
    admission,
    completions,
    gateway,
    providerStatus,
    stop: options.onShutdown,
  });
  const server = new Server({
    path: paths.socket,
    handlers,
    onLeave: (client) => {
      void turns.sessions.releaseAll(client);
      gateway.runs.release(client);
    },
    log,
  });
  opened = server;
  await server.listen();
  defer(() => server.stopListening());
  log.info({ version: VERSION }, "started");
  return { paths, log, checkOwnFiles: async () => lock.held() && server.repair().then(() => true) };
}
