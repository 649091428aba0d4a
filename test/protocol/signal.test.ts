import fc from "fast-check";
import { expect, test } from "vitest";
import { Cancellation, toAbortSignal } from "../../protocol/signal.ts";
import { SEEDED } from "../support/properties.ts";

/** What listeners hear. Listener `n` removes listener `n + 1` when it runs. */
function play(controller, signal, steps) {
  const heard = [];
  const listeners = [0, 1, 2, 3].map((number) => () => {
    heard.push([number, signal.aborted, signal.reason]);
    if (number % 2 === 0) signal.removeEventListener("abort", listeners[number + 1]);
  });
  for (const [step, number] of steps) {
    if (step === "abort") controller.abort(`reason ${number}`);
    else signal[step]("abort", listeners[number]);
  }
  return [heard, signal.aborted, signal.reason];
}

test("a Cancellation behaves as an AbortController does", () => {
  const step = fc.tuple(fc.constantFrom("addEventListener", "removeEventListener", "abort"), fc.nat(3));
  fc.assert(
    fc.property(fc.array(step, { maxLength: 12, size: "max" }), (steps) => {
      const [ours, native] = [new Cancellation(), new AbortController()];
      expect(play(ours, ours, steps)).toEqual(play(native, native.signal, steps));
    }),
    SEEDED,
  );
});

test("it converts to a real signal, before or after it aborts", () => {
  const cancellation = new Cancellation();
  const before = toAbortSignal(cancellation);
  expect(before.aborted).toBe(false);
  cancellation.abort();
  for (const signal of [before, toAbortSignal(cancellation), cancellation])
    expect(() => signal.throwIfAborted()).toThrow(expect.objectContaining({ name: "AbortError" }));
});
