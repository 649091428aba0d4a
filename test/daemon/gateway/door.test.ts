import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:net";
import { gzipSync } from "node:zlib";
import { expect, onTestFinished, test } from "vitest";
import {
  FORMS,
  gatewayConfig,
  makeGatewayRig,
  PROVIDER_KEY,
  requestIn,
  startGateway,
  toolOf,
} from "../../support/gateway.ts";
import { makeGovernedRig } from "../../support/governed.ts";
import { freePort } from "../../support/postgres.ts";
import { wireOf } from "../../support/provider-wire.ts";
import { TOKEN } from "../../support/rig.ts";

test("a request and its answer pass byte for byte in every dialect, and each side keeps its credentials", async () => {
  const { provider, tool } = await startGateway();
  provider.answer = { text: "Héllo, 世界.", calls: [{ name: "lookup", args: { what: "the weather tomorrow" } }] };
  for (const { dialect, stream } of FORMS) {
    const [path, body] = requestIn(dialect, { stream });
    const raw = `${JSON.stringify(body, null, 3).slice(0, -1)}, "novel": {"2": 1.0, "1": 9223372036854775807}}\n`;
    const url = `${path}${path.includes("?") ? "&" : "?"}beta=true&x=a%20b`;
    const headers = {
      "anthropic-beta": "made-up-2031",
      cookie: "login=mine",
      "x-api-key": "my-own-login",
      "x-copy": tool.key,
    };
    const answer = await tool.post(`${url}&key=${tool.key}`, raw, { headers });
    const seen = provider.requests.at(-1);
    expect(seen).toMatchObject({
      raw,
      url: url.replace("/v1beta", "/v1"),
      headers: { "anthropic-beta": "made-up-2031" },
    });
    expect(JSON.stringify(seen.headers)).toContain(PROVIDER_KEY);
    expect(JSON.stringify(seen.headers)).not.toMatch(/grsn_|login/);
    expect(answer).toMatchObject({ status: 200, text: seen.sent, headers: { "x-request-id": "r1" } });
  }
});

test("a provider's error passes as it is, less the provider's key, and costs nothing", async () => {
  const { rig, provider, tool } = await startGateway();
  provider.answer = (_, response) =>
    void response
      .writeHead(429, { "retry-after": "7", "x-echo": PROVIDER_KEY, "set-cookie": "a=b" })
      .end(`Slow down, ${PROVIDER_KEY}.`);
  const { status, text, headers } = await tool.ask("messages");
  expect([status, text, headers["retry-after"], headers["x-echo"], headers["set-cookie"]]).toEqual([
    429,
    "Slow down, [redacted].",
    "7",
    "[redacted]",
    undefined,
  ]);
  await expect.poll(() => rig.trail("request_result")).toMatchObject([{ outcome: "failed", status: 429, tokens: 0 }]);
  provider.answer = (_, response) => void response.writeHead(200).end("<html>Sign in</html>");
  expect(await tool.ask("chat")).toMatchObject({
    status: 502,
    text: expect.stringContaining("neither JSON nor events"),
  });
});

test("what is not a good request gets a clear error, and nothing is sent", async () => {
  const { provider, tool } = await startGateway();
  const [path, body] = requestIn("chat");
  const bomb = gzipSync(Buffer.alloc(65 * 2 ** 20));
  for (const [status, words, ...request] of [
    [401, "gateway key", path, body, { headers: { authorization: "" } }],
    [401, "gateway key", path, body, { headers: { authorization: "Bearer grsn_never" } }],
    [403, "web page", path, body, { headers: { origin: "https://pages.example" } }],
    [403, "web page", path, body, { headers: { host: "rebound.example" } }],
    [426, "POST", "/v1/responses", "", { method: "GET", headers: { connection: "upgrade", upgrade: "websocket" } }],
    [404, "no such route", "/v1/files", body],
    [404, "no such route", "/v1/messages/../files", body],
    [404, "no such route", "/v1beta/models/..:generateContent", body],
    [404, "no such route", path, body, { method: "PUT" }],
    [400, "JSON object", path, "{"],
    [400, "UTF-8", path, Buffer.from('{"model":"m1","a":"\xff"}', "latin1")],
    [400, "same name", path, `{"model":"m1","a":"${TOKEN}","a":1}`],
    [400, "deeper than 128", path, `{"a":${"[".repeat(200)}${"]".repeat(200)}}`],
    [400, "name its model", path, {}],
    [400, "background", "/v1/responses", { model: "m1", background: true }],
    [413, "64 MiB", path, bomb, { headers: { "content-encoding": "gzip" } }],
    [413, "window", path, Buffer.from("28b52ffd00a0010000", "hex"), { headers: { "content-encoding": "zstd" } }],
    [
      413,
      "64 MiB",
      path,
      Buffer.from(`28b52ffd0038${"02001020".repeat(600)}010000`, "hex"),
      { headers: { "content-encoding": "zstd" } },
    ],
    [400, "not packed", path, body, { headers: { "content-encoding": "zstd" } }],
    [415, "content-encoding", path, body, { headers: { "content-encoding": "lzma" } }],
  ])
    expect(await tool.post(...request)).toMatchObject({ status, text: expect.stringContaining(words) });
  expect(provider.requests).toEqual([]);
});

test("it listens once there is a key, which is stored hashed, survives a restart, and can be revoked in mid-stream", async () => {
  const rig = await makeGatewayRig();
  await rig.start();
  expect((await rig.status()).gateway).not.toHaveProperty("url");
  const tool = await toolOf(rig);
  expect(tool.url).toMatch(/^http:\/\/127\.0\.0\.1:\d+$/);
  await rig.restart();
  expect(readFileSync(rig.paths.database, "latin1") + rig.leaks()).not.toContain(tool.key);

  rig.model.answer = (_, response) =>
    void response.writeHead(200, { "content-type": "text/event-stream" }).write(wireOf("messages", {}).events[0]);
  const streaming = await tool.open(...requestIn("messages", { stream: true }));
  await once(streaming, "readable");
  await rig.call("_garrison/gateway/revoke", { id: tool.id });
  expect(String(Buffer.concat(await streaming.toArray()))).toMatch(/message_start[\s\S]*event: error.*\n.*revoked/);
  await rig.model.requests[0].closed;

  await rig.restart();
  expect(await tool.ask("chat")).toMatchObject({ status: 402, decision: "policy" });
  expect(rig.trail("gateway_key").map(({ action }) => action)).toEqual(["issued", "revoked"]);
  expect((await rig.call("_garrison/gateway/list")).keys).toMatchObject([
    { label: "tool", lastUsedAt: expect.any(String), revokedAt: expect.any(String) },
  ]);
});

test("the gateway listens on the port that the config names", async () => {
  const port = await freePort();
  const { tool } = await startGateway("", (url) => `${gatewayConfig(url)}\n[gateway]\nport = ${port}\n`);
  expect(tool.url).toBe(`http://127.0.0.1:${port}`);
});

test("a kept port that is taken is reported, and used again once it is free", async () => {
  const { rig, tool } = await startGateway();
  await rig.stop();
  const other = createServer();
  await once(other.listen(Number(new URL(tool.url).port), "127.0.0.1"), "listening");
  await rig.start();
  expect((await rig.status()).warnings).toEqual([expect.stringContaining("another program has it")]);
  expect((await rig.cli("doctor", "--json")).json.checks).toContainEqual(
    expect.objectContaining({ check: "Gateway", state: "failed" }),
  );
  await once(other.close(), "close");
  expect((await rig.status()).gateway.url).toBe(tool.url);
});

test("each ping is passed on at once, and a slow reader holds the provider back", async () => {
  const { provider, tool } = await startGateway();
  let upstream = null;
  const ping = 'event: ping\ndata: {"type": "ping"}\n\n';
  provider.answer = (_, response) => {
    upstream = response.writeHead(200, { "content-type": "text/event-stream" });
    upstream.write(ping);
  };
  const reading = await tool.open(...requestIn("messages", { stream: true }));
  onTestFinished(() => void reading.destroy());
  for (const next of [": comment\n\n", ping]) {
    await once(reading, "readable");
    expect(String(reading.read())).toBe(next === ping ? ": comment\n\n" : ping);
    upstream.write(next);
  }
  const large = `: ${"x".repeat(2 ** 20)}\n\n`;
  let taken = 0;
  const drains = () => once(upstream, "drain", { signal: AbortSignal.timeout(500) }).catch(() => false);
  while (taken < 100 && (upstream.write(large) || (await drains()))) taken++;
  expect(taken).toBeLessThan(50);
});

test("past 256 open requests, the next is turned away", async () => {
  const { provider, tool } = await startGateway();
  provider.answer = (_, response) =>
    void response.writeHead(200, { "content-type": "text/event-stream" }).flushHeaders();
  const open = await Promise.all(Array.from({ length: 256 }, () => tool.open(...requestIn("chat", { stream: true }))));
  expect(await tool.ask("chat")).toMatchObject({ status: 503, headers: { "retry-after": "1" } });
  for (const each of open) each.destroy();
});

test("a request goes to the key's provider, or to the first that speaks its dialect and is approved for its model", async () => {
  const second = (url) => `[providers.second]\ntype = "openai-compatible"\nbase_url = "${url}/second"\n`;
  const { rig, provider, tool } = await startGateway(
    "",
    (url) => `default_provider = "mock"\n${second(url)}${gatewayConfig(url)}`,
  );
  await rig.install(
    rig.policy(`models = ["m1"]\n[[endpoints]]\nbase_url = "${provider.url}/second"\nmodels = ["m1", "m2", "m3*"]`),
  );
  const tied = await toolOf(rig, { provider: "second" });
  for (const [who, model] of [
    [tool, "m1"],
    [tool, "m2"],
    [tied, "m1"],
  ])
    await who.ask("chat", { model });
  expect(provider.requests.map(({ url }) => url.includes("second"))).toEqual([false, true, true]);
  expect(await tied.ask("messages")).toMatchObject({
    status: 402,
    text: expect.stringContaining("speaks the messages dialect"),
  });
  expect(JSON.parse((await tool.post("/v1/models", "", { method: "GET" })).text).data.map(({ id }) => id)).toEqual([
    "m1",
    "m2",
  ]);
});

test("under a bundle, only a [gateway] table lets other tools in", async () => {
  const { rig, bundle } = await makeGovernedRig();
  await rig.start();
  await rig.install(bundle(1));
  expect(await rig.cli("gateway", "key")).toMatchObject({ code: 3, stderr: expect.stringContaining("[gateway]") });
  await rig.install(bundle(2, "", "[gateway]"));
  const tool = await toolOf(rig);
  expect((await tool.ask("chat")).status).toBe(200);
  await rig.install(bundle(3, "", '[gateway]\nagents = ["claude"]'));
  expect(await tool.ask("chat")).toMatchObject({ status: 402, text: expect.stringContaining("keys = true") });
});

test("the commands make, list and end a key, and status and usage show its work", async () => {
  const { rig, tool } = await startGateway();
  await tool.ask("chat");
  expect((await rig.cli("gateway", "key", "--for", "claude", "--label", "reviewer")).stdout).toMatch(
    /^export ANTHROPIC_BASE_URL='http:.*\nexport ANTHROPIC_AUTH_TOKEN=grsn_\w+\n#/,
  );
  expect((await rig.cli("gateway", "key", "--provider", "absent")).code).toBe(2);
  expect((await rig.cli("gateway", "revoke", tool.id)).code).toBe(0);
  expect((await rig.cli("gateway", "list")).stdout).toMatch(/tool +any +20.* revoked .*\n.*reviewer +any +never +live/);
  expect((await rig.cli("status")).stdout).toContain(`${tool.url}, 1 key, 1 request`);
  expect((await rig.cli("usage")).stdout).toMatch(/^tool +1 +15 +no price$/m);
  expect((await rig.cli("trail", "show")).stdout).toContain("tool asked m1");
});
