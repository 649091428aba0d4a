import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { DIALECTS, requestIn, startGateway } from "../../support/gateway.ts";
import { TOKEN } from "../../support/rig.ts";

const user = (content) => ({ role: "user", content });
const assistant = (content) => ({ role: "assistant", content });
const result = (content, more) => user([{ type: "tool_result", tool_use_id: "t1", content, ...more }]);
const USE = { type: "tool_use", id: "t1", name: "Read", input: {} };
const IMAGE = { type: "image", source: { type: "base64", media_type: "image/png", data: "iVBORw0KGgo=" } };

/** One zstd frame with a single raw block. */
function zstd(text) {
  const head = Buffer.from([0x28, 0xb5, 0x2f, 0xfd, 0x20, text.length, 0, 0, 0]);
  head.writeUIntLE((text.length << 3) | 1, 6, 3);
  return Buffer.concat([head, Buffer.from(text)]);
}

test("no secret leaves in any text, whatever holds it", async () => {
  const { rig, provider, tool } = await startGateway();
  const escaped = `{"a":"${TOKEN.replace("g", "\\u0067")}"}`;
  const more = {
    system: TOKEN,
    novel: { deep: [[TOKEN]], [TOKEN]: 1, inside: escaped, signature: TOKEN, type: "thinking", printed: tool.key },
    tools: [{ functionDeclarations: [{ name: "a", description: TOKEN }] }],
  };
  for (const dialect of DIALECTS) await tool.ask(dialect, { text: TOKEN, more, headers: { "x-note": TOKEN } });
  await tool.post(`/v1/messages/count_tokens?note=${TOKEN}`, requestIn("messages", { text: TOKEN })[1]);
  await tool.post("/v1beta/models/m1:countTokens", { generateContentRequest: requestIn("gemini", { text: TOKEN })[1] });
  await tool.post("/v1/embeddings", { model: "m1", input: [TOKEN] });
  const small = JSON.stringify({ model: "m1", input: TOKEN });
  await tool.post("/v1/responses", gzipSync(small), { headers: { "content-encoding": "gzip" } });
  await tool.post("/v1/responses", zstd(small), { headers: { "content-encoding": "zstd" } });
  expect(provider.requests).toHaveLength(9);
  for (const { raw } of provider.requests) expect(raw).toContain("[REDACTED:github");
  expect(JSON.stringify(provider.requests) + rig.leaks()).not.toMatch(new RegExp(`${TOKEN.slice(1)}|grsn_`));

  const inlineData = { mimeType: "text/plain", data: Buffer.from(`key ${TOKEN}`).toString("base64") };
  await tool.ask("gemini", { more: { contents: [{ parts: [{ inlineData }] }] } });
  expect(atob(provider.requests.at(-1).body.contents[0].parts[0].inlineData.data)).toMatch(/^key \[REDACTED:/);
  expect((await tool.ask("gemini", { model: TOKEN })).decision).toBe("content");
});

test("only the secret changes, and the same history gives the same bytes after a restart", async () => {
  const { rig, provider, tool } = await startGateway();
  const cache_control = { type: "ephemeral" };
  const messages = [user("Read it"), assistant([USE]), result(`{\n  "a": "x\\n${TOKEN}"\n}`, { cache_control })];
  const body = JSON.stringify(
    { model: "m1", system: [{ type: "text", text: "Be brief.", cache_control }], messages, seed: 1 },
    null,
    2,
  ).replace('"seed": 1', '"seed": 9223372036854775807');
  await tool.post("/v1/messages", body);
  await rig.restart();
  await tool.post("/v1/messages", body);
  const [first, second] = provider.requests.map(({ raw }) => raw);
  expect(second).toBe(first);
  expect(first.replace(/\[REDACTED:[\w:-]+\]/, TOKEN)).toBe(body);
  expect(first).not.toContain(TOKEN);
});

test("signed and encrypted blocks reach the provider as they were issued", async () => {
  const { provider, tool } = await startGateway();
  for (const [dialect, more] of [
    [
      "messages",
      {
        messages: [
          assistant([
            { type: "thinking", thinking: TOKEN, signature: "s" },
            { type: "redacted_thinking", data: TOKEN },
          ]),
        ],
      },
    ],
    ["responses", { input: [{ type: "reasoning", summary: [{ text: TOKEN }], encrypted_content: TOKEN }] }],
    ["chat", { messages: [{ role: "assistant", reasoning_details: [{ text: TOKEN, signature: "s" }] }] }],
    ["gemini", { contents: [{ role: "model", parts: [{ functionCall: { name: "a" }, thoughtSignature: TOKEN }] }] }],
  ]) {
    await tool.ask(dialect, { more });
    expect(provider.requests.at(-1).body).toMatchObject(more);
  }
});

/** Answers as Anthropic does: a thinking block is good only behind the messages that it was issued for. */
function bindThinking(provider) {
  const issued = new Map();
  provider.answer = ({ body: { messages } }, response) => {
    const stale = messages.some(
      ({ content: [{ signature }] }, at) =>
        signature && issued.get(signature) !== JSON.stringify(messages.slice(0, at)),
    );
    if (stale) return void response.writeHead(400).end("The block is bound to a different conversation.");
    const signature = `signature-${issued.size}`;
    issued.set(signature, JSON.stringify(messages));
    return { thinking: { thinking: "Hm.", signature }, text: "ok" };
  };
}

test("when what is withheld changes, blocks that are bound to the old history are dropped, and later ones are kept", async () => {
  const { rig, provider, tool } = await startGateway('[content]\nsecrets = "allow"');
  bindThinking(provider);
  const messages = [];
  const say = async (text) => {
    messages.push(user(text));
    const answer = await tool.ask("messages", { more: { messages } });
    messages.push(assistant(JSON.parse(answer.text).content));
    return provider.requests.at(-1).raw.match(/signature-\d/g);
  };
  await say("Before any secret");
  await say(TOKEN);
  await rig.install(rig.policy());
  await rig.restart();
  expect([await say("Go on"), await say("And on")]).toEqual([["signature-0"], ["signature-0", "signature-2"]]);
  expect(provider.requests).toHaveLength(4);
  expect(provider.requests.at(-1).raw).not.toContain(TOKEN);
});

test("a conversation that began outside Garrison goes on without the blocks that the provider refuses", async () => {
  const { provider, tool } = await startGateway();
  bindThinking(provider);
  const messages = [
    user(TOKEN),
    assistant([{ type: "thinking", thinking: "Hm.", signature: "earlier" }]),
    user("Go on"),
  ];
  for (const sent of [2, 3]) {
    expect((await tool.ask("messages", { more: { messages } })).status).toBe(200);
    expect(provider.requests).toHaveLength(sent);
  }
});

test("where secrets and images are refused, only the user's newest message is refused for them", async () => {
  const { provider, tool } = await startGateway('[content]\nsecrets = "refuse"\nimages = "refuse"');
  const url = "data:image/png;base64,iVBORw0KGgo=";
  for (const dialect of DIALECTS) expect((await tool.ask(dialect, { text: TOKEN })).decision).toBe("content");
  for (const [dialect, options] of [
    ["messages", { more: { messages: [user([IMAGE]), { role: "system", content: "A reminder." }] } }],
    ["responses", { text: [{ type: "input_file", file_id: "file-1" }] }],
    ["chat", { text: [{ type: "image_url", image_url: { url } }] }],
    [
      "gemini",
      { more: { contents: [{ parts: [{ inline_data: { mime_type: "application/pdf", data: "JVBERi0=" } }] }] } },
    ],
  ])
    expect(await tool.ask(dialect, options)).toMatchObject({
      decision: "content",
      text: expect.stringContaining("image or a PDF"),
    });
  expect(provider.requests).toEqual([]);

  const messages = [
    user([{ type: "text", text: TOKEN }, IMAGE]),
    assistant([USE]),
    result([{ type: "text", text: TOKEN }, IMAGE]),
  ];
  await tool.ask("messages", { more: { messages } });
  await tool.ask("responses", {
    more: { input: [{ type: "function_call_output", output: [{ type: "input_image", image_url: url }] }] },
  });
  expect(provider.requests.map(({ raw }) => raw.match(/left out/g).length)).toEqual([2, 1]);
  const joined = async (...texts) => {
    const text = texts.map((each) => ({ type: "text", text: each }));
    return (await tool.ask("messages", { text, headers: { "x-claude-code-session-id": "one" } })).status;
  };
  expect([await joined(TOKEN), await joined(TOKEN), await joined(`${TOKEN}\n`, "Do without it")]).toEqual([
    402, 402, 200,
  ]);
  expect(await joined(`${TOKEN}\n`, `Then use ${TOKEN}`)).toBe(402);
  expect(JSON.stringify(provider.requests)).not.toMatch(new RegExp(`${TOKEN}|iVBOR`));
});

test("the text of an excluded file is withheld and sealed, also when it was sent before it was excluded", async () => {
  const { rig, provider, tool } = await startGateway();
  const line = "The third quarter's unreleased figure is 48,113,907 dollars.";
  rig.write("vault/figures.txt", `${line}\n`);
  await tool.ask("chat", { text: line });
  await rig.install(rig.policy('[content]\nexclude = ["vault/"]\nsecrets = "refuse"'));
  await tool.ask("chat", { text: line });
  expect(provider.requests.map(({ raw }) => raw.includes("48,113"))).toEqual([true, false]);
  expect(rig.trail("withheld")).toMatchObject([{ what: "copy", source: "vault/figures.txt" }]);
});

test("text that was withheld stays so once its file is rewritten, also if the database was locked at first", async () => {
  const { rig, provider, tool } = await startGateway();
  const text = "The third quarter's unreleased figure is 48,113,907 dollars.";
  rig.write("vault/figures.txt", text);
  await rig.install(rig.policy('[content]\nexclude = ["vault/"]'));
  const other = rig.database().exec("BEGIN IMMEDIATE");
  await tool.ask("chat", { text });
  rig.write("vault/figures.txt", "The figures have moved to the finance team's own drive.");
  await tool.ask("chat", { text });
  other.exec("COMMIT");
  await tool.ask("chat", { text });
  expect(provider.requests.map(({ raw }) => raw.includes("48,113"))).toEqual([false, false, false]);
  expect(other.prepare("SELECT length FROM withheld_texts").all()).toEqual([{ length: text.length }]);
});

test("the newest 100,000 withheld texts are remembered, and a request is refused if they cannot be read", async () => {
  const { rig, provider, tool } = await startGateway();
  const text = "The third quarter's unreleased figure is 48,113,907 dollars.";
  rig.write("vault/figures.txt", text);
  await rig.install(rig.policy('[content]\nexclude = ["vault/"]'));
  const database = rig.database();
  database.exec("INSERT INTO withheld_texts VALUES (1, 'a', 1, '{}'), (2, 'b', 1, '{}'), (100000, 'c', 1, '{}')");
  await tool.ask("chat", { text });
  expect(database.prepare("SELECT id FROM withheld_texts ORDER BY id").pluck().all()).toEqual([2, 100_000, 100_001]);
  database.exec("DROP TABLE withheld_texts");
  expect((await tool.ask("chat", { text: `${text}\n` })).status).toBe(402);
  expect(rig.trail("refusal")).toMatchObject([{ work: "gateway", decision: "store_unavailable" }]);
  expect(provider.requests).toHaveLength(1);
});

test("texts of one length that end alike are each filtered for themselves, however often they come", async () => {
  const { provider, tool } = await startGateway();
  const ending = " and so on".repeat(20);
  const [plain, secret] = ["x".repeat(TOKEN.length) + ending, TOKEN + ending];
  for (const text of [plain, secret, plain, secret]) await tool.ask("chat", { text });
  const sent = provider.requests.map((request) => JSON.stringify(request.body));
  expect(sent.map((body) => [body.includes(plain), body.includes("[REDACTED:")])).toEqual([
    [true, false],
    [false, true],
    [true, false],
    [false, true],
  ]);
});
