import { expect, test } from "vitest";
import { type MockReply, startMockModel } from "../../support/mock-model.ts";
import { closing, converse, failureOf, modelAt } from "../../support/remote-model.ts";

async function failing(reply: MockReply) {
  const mock = closing(await startMockModel());
  mock.answer(reply);
  const model = modelAt(`${mock.url}?token=query-secret-1`, { apiKeyEnv: "K" }, { K: "sk-secret" });
  const failure = await failureOf(converse(model));
  expect(mock.requests).toHaveLength(1);
  return failure;
}

test.each([
  ...[408, 409, 429, 500, 502, 503, 529].map((status) => [status, true] as const),
  ...[307, 400, 401, 402, 403, 404, 413, 422, 501].map((status) => [status, false] as const),
])("HTTP %i costs nothing, and is retryable: %s", async (status, retryable) => {
  const { message, details } = await failing({ status });
  expect(message).toContain(`HTTP ${status}`);
  expect([details.retryable, details.usage]).toEqual([retryable, undefined]);
});

test("the server's headers say whether and when to retry", async () => {
  expect((await failing({ status: 500, headers: { "x-should-retry": "false" } })).details.retryable).toBe(false);
  expect((await failing({ status: 400, headers: { "x-should-retry": "true" } })).details.retryable).toBe(true);
  expect((await failing({ status: 429, headers: { "retry-after": "3" } })).details.retryAfterMs).toBe(3000);
});

test.each([
  [429, { type: "insufficient_quota", code: null, message: "You exceeded your current quota" }, "billing"],
  [429, { code: "project_spend_limit_exceeded" }, "billing"],
  [400, { type: "invalid_request_error", message: "Your credit balance is too low" }, "billing"],
  [400, { code: "context_length_exceeded", message: "Too many." }, "context_tokens"],
  [400, { message: "prompt is too long: 201000 tokens > 200000 maximum" }, "context_tokens"],
  [500, { code: 500, message: "Context size has been exceeded." }, "context_tokens"],
  [400, { message: "max_tokens is too large: 99999." }, "max_output_tokens"],
  [400, "tiny does not support insert", 'fim = "chat"'],
  [501, { message: "Infill is not supported by this model: prefix token is missing." }, 'fim = "chat"'],
  [401, { message: "Incorrect API key" }, "api_key_env"],
])("%i %j is final and names %s", async (status, error, fix) => {
  const { message, details } = await failing({ status, body: { error } });
  expect(message).toContain(fix);
  expect(details.retryable).toBe(false);
});

test("the provider's words go only in the detail, bounded and scrubbed", async () => {
  const body = `my prompt \u001b[2J /v1?token=query-secret-1 ${"sk-secret ".repeat(500)}`;
  const { message, details } = await failing({ status: 400, body });
  expect(message).toBe('Provider "test" rejected the request (HTTP 400).');
  expect(details.detail).toMatch(/^my prompt {2}\[2J \/v1\[redacted\] \[redacted\]/);
  expect(details.detail).not.toMatch(/sk-|secret/);
  expect(details.detail?.length).toBeLessThanOrEqual(500);
});

test.each([
  ['data: {"error":{"message":"oops"}}\n\n', true],
  ['data: {"error":"oops"}\n\ndata: [DONE]\n\n', true],
  ['event: error\ndata: {"type":"error","error":{"type":"overloaded_error","message":"oops"}}\n\n', true],
  ['event: error\ndata: {"type":"error","error":{"type":"invalid_request_error","message":"oops"}}\n\n', false],
  ["event: error\ndata: oops\n\n", true],
  ['error: {"code":400,"message":"oops"}\n\n', false],
])("%j after HTTP 200 is a failure with a cost", async (packet, retryable) => {
  const { details } = await failing({ raw: ['data: {"choices":[{"delta":{"content":"abcdef"}}]}\n\n', packet] });
  expect(details).toMatchObject({ retryable, detail: "oops", usage: { output: 2, estimated: true } });
});

test.each(["<html>Sign in</html>", "", "{}", "null", '{"choices":[]}', '{"choices":[{"message":{"content":7}}]}'])(
  "the body %j is not taken for an answer",
  async (body) => expect((await failing({ body })).message).toContain("not a model's answer"),
);

test("an endless line is cut off", async () => {
  const { message } = await failing({ raw: ["data: ", ...Array(5).fill("x".repeat(2 ** 20))], hang: true });
  expect(message).toContain("too large");
});
