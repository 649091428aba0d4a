import { checkDocument, complete } from "../../../protocol/methods/completion.ts";
import { setDirective } from "../../../protocol/methods/directive.ts";
import { listCopies } from "../../../protocol/methods/policy.ts";
import * as methods from "../../../protocol/methods/session.ts";
import type { Completions } from "../../completion/completions.ts";
import type { Directives } from "../../features/directives/directives.ts";
import type { Copies } from "../../policy/copies/copies.ts";
import { surveyCopies } from "../../policy/copies/survey.ts";
import type { Documents } from "../../policy/documents.ts";
import type { Eraser } from "../../sessions/eraser.ts";
import type { Sessions } from "../../sessions/registry.ts";
import { type Handler, handle } from "../handler.ts";

export function sessionHandlers(sessions: Sessions, completions: Completions): Handler[] {
  return [
    handle(methods.newSession, async ({ cwd, mcpServers: servers, _meta }, { caller }) => {
      const { routes, ephemeral = false } = _meta?.garrison ?? {};
      const actor = await sessions.create(caller, { cwd, servers, localRoutes: routes === "local" }, ephemeral);
      return { sessionId: actor.session.id, ...(!ephemeral && actor.controls.describe()) };
    }),
    handle(methods.loadSession, async ({ sessionId, cwd, mcpServers: servers, _meta }, { caller, cancellation }) => {
      const actor = await sessions.load(caller, sessionId, {
        cwd,
        servers,
        localRoutes: _meta?.garrison?.routes === "local",
      });
      const garrison = await actor.replay(cancellation.signal);
      actor.greet();
      return { ...actor.controls.describe(), _meta: { garrison } };
    }),
    handle(methods.listSessions, ({ cwd, cursor }) => sessions.list(cwd ?? undefined, cursor ?? undefined)),
    handle(methods.closeSession, async ({ sessionId }, { caller }) => {
      completions.cancel(sessions.heldBy(caller, sessionId).session.id);
      await sessions.release(sessionId);
      return {};
    }),
    handle(methods.prompt, ({ sessionId, prompt }, { caller, cancellation }) =>
      sessions.heldBy(caller, sessionId).prompt(prompt, cancellation.signal),
    ),
    handle(methods.setMode, async ({ sessionId, modeId }, { caller }) => {
      await sessions.heldBy(caller, sessionId).controls.choose("mode", modeId);
      return {};
    }),
    handle(methods.setConfigOption, async ({ sessionId, configId, value }, { caller }) => {
      const actor = sessions.heldBy(caller, sessionId);
      await actor.controls.choose(configId, value);
      return { configOptions: actor.controls.describe().configOptions };
    }),
    handle(methods.cancel, async ({ sessionId }, { caller }) => {
      const actor = sessions.heldBy(caller, sessionId);
      completions.cancel(sessionId);
      await actor.cancel();
      return {};
    }),
    handle(methods.resume, ({ sessionId }, { caller, cancellation }) =>
      sessions.heldBy(caller, sessionId).resume(cancellation.signal),
    ),
    handle(methods.checkModel, ({ sessionId }, { caller, cancellation }) =>
      sessions.heldBy(caller, sessionId).checkModel(cancellation.signal),
    ),
    handle(methods.checkServers, async ({ sessionId }, { caller, cancellation }) => ({
      servers: await sessions.heldBy(caller, sessionId).checkServers(cancellation.signal),
    })),
    handle(methods.abandon, async ({ sessionId }, { caller, cancellation }) => ({
      turnId: await sessions.heldBy(caller, sessionId).abandon(cancellation.signal),
    })),
  ];
}

export function erasureHandlers(eraser: Eraser): Handler[] {
  return [
    handle(methods.deleteSession, async ({ sessionId }) => ({
      _meta: { garrison: { erased: await eraser.delete(sessionId) } },
    })),
  ];
}

export function completionHandlers(sessions: Sessions, completions: Completions, documents: Documents): Handler[] {
  return [
    handle(checkDocument, ({ sessionId, uri }, { caller }) => ({
      reason: documents.preview(sessions.heldBy(caller, sessionId).session, uri)?.reason,
    })),
    handle(complete, (params, { caller, cancellation }) =>
      completions.complete(sessions.heldBy(caller, params.sessionId).session, params, cancellation),
    ),
  ];
}

export function copyHandlers(sessions: Sessions, copies: Copies): Handler[] {
  return [
    handle(listCopies, ({ sessionId }, { caller, cancellation }) => {
      const { session } = sessions.heldBy(caller, sessionId);
      return surveyCopies(copies, { session, policy: session.policySnapshot().policy }, cancellation.signal);
    }),
  ];
}

export function directiveHandlers(sessions: Sessions, directives: Directives): Handler[] {
  return [
    handle(setDirective, async ({ sessionId, commitments, capacityMinutes }, { caller }) => {
      const { session } = sessions.heldBy(caller, sessionId);
      return { revision: await directives.set(session.id, { commitments, capacityMinutes }) };
    }),
  ];
}
