import { dirname } from "node:path";
import { type Config, loadConfig } from "../protocol/config.ts";
import { shareable } from "../protocol/environment.ts";
import { type Environment, findPlaces, makePrivateFolder, type Places } from "../protocol/home.ts";
import { resolveLinks } from "../protocol/paths.ts";
import type { Provider } from "../protocol/provider.ts";
import { placeholders } from "../protocol/secrets/redact.ts";
import { VERSION } from "../protocol/version.ts";
import { Admission } from "./admission/admission.ts";
import type { Gate } from "./admission/gate.ts";
import { auditGate } from "./admission/gates/audit.ts";
import { budgetGate } from "./admission/gates/budget.ts";
import { contentGate } from "./admission/gates/content.ts";
import { policyGate } from "./admission/gates/policy.ts";
import { seatGate } from "./admission/gates/seat.ts";
import { sessionKeeper } from "./admission/gates/session-keeper.ts";
import { shippingGate } from "./admission/gates/shipping.ts";
import { GovernedChat } from "./admission/governed-chat.ts";
import { GovernedFillIn } from "./admission/governed-fill-in.ts";
import { switchRoutesOff } from "./admission/local-routes.ts";
import { Meter } from "./admission/meter.ts";
import { Screen } from "./admission/screen.ts";
import { Upstream } from "./admission/upstream.ts";
import { Workbench, type WorkbenchDependencies } from "./admission/workbench.ts";
import { Arguments, type OpenRequest } from "./arguments/arguments.ts";
import { Budgets } from "./budget/budgets.ts";
import { Completions } from "./completion/completions.ts";
import { Contexts } from "./contexts/contexts.ts";
import { Recall } from "./contexts/recall.ts";
import type { Clock } from "./conversation/clock.ts";
import { Heartbeat } from "./conversation/heartbeat.ts";
import type { Log } from "./conversation/log.ts";
import { Directives } from "./directives/directives.ts";
import { openLogFile } from "./log-file.ts";
import { builtinModel } from "./models/builtin/index.ts";
import { remoteModel } from "./models/remote.ts";
import { createHttpClient, type HttpClient } from "./net/client.ts";
import { Documents } from "./policy/documents.ts";
import { Policies } from "./policy/policies.ts";
import { Poller } from "./policy/poller.ts";
import { PolicyReport } from "./policy/report.ts";
import type { TenureRecord } from "./policy/tenure.ts";
import { Routes } from "./routes/routes.ts";
import { completionHandlers } from "./server/handlers/completion.ts";
import { contextHandlers } from "./server/handlers/context.ts";
import { daemonHandlers } from "./server/handlers/daemon.ts";
import { directiveHandlers } from "./server/handlers/directive.ts";
import { policyHandlers } from "./server/handlers/policy.ts";
import { sessionHandlers } from "./server/handlers/session.ts";
import { trailHandlers } from "./server/handlers/trail.ts";
import { usageHandlers } from "./server/handlers/usage.ts";
import { takeInstanceLock } from "./server/lock.ts";
import { Server } from "./server/server.ts";
import { reportStatus } from "./server/status.ts";
import { Sessions } from "./sessions/registry.ts";
import { ContextRows } from "./store/contexts.ts";
import { Store } from "./store/database.ts";
import { Fact } from "./store/facts.ts";
import { PolicyRows } from "./store/policies.ts";
import { SessionFacts } from "./store/session-facts.ts";
import { SessionRows } from "./store/sessions.ts";
import { SpendRows } from "./store/spend.ts";
import { TurnRows } from "./store/turns.ts";
import { fileTools } from "./tools/files/index.ts";
import { McpServers } from "./tools/mcp/index.ts";
import { planTool } from "./tools/plan.ts";
import { Shell } from "./tools/shell/index.ts";
import { derivedKey, loadInstall } from "./trail/install.ts";
import { Cursor, type Position } from "./trail/shipping/cursor.ts";
import { Shipper } from "./trail/shipping/shipper.ts";
import { Trail } from "./trail/trail.ts";

export interface DaemonOptions {
  readonly env: Environment;
  readonly migrations: string;
  readonly clock: Clock;
  /** Called when a client asks the daemon to stop. */
  readonly onShutdown: () => void;
  /** Lets a test move the system's config file. No setting reaches it. */
  readonly places?: Places;
  /** Lets a test watch or replace gates. No setting reaches it. */
  readonly adjustGates?: (gates: readonly Gate[]) => readonly Gate[];
}

export interface Daemon {
  readonly places: Places;
  readonly log: Log;
  /** Mends the socket if it was removed. False if the lock was, when this daemon may no longer be the only one. */
  keepWatch(): Promise<boolean>;
  close(): Promise<void>;
}

type Closer = () => void | Promise<void>;

/** Builds the daemon. What was opened is closed in reverse, also when a later step fails. */
export async function compose(options: DaemonOptions): Promise<Daemon> {
  const closers: Closer[] = [];
  const close = async (): Promise<void> => {
    for (let closer = closers.pop(); closer; closer = closers.pop()) await closer();
  };
  try {
    return { ...(await build(options, closers)), close };
  } catch (error) {
    await close();
    throw error;
  }
}

async function build(options: DaemonOptions, closers: Closer[]): Promise<Omit<Daemon, "close">> {
  const { env, clock } = options;
  const places = options.places ?? findPlaces(env);
  makePrivateFolder(places.data);
  const lock = takeInstanceLock(places.lock);
  // Connections close after the lock is free, so a client that sees its own close can start the next daemon.
  let server: Server | undefined;
  closers.push(() => server?.close(), lock.release);

  const config = loadConfig(places, env);
  makePrivateFolder(dirname(places.log));
  const { log, close: closeLog } = openLogFile(places.log, config.logLevel);
  closers.push(closeLog, () => log.info("stopped"));
  const http = createHttpClient({ env, caFile: config.caFile });
  closers.push(() => http.close());
  const store = new Store(places.database, options.migrations);
  closers.push(() => store.close());
  const install = loadInstall(places.key, store);
  const trail = await Trail.open({ path: places.trail, install, store, clock, log });
  closers.push(() => trail.close());

  if (install.lostDatabase) await trail.sealEventually({ kind: "recovery", event: "new_database" });

  const cursor = new Cursor(places.trail, new Fact<Position>(store, "trail.shipped"));
  const shipper = new Shipper({ shipping: config.shipping, installId: install.id, trail, cursor, http, clock, log });
  closers.push(() => shipper.close());
  await shipper.start();

  const tenure = new Fact<TenureRecord>(store, "policy.tenure");
  const policies = await Policies.open({
    config,
    installId: install.id,
    rows: new PolicyRows(store),
    tenure,
    trail,
    clock,
  });
  const poller = new Poller({ trust: config.trust, policies, http, clock, log });
  const budgets = new Budgets(policies, new SpendRows(store), clock);
  closers.push(
    () => policies.close(),
    () => poller.close(),
    () => budgets.close(),
  );
  const documents = new Documents(policies, resolveLinks(places.user));
  const turnRows = new TurnRows(store);

  const gates = [
    policyGate(policies),
    seatGate(policies),
    contentGate(policies, documents),
    budgetGate(budgets),
    auditGate(trail),
    shippingGate(policies, shipper),
    sessionKeeper(store, turnRows),
  ];
  const admission = new Admission({ gates: options.adjustGates?.(gates) ?? gates, trail, policies, log });
  const namer = placeholders(derivedKey(install, "placeholders"));
  const screen = new Screen({ policies, documents, namer });
  const governed = { admission, screen, meter: new Meter(admission, budgets), log };
  const upstreams = config.providers.map((provider) => upstreamFor(provider, config, { http, env, clock, log }));
  const upstream = (provider: Provider): Upstream => upstreams[config.providers.indexOf(provider)] as Upstream;
  const fillIn = new GovernedFillIn({ ...governed, upstream: upstream(config.completion.provider) });
  const chat = new GovernedChat({ ...governed, upstream: upstream(config.turnProvider) });

  const completions = new Completions({ settings: config.completion, fillIn, log });
  const sessionRows = new SessionRows(store);
  const shell = new Shell({ env, log });
  closers.push(() => shell.close());
  const tooling: WorkbenchDependencies = {
    ...{ config, places, policies, admission, namer, log, env: shareable(env) },
    builtin: [...fileTools(), shell.tool, planTool()],
    connect: (servers, cwd, env) => new McpServers({ servers, cwd, env, http, log, callMs: config.turns.commandMs }),
    release: (session) => shell.release(session),
  };
  const contexts = new Contexts({ rows: new ContextRows(store), namer, home: places.user, clock });
  closers.push(() => contexts.close());
  const routes = new Routes(policies, config.turns.routesSectionChars);
  const skip = [places.data, places.log, places.database, places.trail].map(resolveLinks);
  const directives = new Directives({ policies, store, skip, log });
  // In the order of their last words to the user, where a question must come last.
  const features = [
    routes,
    new Recall(contexts),
    directives,
    new Arguments(policies, new SessionFacts<OpenRequest>(store, "request"), log),
  ];
  const sessions = new Sessions({
    features,
    switchRoutesOff: (session) => switchRoutesOff(admission, policies, config.turnProvider, session),
    ...{
      roots: config.roots,
      settings: config.turns,
      admission,
      screen,
      chat,
      store,
      sessionRows,
      turnRows,
      clock,
      log,
    },
    openBench: (sitting, servers) => new Workbench(tooling, sitting, servers),
  });
  const heartbeat = new Heartbeat(clock, (woke) => {
    policies.save();
    sessions.settle();
    trail.outage();
    if (woke) void poller.poll();
    if (woke) shipper.nudge(true);
  });
  closers.push(
    () => completions.close(),
    () => sessions.releaseAll(),
    () => heartbeat.close(),
  );
  await poller.start();

  const policy = new PolicyReport(policies, poller, config.trust);
  const sources = {
    installId: install.id,
    config,
    admission,
    policy,
    budgets,
    routes,
    trail,
    shipper,
    completions,
    sessions,
    upstreams,
  };
  const handlers = [
    ...daemonHandlers(() => reportStatus(sources), options.onShutdown),
    ...sessionHandlers(sessions, completions),
    ...completionHandlers(sessions, completions),
    ...directiveHandlers(sessions, directives),
    ...policyHandlers(policies, poller, policy),
    ...trailHandlers(trail, shipper),
    ...contextHandlers(sessions, contexts),
    ...usageHandlers(budgets),
  ];
  const listening = new Server({
    path: places.socket,
    handlers,
    onLeave: (client) => void sessions.releaseAll(client),
    log,
  });
  server = listening;
  await listening.listen();
  closers.push(() => listening.stopListening());
  log.info({ version: VERSION }, "started");

  return { places, log, keepWatch: async () => lock.held() && listening.mend().then(() => true) };
}

function upstreamFor(
  provider: Provider,
  config: Config,
  { http, env, clock, log }: { http: HttpClient; env: Environment; clock: Clock; log: Log },
): Upstream {
  const model = provider.type === "builtin" ? builtinModel() : remoteModel(provider, { http, env });
  const uses = { turn: config.turnProvider, completion: config.completion.provider };
  const usedFor = (["turn", "completion"] as const).filter((kind) => uses[kind] === provider);
  return new Upstream({ provider, model, usedFor, clock, log });
}
