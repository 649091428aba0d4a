import { expect, onTestFinished, test, vi } from "vitest";
import { Pool } from "../../../daemon/completion/pool.ts";

test("each place runs out at its own deadline", () => {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  onTestFinished(() => vi.useRealTimers());
  const pool = new Pool(8, 100);
  const done = pool.take("s", "done");
  done.release();
  vi.advanceTimersByTime(30);
  const first = pool.take("s", "first");
  // The signal has passed to other work, which a late eviction must not abort.
  done.evict("cancelled");
  vi.advanceTimersByTime(40);
  const second = pool.take("s", "second");
  const after = (ms) => vi.advanceTimersByTime(ms) && [first, second].map(({ signal }) => signal.reason);
  expect(after(59)).toEqual([undefined, undefined]);
  expect(after(1)).toEqual(["timed_out", undefined]);
  expect(after(39)).toEqual(["timed_out", undefined]);
  expect(after(1)).toEqual(["timed_out", "timed_out"]);
  expect(vi.getTimerCount()).toBe(0);

  const later = pool.take("s", "later");
  vi.advanceTimersByTime(100);
  expect([later.signal.reason, pool.inFlight]).toEqual(["timed_out", 0]);
});

test("a full pool drops, yet hands a document's place to its newer request", async () => {
  const pool = new Pool(2, 60_000);
  const tick = () => new Promise(setImmediate);
  const older = pool.take("s", "a");
  const other = pool.take("s", undefined);
  expect([pool.take("s", "b"), pool.take("t", "a"), pool.take("s", undefined)]).toEqual(Array(3).fill(undefined));

  const newer = pool.take("s", "a");
  expect([older.signal.reason, newer.signal.aborted]).toEqual(["cancelled", false]);
  older.release();
  await tick();
  expect(pool.take("s", "b")).toBeUndefined();

  // The evicted call has not settled, and nothing that was dropped waits for its place.
  other.evict("cancelled");
  await tick();
  expect(pool.take("s", "b")).toBeDefined();
  expect(pool.take("s", "c")).toBeUndefined();
  pool.evictAll();
  expect(pool.inFlight).toBe(0);
});
