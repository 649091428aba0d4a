import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { call, calling, results } from "../../support/agent.ts";
import { startRig } from "../../support/rig.ts";

const read = (path) => call("read_file", { path });

test.each([
  ["one failing call", () => calling(read("none")), 8, /same call to "Read file" 8 times, and it failed/],
  ["two failing calls in turn", (step) => calling(read(`none${step % 2}`)), 15, /same call/],
  ["a failing call beside one that works", () => calling(read("none"), call("list_directory")), 9, /same call/],
  ["calls that are cut off", (step) => ({ ...calling(read(`${step}`)), stop: "max_tokens" }), 8, /same call/],
  ["ever new failing calls", (step) => calling(read(`none${step}`)), 25, /failed for 25 steps/],
  ["a call whose result never changes", () => calling(call("list_directory")), 50, /did not change/],
])("a model that loops on %s is stopped, and the session goes on", async (_name, answer, steps, why) => {
  const { model, session } = await startRig();
  model.answer(() => answer(model.requests.length));
  expect((await session.prompt()).result.stopReason).toBe("max_turn_requests");
  expect(model.requests).toHaveLength(steps);
  expect(session.client.said()).toMatch(why);
  model.answer("ok");
  expect((await session.prompt()).result.stopReason).toBe("end_turn");
});

test("the model is warned first, and a call may keep failing while other work advances", async () => {
  const { rig, model, session } = await startRig();
  model.queue(...Array(4).fill(calling(read("none"))));
  for (let step = 0; step < 10; step++) model.queue(calling(read(rig.write(`${step}.txt`, "x")), read("none")));
  expect((await session.prompt()).result.stopReason).toBe("end_turn");
  expect(results(model)[3]).toContain("You have made this call 4 times");
  expect(model.requests).toHaveLength(15);
});

const WRITTEN = '{"name":"write_file","arguments":{"path":"a","content":"x"}}';

test.each([
  [WRITTEN, true],
  [`I will write it.\n\`\`\`json\n${WRITTEN}\n\`\`\`\n`, true],
  ["<tool_call>\n<function=write_file>\n<parameter=path>a</parameter>\n</function>\n</tool_call>", true],
  [`A call looks like ${WRITTEN} on the wire.`, false],
  ['{"name":"launch","arguments":{}}', false],
])("the answer %j runs nothing; the model is named as the cause: %s", async (text, named) => {
  const { rig, model, session } = await startRig();
  model.queue(text);
  await session.prompt();
  expect(session.client.said().includes("does not call tools properly")).toBe(named);
  expect(existsSync(join(rig.project, "a"))).toBe(false);
  expect(rig.trail("tool")).toEqual([]);
});

test.each([
  ["end_turn", /empty answer/],
  ["max_tokens", /max_output_tokens/],
  ["refusal", /refused/],
])("an answer with no words that stops with %s is explained", async (stop, why) => {
  const { model, session } = await startRig();
  model.queue({ thought: "Hm.", text: "", stop });
  expect((await session.prompt()).result.stopReason).toBe(stop);
  expect(session.client.said()).toMatch(why);
});
