import { randomUUID } from "node:crypto";
import type { McpServer } from "../../protocol/config/mcp-server.ts";
import type { ListResult } from "../../protocol/methods/session.ts";
import { CODE, RpcError } from "../../protocol/rpc/errors.ts";
import { attempt } from "../../system/errors.ts";
import { resolveLinks } from "../../system/paths.ts";
import type { Client, PolicySnapshot, Session } from "../conversation/session.ts";
import { failureOf } from "../store/database.ts";
import { Actor, type ActorDependencies } from "./actor.ts";
import { approvedRoot } from "./roots.ts";
import { turnRunning } from "./task-slot.ts";

const MAX_OPEN = 20_000;
/** A session with MCP servers holds their settings, and may hold their processes, so there may be fewer of them. */
const MAX_WITH_SERVERS = 500;
const PAGE = 100;

export interface RegistryDependencies extends ActorDependencies {
  readonly roots: readonly string[];
  readonly policySnapshot: (root: string) => PolicySnapshot;
  /** Closes the turns that a crash left open although their end is sealed. */
  readonly reconcileTurns: () => Promise<void>;
  /** Seals that the session's routes are switched off, or throws `Refused`. */
  readonly switchRoutesOff: (session: Session) => Promise<void>;
}

export interface OpenOptions {
  readonly cwd: string;
  readonly servers: readonly McpServer[];
  readonly localRoutes: boolean;
}

interface Open {
  readonly actor: Actor;
  /** This is absent while the turn of a client that has left is being ended. */
  holder: Client | undefined;
}

/** The registry knows the open sessions, and which client holds each. */
export class Sessions {
  readonly #deps: RegistryDependencies;
  readonly #open = new Map<string, Open>();
  readonly #withServers = new Set<string>();

  constructor(deps: RegistryDependencies) {
    this.#deps = deps;
  }

  async create(client: Client, options: OpenOptions, ephemeral: boolean): Promise<Actor> {
    const { roots, policySnapshot, sessionRows, clock } = this.#deps;
    const root = approvedRoot(options.cwd, roots);
    const session = { id: randomUUID(), cwd: options.cwd, root, policySnapshot: () => policySnapshot(root) };
    if (options.localRoutes) await this.#deps.switchRoutesOff(session);
    const actor = this.#hold(
      client,
      new Actor({ session, client, localRoutes: options.localRoutes }, options.servers, {}, this.#deps),
      options.servers,
    );
    if (ephemeral) return actor;
    // Completions need no store, so a session opens without one. Its first turn stores it.
    failureOf(() => sessionRows.add(session, clock()));
    actor.greet();
    return actor;
  }

  /** Hands a session to `client`, even from another that still holds it, unless a turn is running there. */
  async load(client: Client, id: string, { cwd, servers, localRoutes }: OpenOptions): Promise<Actor> {
    const root = approvedRoot(cwd, this.#deps.roots);
    await this.#deps.reconcileTurns();
    const stored = this.#open.get(id)?.actor.session ?? this.#deps.sessionRows.find(id);
    if (!stored) throw unknownSession();
    if (stored.root !== root) {
      approvedRoot(stored.root, this.#deps.roots);
      throw new RpcError(CODE.invalidParams, `This session belongs to ${stored.cwd}. Load it from that folder.`);
    }
    const session = { id, cwd, root, policySnapshot: () => this.#deps.policySnapshot(root) };
    if (localRoutes) await this.#deps.switchRoutesOff(session);
    const leaving = this.#open.get(id);
    if (leaving && !leaving.holder) await leaving.actor.cancel();

    const actor = this.#open.get(id)?.actor;
    if (actor?.busy) throw turnRunning();
    if (!actor && !leaving && !this.#deps.sessionRows.find(id)) throw unknownSession();
    const attached = { session: actor?.session ?? session, client, localRoutes };
    const held = this.#hold(
      client,
      actor ?? new Actor(attached, servers, this.#deps.storedChoices.get(id) ?? {}, this.#deps),
      servers,
    );
    await actor?.attach(attached, servers);
    return held;
  }

  /** Returns the actor of a session that `client` holds. An unknown id and another client's get the same error. */
  heldBy(client: Client, id: string): Actor {
    const open = this.#open.get(id);
    if (open?.holder !== client) throw unknownSession();
    return open.actor;
  }

  list(cwd: string | undefined, cursor: string | undefined): ListResult {
    const [updatedAt, id = ""] = cursor?.split(":") ?? [];
    const after = cursor === undefined ? undefined : { updatedAt: Number(updatedAt), id };
    // A path that cannot be followed is no session's root.
    const root = cwd && (attempt(() => resolveLinks(cwd)) ?? cwd);
    const rows = this.#deps.sessionRows.page(root, after, PAGE + 1);
    const last = rows.length > PAGE ? rows[PAGE - 1] : undefined;
    return {
      sessions: rows.slice(0, PAGE).map((row) => ({
        sessionId: row.id,
        cwd: row.cwd,
        title: row.title,
        updatedAt: new Date(row.updatedAt).toISOString(),
      })),
      nextCursor: last && `${last.updatedAt}:${last.id}`,
    };
  }

  /** Ends the session's turn, and forgets it until it is loaded again. */
  async release(id: string): Promise<void> {
    const open = this.#open.get(id);
    if (!open) return;
    open.holder = undefined;
    this.#withServers.delete(id);
    await open.actor.close();
    if (this.#open.get(id) === open && open.actor.settle()) this.#open.delete(id);
  }

  /** Takes a session from its client, so that it can be deleted. It throws if a turn is running there. */
  async takeAway(id: string): Promise<void> {
    if (this.#open.get(id)?.actor.busy) throw turnRunning();
    await this.release(id);
    const failure = this.isOpen(id) && this.#deps.store.writeFailure();
    if (failure) throw failure;
  }

  isOpen(id: string): boolean {
    return this.#open.has(id);
  }

  /** Says whether a turn is running, or has ended and is not stored yet. */
  anyTurnUnstored(): boolean {
    return [...this.#open.values()].some(({ actor }) => actor.busy || !actor.settle());
  }

  /** Stores what met a failed store earlier. A session that was released is kept until then. */
  settle(): void {
    for (const [id, { actor, holder }] of this.#open)
      if (actor.settle() && !holder && !actor.busy) this.#open.delete(id);
  }

  /** Aborts whatever is running in any session. */
  halt(reason: Error): void {
    for (const { actor } of this.#open.values()) void actor.cancel(reason);
  }

  /** Releases the sessions of one client, or all of them when the daemon stops. */
  async releaseAll(client?: Client): Promise<void> {
    const held = [...this.#open].filter(([, { holder }]) => client === undefined || holder === client);
    if (client === undefined) for (const [, { actor }] of held) actor.stopping = true;
    await Promise.all(held.map(([id]) => this.release(id)));
  }

  status(): { open: number; running: number } {
    return { open: this.#open.size, running: [...this.#open.values()].filter(({ actor }) => actor.busy).length };
  }

  #hold(holder: Client, actor: Actor, servers: readonly McpServer[]): Actor {
    if (servers.length > 0 && this.#withServers.size >= MAX_WITH_SERVERS && !this.#withServers.has(actor.session.id)) {
      throw new RpcError(
        CODE.invalidRequest,
        `${MAX_WITH_SERVERS} sessions with MCP servers are open, which is the limit. Close some first.`,
      );
    }
    if (this.#open.size >= MAX_OPEN && !this.#open.has(actor.session.id)) {
      throw new RpcError(CODE.invalidRequest, `${MAX_OPEN} sessions are open, which is the limit. Close some first.`);
    }
    if (holder.gone) throw unknownSession();
    if (servers.length > 0) this.#withServers.add(actor.session.id);
    this.#open.set(actor.session.id, { actor, holder });
    return actor;
  }
}

function unknownSession(): Error {
  return new RpcError(
    CODE.unknownSession,
    "This session is not open here: another client may have taken it over, or it does not exist. Load it again, or start a new one.",
  );
}
