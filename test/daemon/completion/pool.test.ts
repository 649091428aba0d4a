import { expect, onTestFinished, test, vi } from "vitest";
import { Pool } from "../../../daemon/completion/pool.ts";

test("each place runs out at its own deadline, though the pool has one timer", () => {
  vi.useFakeTimers({ toFake: ["setTimeout", "performance"] });
  onTestFinished(() => vi.useRealTimers());
  const pool = new Pool(8, 100);
  const done = pool.take("s", "done");
  done.release();
  vi.advanceTimersByTime(30);
  const first = pool.take("s", "first");
  vi.advanceTimersByTime(40);
  const second = pool.take("s", "second");
  const after = (ms) => vi.advanceTimersByTime(ms) && [done, first, second].map(({ signal }) => signal.reason);
  expect(after(59)).toEqual([undefined, undefined, undefined]);
  expect(after(1)).toEqual([undefined, "timed_out", undefined]);
  expect(after(39)).toEqual([undefined, "timed_out", undefined]);
  expect(after(1)).toEqual([undefined, "timed_out", "timed_out"]);
  expect(vi.getTimerCount()).toBe(0);

  const later = pool.take("s", "later");
  vi.advanceTimersByTime(100);
  expect([later.signal.reason, pool.inFlight]).toEqual(["timed_out", 0]);
});
