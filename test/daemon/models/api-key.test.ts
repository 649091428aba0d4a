import { mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { startMockModel } from "../../support/mock-model.ts";
import { closing, converse, failureOf, modelAt } from "../../support/remote-model.ts";

test("the key goes in the dialect's header, and none goes when none is set up", async () => {
  const mock = closing(await startMockModel());
  await converse(modelAt(mock.url, { apiKeyEnv: "K" }, { K: " k1\n" }));
  await converse(modelAt(mock.url, { apiKeyEnv: "K", type: "anthropic" }, { K: "k2" }));
  await converse(modelAt(mock.url, {}, { OPENAI_API_KEY: "k3" }));
  expect(mock.requests.map(({ headers }) => [headers.authorization, headers["x-api-key"]])).toEqual([
    ["Bearer k1", undefined],
    [undefined, "k2"],
    [undefined, undefined],
  ]);
});

test.each([undefined, " ", "hidden\nkey", "hidden…"])("a variable that is %j sends nothing", async (value) => {
  const mock = closing(await startMockModel());
  const model = modelAt(mock.url, { apiKeyEnv: "MY_KEY" }, { MY_KEY: value });
  expect(model.problem()).toContain("MY_KEY");
  expect(model.problem()).not.toContain("hidden");
  expect(await failureOf(converse(model))).toMatchObject({ message: model.problem(), details: { retryable: false } });
  expect(mock.requests).toEqual([]);
});

test("a key file is followed as it appears, changes and goes", async () => {
  const directory = await mkdtemp(join(tmpdir(), "garrison-key-"));
  onTestFinished(() => rm(directory, { recursive: true }));
  const apiKeyFile = join(directory, "key");
  const mock = closing(await startMockModel());
  const model = modelAt(mock.url, { apiKeyFile });
  expect(model.problem()).toContain(apiKeyFile);
  for (const text of ["\uFEFFfirst\r\n", "second"]) {
    await writeFile(apiKeyFile, text);
    expect(model.problem()).toBeUndefined();
    await converse(model);
  }
  await rm(apiKeyFile);
  expect((await failureOf(converse(model))).message).toContain("ENOENT");
  await mkdir(apiKeyFile);
  expect(model.problem()).toContain("not a key file");
  expect(mock.requests.map(({ headers }) => headers.authorization)).toEqual(["Bearer first", "Bearer second"]);
});
