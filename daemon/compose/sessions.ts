import { RepositorySearch } from "../../system/git/search.ts";
import { resolveLinks } from "../../system/paths.ts";
import type { Admission } from "../admission/admission.ts";
import { switchRoutesOff } from "../admission/local-routes.ts";
import type { GovernedChat } from "../admission/model/chat.ts";
import type { OutboundFilter } from "../admission/model/filter.ts";
import { SessionTools, type SessionToolsDependencies } from "../admission/tool/session-tools.ts";
import type { PolicySnapshot } from "../conversation/session.ts";
import { Arguments, type OpenRequest } from "../features/arguments/arguments.ts";
import { Commits } from "../features/commits/commits.ts";
import { Contexts } from "../features/contexts/contexts.ts";
import { Recall } from "../features/contexts/recall.ts";
import { Directives } from "../features/directives/directives.ts";
import { Routes } from "../features/routes/routes.ts";
import { Eraser } from "../sessions/eraser.ts";
import { InterruptedTurns } from "../sessions/interrupted.ts";
import { Sessions } from "../sessions/registry.ts";
import { ContextRows } from "../store/contexts.ts";
import { SessionValues } from "../store/session-values.ts";
import { SessionRows } from "../store/sessions.ts";
import { fileTools } from "../tools/files/index.ts";
import { McpServers } from "../tools/mcp/index.ts";
import { planTool } from "../tools/plan.ts";
import { Shell } from "../tools/shell/index.ts";
import type { Governance } from "./governance.ts";
import type { Storage } from "./storage.ts";

export interface Turns {
  readonly sessions: Sessions;
  readonly interrupted: InterruptedTurns;
  readonly eraser: Eraser;
  readonly routes: Routes;
  readonly contexts: Contexts;
  readonly directives: Directives;
  readonly shell: Shell;
}

/** This is what a turn needs of admission. */
export interface TurnAdmission {
  readonly admission: Admission;
  readonly filter: OutboundFilter;
  readonly chat: GovernedChat;
}

/** Builds the sessions, with their tools and the features that take part in their turns. */
export async function buildSessions(
  storage: Storage,
  { policies, turnRows }: Governance,
  { admission, filter, chat }: TurnAdmission,
): Promise<Turns> {
  const { config, paths, store, trail, outbox, placeholderFor, env, clock, log, defer } = storage;
  const routes = new Routes(config.turns.routesSectionChars);
  const contexts = new Contexts({ rows: new ContextRows(store), placeholderFor, home: paths.user, clock });
  defer(() => contexts.close());
  const skip = [paths.data, paths.log, paths.database, paths.trail].map(resolveLinks);
  const directives = new Directives({ store, skip, log });
  const guardedArguments = new Arguments(new SessionValues<OpenRequest>(store, "request"), log);

  const shell = new Shell({ env, caFile: config.caFile, log });
  defer(() => shell.close());
  const tooling = toolingFor(storage, admission, filter, shell);
  const commits = new Commits({ search: new RepositorySearch(resolveLinks(paths.user)), env });
  const records = { store, turnRows, sessionRows: new SessionRows(store), clock, log };
  const policySnapshot = (root: string | undefined): PolicySnapshot => policies.snapshot(root);
  const interrupted = new InterruptedTurns({ ...records, trail, anyTurnUnstored: () => sessions.anyTurnUnstored() });
  const sessions: Sessions = new Sessions({
    ...records,
    admission,
    filter,
    chat,
    outbox,
    provider: config.turnProvider,
    otherProviders: config.modelProviders,
    storedChoices: new SessionValues(store, "choices"),
    policySnapshot,
    roots: config.roots,
    settings: config.turns,
    reconcileTurns: () => interrupted.reconcile(),
    // The features stand in the order of their last words to the user, where a question must come last.
    features: [commits, routes, new Recall(contexts), directives, guardedArguments],
    switchRoutesOff: (session) => switchRoutesOff(admission, config.turnProvider, session),
    openTools: (attached, servers) => new SessionTools(tooling, attached, servers),
  });
  defer(() => sessions.releaseAll());
  const eraser = new Eraser({
    ...records,
    sessions,
    interrupted,
    outbox,
    provider: config.turnProvider,
    policySnapshot,
  });
  defer(() => eraser.close());
  await interrupted.keepUp();
  await eraser.applyRetention();
  return { sessions, interrupted, eraser, routes, contexts, directives, shell };
}

function toolingFor(
  storage: Storage,
  admission: Admission,
  filter: OutboundFilter,
  shell: Shell,
): SessionToolsDependencies {
  const { config, paths, env, http, log } = storage;
  return {
    config,
    paths,
    admission,
    filter,
    log,
    commandKey: storage.commandKey,
    env,
    builtin: [...fileTools(), ...shell.tools, planTool()],
    connect: (servers, cwd, env) => new McpServers({ servers, cwd, env, http, log, callMs: config.turns.commandMs }),
    release: (session) => shell.release(session),
  };
}
