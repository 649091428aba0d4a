import { expect, it } from "vitest";
import { ModelFailure } from "../../../../daemon/conversation/failure.ts";
import { NO_USAGE } from "../../../../daemon/conversation/usage.ts";
import { builtinModel } from "../../../../daemon/models/builtin/index.ts";

const signal = new AbortController().signal;

async function complete(document: string): Promise<string> {
  const [prefix = "", suffix = ""] = document.split("‸");
  return (await builtinModel().fillIn({ prefix, suffix }).send(signal)).text;
}

it.each([
  ["a name from above", "const totalAmount = 1;\nconsole.log(totalA‸", "mount"],
  ["a name from below", "log(gre‸);\nfunction greeting() {}", "eting"],
  ["a name in any script", "größe = 1\nprint(grö‸", "ße"],
  ["a line, at another depth", "if (a) {\n    await store.flush(true);\n}\nawait store.f‸", "lush(true);"],
  ["the line that followed before", "lock.acquire()\nwork(1)\nlock.acquire()\n‸", "work(1)"],
  ["up to a typed bracket", "send(request, reply);\nsend(req‸);", "uest, reply"],
  ["up to a typed quote", 'emit("finished", 1);\nemit("fin‸");', "ished"],
  ["by what precedes", "user.name;\nfile.number;\nfile.number;\nuser.n‸)", "ame"],
  ["by nearness", `itemOld;\n${"-\n".repeat(2_000)}itemNew;\nf(item‸)`, "New"],
])("completes %s", async (_, document, expected) => {
  expect(await complete(document)).toBe(expected);
});

it.each([
  ["in an empty document", "‸"],
  ["on an unknown name", "const total = 1;\nzeb‸"],
  ["between equally likely names", "itemOne, itemTwo, itemSix\nf(item‸"],
  ["after a name seen only elsewhere", "const totalAmount = 1;\nconsole.log(totalAmount‸"],
  ["inside a name", "totalAmount;\ntotalA‸mount"],
  ["with only a bracket to offer", "task.run(first)\ntask.run(first‸"],
  ["with a brace that nothing opened", "f({ a: user.name } = x)\nb = user.name‸"],
])("stays silent %s", async (_, document) => {
  expect(await complete(document)).toBe("");
});

it("sends nothing and costs nothing", async () => {
  const prepared = builtinModel().fillIn({ prefix: "a", suffix: "" });
  expect(prepared).toMatchObject({ bytes: 0, maxOutputTokens: 0 });
  expect((await prepared.send(signal)).usage).toEqual(NO_USAGE);
  expect(builtinModel().problem()).toBeUndefined();
});

it("rejects with the reason of an aborted signal", async () => {
  const reason = new Error("superseded");
  await expect(builtinModel().fillIn({ prefix: "", suffix: "" }).send(AbortSignal.abort(reason))).rejects.toBe(reason);
});

it("refuses a turn for good, and says what to set", async () => {
  const turn = builtinModel().chat({ system: "", messages: [] }, () => expect.unreachable());
  const failure = await turn.send(signal).catch((error: unknown) => error);
  expect(failure).toBeInstanceOf(ModelFailure);
  expect(failure).toMatchObject({
    message: expect.stringMatching(/no language model.*cannot run turns.*default_provider in garrison\.toml/),
    details: { retryable: false },
  });
});
