import { randomUUID } from "node:crypto";
import type { McpServer } from "../../protocol/mcp-server.ts";
import { resolveLinks } from "../../protocol/paths.ts";
import { CODE, RpcError } from "../../protocol/rpc/errors.ts";
import type { ListResult } from "../../protocol/rpc/session.ts";
import type { Client } from "../conversation/client.ts";
import { failureOf } from "../store/database.ts";
import { Actor, type ActorDependencies, turnRunning } from "./actor.ts";
import { approvedRoot } from "./roots.ts";

const MAX_OPEN = 20_000;
const PAGE = 100;

export interface RegistryDependencies extends ActorDependencies {
  readonly roots: readonly string[];
}

interface Open {
  readonly actor: Actor;
  /** Absent while the turn of a client that has left is being ended. */
  holder: Client | undefined;
}

/** The open sessions, and which client holds each. */
export class Sessions {
  readonly #deps: RegistryDependencies;
  readonly #open = new Map<string, Open>();

  constructor(deps: RegistryDependencies) {
    this.#deps = deps;
  }

  create(client: Client, cwd: string, servers: readonly McpServer[], ephemeral: boolean): Actor {
    const { roots, sessionRows, clock } = this.#deps;
    const session = { id: randomUUID(), cwd, root: approvedRoot(cwd, roots) };
    const actor = this.#hold(client, new Actor(session, client, servers, this.#deps));
    // Completions need no store, so a session opens without one. Its first turn stores it.
    if (!ephemeral) failureOf(() => sessionRows.touch(session, clock()));
    return actor;
  }

  /** Hands a session to `client`, even from another that still holds it, unless a turn is running there. */
  async load(client: Client, id: string, cwd: string, servers: readonly McpServer[]): Promise<Actor> {
    const root = approvedRoot(cwd, this.#deps.roots);
    const leaving = this.#open.get(id);
    if (leaving && !leaving.holder) await leaving.actor.cancel();

    const actor = this.#open.get(id)?.actor;
    const session = actor?.session ?? this.#deps.sessionRows.find(id);
    if (!session) throw unknownSession();
    if (session.root !== root) {
      approvedRoot(session.root, this.#deps.roots);
      throw new RpcError(CODE.invalidParams, `This session belongs to ${session.cwd}. Load it with that cwd.`);
    }
    if (actor?.busy) throw turnRunning();
    const held = this.#hold(client, actor ?? new Actor({ id, cwd, root }, client, servers, this.#deps));
    await actor?.equip(client, servers);
    return held;
  }

  /** The same error for an unknown id and another client's. */
  heldBy(client: Client, id: string): Actor {
    const open = this.#open.get(id);
    if (open?.holder !== client) throw unknownSession();
    return open.actor;
  }

  list(cwd: string | undefined, cursor: string | undefined): ListResult {
    const [updatedAt, id = ""] = cursor?.split(":") ?? [];
    const after = cursor === undefined ? undefined : { updatedAt: Number(updatedAt), id };
    const rows = this.#deps.sessionRows.page(cwd && resolveLinks(cwd), after, PAGE + 1);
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
    await open.actor.close();
    if (this.#open.get(id) === open && open.actor.settle()) this.#open.delete(id);
  }

  /** Stores what met a failed store earlier. A session that was released is kept until then. */
  settle(): void {
    for (const [id, { actor, holder }] of this.#open)
      if (actor.settle() && !holder && !actor.busy) this.#open.delete(id);
  }

  /** Releases the sessions of one client, or of all. */
  async releaseAll(client?: Client): Promise<void> {
    const held = [...this.#open].filter(([, { holder }]) => client === undefined || holder === client);
    await Promise.all(held.map(([id]) => this.release(id)));
  }

  status(): { open: number; running: number } {
    return { open: this.#open.size, running: [...this.#open.values()].filter(({ actor }) => actor.busy).length };
  }

  #hold(holder: Client, actor: Actor): Actor {
    if (this.#open.size >= MAX_OPEN && !this.#open.has(actor.session.id)) {
      throw new RpcError(
        CODE.invalidRequest,
        `${MAX_OPEN} sessions are open, which is the limit. Close some with session/close.`,
      );
    }
    this.#open.set(actor.session.id, { actor, holder });
    return actor;
  }
}

function unknownSession(): Error {
  return new RpcError(CODE.unknownSession, "This connection holds no such session. Call session/new or session/load.");
}
