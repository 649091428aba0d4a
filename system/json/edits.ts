import { closingQuote, type JsonObject, type Slot } from "./values.ts";

interface Change {
  removed?: boolean;
  name?: string;
  json?: string;
}

const [QUOTE, COMMA, COLON, OPEN_OBJECT, OPEN_ARRAY] = Buffer.from('",:{[');
const SPACES = new Set<number | undefined>(Buffer.from(" \t\r\n"));
const CLOSES = new Set<number | undefined>([...Buffer.from("]}"), undefined]);

/**
 * Collects changes to parsed JSON, and makes them in its original text. Printing the value afresh would round large
 * numbers and reorder numeric keys; here everything that was not changed keeps its bytes.
 */
export class JsonEdits {
  readonly #changes = new Map<object, Map<string, Change>>();

  get none(): boolean {
    return this.#changes.size === 0;
  }

  /** Replaces a value, or adds a member that an object lacks. */
  set(slot: Slot, value: unknown): void {
    this.#changeAt(slot).json = JSON.stringify(value);
  }

  remove(slot: Slot): void {
    this.#changeAt(slot).removed = true;
  }

  rename(slot: Slot, name: string): void {
    this.#changeAt(slot).name = JSON.stringify(name);
  }

  /** Says whether the value in a slot was replaced or removed. */
  replaces({ holder, key }: Slot): boolean {
    const change = this.#changes.get(holder)?.get(String(key));
    return change?.removed === true || change?.json !== undefined;
  }

  /** Returns `text` with the changes. `parsed` is what `JSON.parse` made of that text. */
  apply(text: string, parsed: unknown): string {
    return this.none ? text : this.applyToBytes(Buffer.from(text), parsed).toString();
  }

  /** Does the same to UTF-8. What lies between two changes is copied once, and never decoded. */
  applyToBytes(bytes: Buffer, parsed: unknown): Buffer {
    if (this.none) return bytes;
    const pieces: Buffer[] = [];
    let copied = 0;
    let at = 0;
    const replace = (start: number, end: number, json: string): void => {
      pieces.push(bytes.subarray(copied, start), Buffer.from(json));
      copied = end;
    };
    const skipSpace = (): void => {
      while (SPACES.has(bytes[at])) at++;
    };

    // These two move past what they are named for, and make the changes inside it.
    const value = (node?: unknown): void => {
      if (bytes[at] === QUOTE) at = closingQuote(bytes, at) + 1;
      else if (bytes[at] === OPEN_OBJECT || bytes[at] === OPEN_ARRAY) container(Object(node));
      else while (bytes[at] !== COMMA && !CLOSES.has(bytes[at]) && !SPACES.has(bytes[at])) at++;
    };
    const container = (node: JsonObject): void => {
      const named = bytes[at++] === OPEN_OBJECT;
      const changes = this.#changes.get(node);
      let kept = 0;
      // This is the end of the member before, where the next one's comma stands.
      let lead = at;
      skipSpace();
      for (let index = 0; !CLOSES.has(bytes[at]); index++) {
        if (index > 0) at++;
        skipSpace();
        const nameStart = at;
        if (named) value();
        const nameEnd = at;
        const key: string = named ? JSON.parse(bytes.toString("utf8", nameStart, nameEnd)) : String(index);
        while (bytes[at] === COLON || SPACES.has(bytes[at])) at++;
        const { removed, name, json } = changes?.get(key) ?? {};
        if (!removed && index > 0 && kept === 0) replace(lead, lead + 1, "");
        if (!removed && name !== undefined) replace(nameStart, nameEnd, name);
        const valueStart = at;
        value(removed || json !== undefined ? undefined : node[key]);
        if (!removed && json !== undefined) replace(valueStart, at, json);
        skipSpace();
        if (removed) replace(lead, at, "");
        else kept++;
        lead = at;
      }
      for (const [key, { json }] of changes ?? [])
        if (json !== undefined && !Object.hasOwn(node, key))
          replace(lead, lead, `${kept++ > 0 ? "," : ""}${JSON.stringify(key)}:${json}`);
      at++;
    };
    skipSpace();
    value(parsed);
    return Buffer.concat([...pieces, bytes.subarray(copied)]);
  }

  #changeAt({ holder, key }: Slot): Change {
    const changes = this.#changes.get(holder) ?? new Map<string, Change>();
    const change = changes.get(String(key)) ?? {};
    this.#changes.set(holder, changes.set(String(key), change));
    return change;
  }
}
