import { monthAt, toMicroUsd } from "../../protocol/hub/values.ts";
import type { HttpClient } from "../../system/net/client.ts";
import type { Hub } from "../hub.ts";
import { newId } from "../ids.ts";
import { confirmEnrolment } from "../installs/enrol.ts";
import { signIn } from "../people/people.ts";
import { type Member, spentInMonth } from "./roster.ts";
import { SimulatedInstall, type Simulation } from "./simulated-install.ts";

type Wish = { readonly rule: string; readonly secs: number } | { readonly microUsd: number };

/** This class takes one member of the roster through the hub's real enrolment and sync. */
export class GeneratedInstall {
  readonly member: Member;
  readonly install: SimulatedInstall;
  readonly #hub: Hub;
  readonly #simulation: Simulation;
  readonly #teammates: () => readonly GeneratedInstall[];
  #sealed = 0;
  /** This is what it has used under each lease. */
  readonly #used = new Map<string | undefined, number>();

  constructor(hub: Hub, http: HttpClient, member: Member, teammates: () => readonly GeneratedInstall[]) {
    this.#teammates = teammates;
    this.member = member;
    this.#hub = hub;
    this.#simulation = { http, url: hub.config.url, host: member.host, since: hub.clock(), clock: hub.clock };
    this.install = new SimulatedInstall(this.#simulation);
  }

  async enrol(enrolmentToken: string): Promise<void> {
    const { identity } = this.member;
    const reply = await this.install.enrol(identity ? {} : { enrolmentToken });
    // A demo has no identity provider, so this stands in for the person's browser.
    if (identity && reply.status === "waiting")
      await confirmEnrolment(this.#hub, reply.code, await signIn(this.#hub, identity));
    await this.catchUp();
  }

  /** Seals the work that is due by the hub's clock, borrows what it cost, and reports it. */
  async catchUp(): Promise<void> {
    const now = this.#hub.clock();
    const due = this.member.work.filter(({ time }) => time <= now);
    for (const { fields, time } of due.slice(this.#sealed)) this.install.seal(fields, time);
    this.#sealed = due.length;
    const spent = toMicroUsd(spentInMonth(due, now));
    const borrow = async (): Promise<number> => {
      const held = this.install.grant?.lease;
      const reported = held?.month === monthAt(now) ? (this.#used.get(held.id) ?? 0) : 0;
      const { lease } = (await this.install.sync({ need: Math.max(0, spent - reported) })).grant;
      return lease ? lease.lent - lease.returned : spent;
    };
    let ceiling = await borrow();
    if (ceiling < spent) {
      // The hub has recalled what the team is not using, and those who are online give it back.
      for (const other of this.#teammates()) await other.#report();
      ceiling = await borrow();
    }
    this.#used.set(this.install.grant?.lease?.id, Math.min(spent, ceiling));
    await this.#report();
  }

  /** Reports what is used, and then gives back what the hub does not want it to keep, as a daemon does. */
  async #report(): Promise<void> {
    const held = this.install.grant?.lease;
    const used = this.#used.get(held?.id) ?? 0;
    const { lease } = (await this.install.sync({ lease: held && { id: held.id, used, returned: held.returned } }))
      .grant;
    if (!lease || lease.id !== held?.id) return;
    const returned = lease.lent - used - lease.keep;
    if (returned > lease.returned) await this.install.sync({ lease: { id: lease.id, used, returned } });
  }

  /** Asks for an exception, and returns the request's id. */
  async ask(wish: Wish, reason: string): Promise<string> {
    const id = newId();
    const [declined] = (await this.install.sync({ asks: [{ id, reason, ...wish }] })).declined;
    if (declined) throw new Error(declined.reason);
    return id;
  }

  /** Syncs from a copy that holds the same key, and another trail of this many entries. */
  async contradict(entries: number): Promise<void> {
    const copy = new SimulatedInstall({ ...this.#simulation, privateKey: this.install.privateKey });
    copy.grant = this.install.grant;
    copy.held = this.install.held;
    while (copy.lines.length < entries)
      copy.seal({ kind: "tool", tool: "read", decision: "allow", decidedBy: "default" });
    await copy.sync();
  }
}
