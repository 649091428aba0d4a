import { expect, test } from "vitest";
import { Turnstile } from "../../../daemon/admission/turnstile.ts";

test("waiters pass in order, one in each turn of the event loop, and one who comes again goes last", async () => {
  const turnstile = new Turnstile();
  const passed = [];
  const pass = (name) => turnstile.pass().then(() => passed.push(name));
  void pass("a").then(() => pass("a again"));
  void pass("b");
  const seen = [];
  for (let turn = 0; turn < 3; turn++) {
    await new Promise(setImmediate);
    seen.push([...passed]);
  }
  expect(seen).toEqual([["a"], ["a", "b"], ["a", "b", "a again"]]);
});
