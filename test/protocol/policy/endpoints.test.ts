import { expect, test } from "vitest";
import { approveProvider } from "../../../protocol/policy/endpoints.ts";

const policy = { name: "acme", endpoints: [{ base_url: "https://llm.acme.example/v1", models: ["qwen*", "a*b*b"] }] };
const approves = (baseUrl, model = "qwen2") =>
  approveProvider(policy, { name: "p", type: "openai", baseUrl, model }).approved;

test.each([
  ["https://LLM.acme.example:443/v1/", true],
  ["https://llm.acme.example/x/../v1", true],
  ["https://llm.acme.example.evil.example/v1", false],
  ["https://llm.acme.example@evil.example/v1", false],
  ["https://llm.acme.example:8443/v1", false],
  ["http://llm.acme.example/v1", false],
  ["https://llm.acme.example/v1evil", false],
  ["https://llm.acme.example/v1/../admin", false],
  ["https://llm.acme.example/v1?route=elsewhere", false],
])("%s approved: %s", (url, approved) => {
  expect(approves(url)).toBe(approved);
});

test.each([
  ["qwen", true],
  ["qwen/coder:7b", true],
  ["not-qwen", false],
  ["abb", true],
  ["ab", false],
])("the model %s approved: %s", (model, approved) => {
  expect(approves("https://llm.acme.example/v1", model)).toBe(approved);
});

test("a reason never shows a URL's query", () => {
  const provider = { name: "p", type: "openai", baseUrl: "https://x.example/v1?key=SECRET", model: "m" };
  expect(approveProvider(policy, provider).reason).toMatch(/^(?!.*SECRET).*https:\/\/x\.example\/v1/);
});
