import { dirname } from "node:path";
import { keyToText } from "../../protocol/hub/signed.ts";
import { Projects } from "../../protocol/policy/scopes/project.ts";
import { resolveLinks } from "../../system/paths.ts";
import { Budgets } from "../budget/budgets.ts";
import { CompletionTotals } from "../budget/completion-totals.ts";
import { Hub } from "../hub/hub.ts";
import { PolicyChanges } from "../policy/changes.ts";
import type { PolicyClockRecord } from "../policy/clock.ts";
import { Copies } from "../policy/copies/copies.ts";
import { Documents } from "../policy/documents.ts";
import { Grants } from "../policy/grants.ts";
import { Policies } from "../policy/policies.ts";
import { Poller } from "../policy/poller.ts";
import { PolicyRows } from "../store/policies.ts";
import { SpendRows } from "../store/spend.ts";
import { StoredValue } from "../store/stored-value.ts";
import { TurnRows } from "../store/turns.ts";
import { Cursor, type Position } from "../trail/shipping/cursor.ts";
import type { Storage } from "./storage.ts";

export interface Governance {
  readonly policies: Policies;
  readonly changes: PolicyChanges;
  readonly poller: Poller;
  readonly hub: Hub;
  readonly budgets: Budgets;
  readonly totals: CompletionTotals;
  readonly documents: Documents;
  readonly copies: Copies;
  readonly turnRows: TurnRows;
}

/** Builds the policies, budgets and other state that the gates read. */
export async function loadGovernance(storage: Storage): Promise<Governance> {
  const { config, installId, store, trail, http, clock, log, defer } = storage;
  const { paths, env, install, outbox } = storage;
  const home = resolveLinks(paths.user);
  const rows = new PolicyRows(store);
  const grants = new Grants({ store, outbox, clock, lostDatabase: install.lostDatabase });
  defer(() => grants.save());
  const policies = new Policies({
    config,
    installId,
    installKey: keyToText(install.privateKey),
    grants,
    clock,
    rows,
    projects: new Projects(home),
    policyClock: new StoredValue<PolicyClockRecord>(store, "policy.tenure"),
  });
  defer(() => policies.save());
  const leases = { held: () => grants.held?.grant.lease ?? undefined, usable: () => policies.hubTerms()?.lease };
  const budgets = new Budgets(new SpendRows(store), storage.overflow, leases, clock);
  defer(() => budgets.close());
  const totals = new CompletionTotals({ store, budgets, outbox, clock, startedAt: storage.startedAt });
  await totals.seal();
  defer(() => totals.seal());
  const changes = new PolicyChanges({ config, policies, rows, trail, clock, beforeChange: () => totals.seal() });
  defer(() => changes.close());
  await changes.sealUnsealed();
  const poller = new Poller({ trust: config.trust, policies, changes, http, clock, log });
  defer(() => poller.close());
  const openCursor = (): Cursor => new Cursor(paths.trail, new StoredValue<Position>(store, "hub.shipped"));
  const hub = new Hub({
    install,
    policies,
    changes,
    grants,
    pool: budgets.pool,
    totals,
    trail,
    openCursor,
    http,
    clock,
    log,
  });
  defer(() => hub.close());

  const documents = new Documents(home);
  const skipped = ["/proc", "/sys", "/dev", resolveLinks(paths.data), resolveLinks(dirname(paths.log))];
  const copies = new Copies({ key: storage.copiesKey, home, roots: config.roots, skipped, env });
  defer(() => copies.close());
  return { policies, changes, poller, hub, budgets, totals, documents, copies, turnRows: new TurnRows(store) };
}
