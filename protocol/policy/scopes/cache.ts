import type { Policy } from "../schema.ts";
import { type Circumstances, exceptionsFor, repositoriesMatching, type Scope } from "./effective.ts";

const NO_REMOTES: readonly string[] = [];
/** A hub can make up exceptions without end, and each gives new scopes. */
const MAX_SCOPES = 10_000;

interface Person extends Pick<Scope, "team" | "exceptions"> {
  readonly name: string | undefined;
  readonly install: string | undefined;
}

/**
 * This cache gives one value for each scope of a policy. A lookup does not grow with the policy's teams and
 * repositories, as long as the caller passes the same array for the same remotes.
 */
export class ScopeCache<Value> {
  readonly #policy: Policy;
  readonly #make: (scope: Scope) => Value;
  readonly #values = new Map<string, Value>();
  readonly #places = new WeakMap<readonly string[], Pick<Scope, "repositories"> & { readonly key: string }>();
  /** A daemon asks about only one install, so only the last is kept. */
  #person: Person | undefined;

  constructor(policy: Policy, make: (scope: Scope) => Value) {
    this.#policy = policy;
    this.#make = make;
  }

  get({ team: name, install, remotes = NO_REMOTES, now = Infinity, granted }: Circumstances): Value {
    const { team, exceptions: all } = this.#personOf(name, install);
    const exceptions = all.filter(({ expires }) => now < expires).concat(granted?.exceptions ?? []);
    const extraUsd = granted?.extraUsd ?? 0;
    const { repositories, key: place } = this.#placeOf(remotes);
    const lifted = exceptions.map(({ id, rule, expires }) => `${id}\0${rule}\0${expires}`).join("\0");
    const key = `${place}\0${team?.name ?? ""}\0${extraUsd}\0${lifted}`;
    const known = this.#values.get(key);
    if (known !== undefined) return known;
    const value = this.#make({ team, repositories, exceptions, extraUsd });
    if (this.#values.size >= MAX_SCOPES) this.#values.clear();
    this.#values.set(key, value);
    return value;
  }

  #personOf(name: string | undefined, install: string | undefined): Person {
    if (this.#person && this.#person.name === name && this.#person.install === install) return this.#person;
    const team = this.#policy.teams.find((each) => each.name === name);
    this.#person = { name, install, team, exceptions: exceptionsFor(this.#policy, name, install) };
    return this.#person;
  }

  #placeOf(remotes: readonly string[]): Pick<Scope, "repositories"> & { readonly key: string } {
    const known = this.#places.get(remotes);
    if (known) return known;
    const repositories = repositoriesMatching(this.#policy, remotes);
    const place = { repositories, key: JSON.stringify(repositories.map(({ id }) => id)) };
    this.#places.set(remotes, place);
    return place;
  }
}
