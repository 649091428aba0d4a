import { useLayoutEffect, useState } from "preact/hooks";

/** A signal holds one value for the whole console, and renders its readers again when the value changes. */
interface Signal<Value> {
  use(): Value;
  set(value: Value): void;
}

export function signal<Value>(initial: Value): Signal<Value> {
  let current = initial;
  const readers = new Set<(value: Value) => void>();
  return {
    use(): Value {
      const [, show] = useState(current);
      useLayoutEffect(() => {
        readers.add(show);
        show(current);
        return () => void readers.delete(show);
      }, []);
      return current;
    },
    set(value: Value): void {
      current = value;
      for (const show of readers) show(value);
    },
  };
}
