/** A change of the effect `other` can neither be said to loosen nor to tighten. */
export type Effect = "loosens" | "tightens" | "other";

export interface Change {
  readonly effect: Effect;
  /** This is a whole sentence. */
  readonly text: string;
}

export function opposite(effect: Effect): Effect {
  return effect === "other" ? effect : effect === "loosens" ? "tightens" : "loosens";
}

export interface ListMeaning {
  /** This is the effect of one more item. */
  readonly adding: Effect;
  readonly added: (item: string) => string;
  readonly removed: (item: string) => string;
  /** Says whether one item already includes another. By default, only an equal one does. */
  readonly covers?: (wider: string, item: string) => boolean;
}

export function listChanges(before: readonly string[], after: readonly string[], meaning: ListMeaning): Change[] {
  const { adding, added, removed, covers } = meaning;
  const beyond = (items: readonly string[], others: readonly string[]): string[] => {
    const known = new Set(others);
    return [...new Set(items)].filter(
      (item) => !known.has(item) && !(covers && others.some((each) => covers(each, item))),
    );
  };
  return [
    ...beyond(after, before).map((item) => ({ effect: adding, text: added(item) })),
    ...beyond(before, after).map((item) => ({ effect: opposite(adding), text: removed(item) })),
  ];
}

/** Compares two values of a limit, where a higher one is looser, and none is the loosest. */
export function limitChange(
  name: string,
  before: number | undefined,
  after: number | undefined,
  show: (value: number) => string = String,
): Change[] {
  if (before === after) return [];
  const [from, to] = [before, after].map((value) => (value === undefined ? "no limit" : show(value)));
  const effect = (after ?? Infinity) > (before ?? Infinity) ? "loosens" : "tightens";
  return [{ effect, text: `${name} goes from ${from} to ${to}.` }];
}

/** Compares two values of a setting, whose values are listed from the loosest. */
export function settingChange<Value>(name: string, before: Value, after: Value, order: readonly Value[]): Change[] {
  if (before === after) return [];
  const effect = order.indexOf(after) < order.indexOf(before) ? "loosens" : "tightens";
  return [{ effect, text: `${name} goes from ${String(before)} to ${String(after)}.` }];
}

/** Names each key that differs, so that a change which no other comparison knows is still reported. */
export function otherChanges(prefix: string, before: object, after: object): Change[] {
  const [earlier, later] = [new Map(Object.entries(before)), new Map(Object.entries(after))];
  return [...new Set([...earlier.keys(), ...later.keys()])]
    .filter((key) => JSON.stringify(earlier.get(key)) !== JSON.stringify(later.get(key)))
    .map((key) => ({ effect: "other", text: `${prefix}${key} changes; compare the files to judge how.` }));
}

/** Says for whom or where some changes hold. */
export function under(heading: string, changes: readonly Change[]): Change[] {
  return changes.map(({ effect, text }) => ({ effect, text: `${heading}: ${text}` }));
}

/** Pairs the rows of two tables by name. A row that one side lacks is undefined there. */
export function paired<Row>(
  before: readonly Row[],
  after: readonly Row[],
  nameOf: (row: Row) => string,
): [name: string, before: Row | undefined, after: Row | undefined][] {
  const byName = (rows: readonly Row[]): Map<string, Row> => new Map(rows.map((row) => [nameOf(row), row]));
  const [earlier, later] = [byName(before), byName(after)];
  return [...new Set([...earlier.keys(), ...later.keys()])].map((name) => [name, earlier.get(name), later.get(name)]);
}
