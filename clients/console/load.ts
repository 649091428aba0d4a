import { useEffect, useState } from "preact/hooks";
import type { JsonRoute, ReplyOf, RequestTo } from "../../protocol/hub/api/index.ts";
import { type ApiError, call, pathOf } from "./api.ts";
import { signal } from "./signal.ts";

export interface Load<Data> {
  /** While a new answer is on its way, this is the last one, so that a list does not jump. */
  readonly data?: Data;
  readonly error?: ApiError;
  readonly stale: boolean;
}

const generation = signal(0);

/** Reads all that is on the screen again. */
export function reload(): void {
  generation.set(performance.now());
}

document.addEventListener("visibilitychange", () => document.hidden || reload());

export function useLoad<Name extends JsonRoute>(name: Name, request: RequestTo<Name>): Load<ReplyOf<Name>> {
  const path = pathOf(name, request);
  const round = generation.use();
  const [last, setLast] = useState<{ path?: string; data?: ReplyOf<Name>; error?: ApiError }>({});
  useEffect(() => {
    const stop = new AbortController();
    setLast((shown) => (shown.error ? {} : shown));
    call(name, request, stop.signal).then(
      (data) => stop.signal.aborted || setLast({ path, data }),
      (error) => stop.signal.aborted || setLast({ path, error }),
    );
    return () => stop.abort();
  }, [path, round]);
  return { ...last, stale: last.path !== path };
}
