import { once } from "node:events";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { BufferQuota } from "../../../protocol/rpc/buffer-quota.ts";
import { CODE, RpcError } from "../../../protocol/rpc/errors.ts";
import { Peer } from "../../../protocol/rpc/peer.ts";
import { scratchFolder } from "../../support/rig.ts";

const IDLE = { onRequest() {}, onNotification() {} };

async function pair(serving, asking = {}) {
  const path = join(scratchFolder(), "s");
  const listener = createServer({ allowHalfOpen: true }).listen(path);
  const socket = connect({ path, allowHalfOpen: true });
  const [accepted] = await once(listener, "connection");
  listener.close();
  const peers = {
    server: new Peer(accepted, { ...IDLE, ...serving }),
    client: new Peer(socket, { ...IDLE, ...asking }),
  };
  onTestFinished(() => peers.client.destroy());
  return { ...peers, socket, accepted };
}

test("a result, no result, an error with data and a bug each come back as such", async () => {
  const circular = {};
  circular.self = circular;
  const methods = {
    echo: (params) => params,
    nothing() {},
    refuse: () => Promise.reject(new RpcError(-32016, "No.", { gate: "policy" })),
    bug: () => methods.missing(),
    circular: () => circular,
  };
  const { client } = await pair({ onRequest: (method, params) => methods[method](params) });
  expect(await client.request("echo", { a: 1 })).toEqual({ a: 1 });
  expect(await client.request("nothing", {})).toBe(null);
  const refusal = await client.request("refuse", {}).catch((error) => error);
  expect(refusal).toBeInstanceOf(RpcError);
  expect(refusal).toMatchObject({ code: -32016, message: "No.", data: { gate: "policy" } });
  for (const method of ["bug", "circular"])
    await expect(client.request(method, {})).rejects.toMatchObject({ code: CODE.internal });
});

test.each(["before", "after"])("a signal that aborts %s the request is sent reaches its handler", async (when) => {
  const controller = new AbortController();
  if (when === "before") controller.abort();
  const { client } = await pair({
    onRequest: (_method, _params, { signal }) => {
      controller.abort();
      return signal.aborted ? "heard" : new Promise((done) => signal.addEventListener("abort", () => done("heard")));
    },
  });
  expect(await client.request("wait", {}, controller.signal)).toBe("heard");
});

test("messages that came together keep their order, and one's promises run before the next begins", async () => {
  const seen = [];
  const { client, socket } = await pair({
    onNotification: (_method, { n }) => {
      seen.push(n);
      void Promise.resolve().then(() => seen.push(-n));
      if (n === 2) throw new Error("a listener's bug");
    },
  });
  socket.cork();
  for (let n = 1; n <= 200; n++) void client.notify("note", { n });
  socket.uncork();
  await client.request("last", {});
  expect(seen).toEqual(Array.from({ length: 200 }, (_, index) => [index + 1, -index - 1]).flat());
});

test("answers that came before a close are kept, and the other requests fail", async () => {
  const { client, server } = await pair({
    onRequest: (method) => (method === "hang" ? new Promise(() => {}) : method),
  });
  const hung = client.request("hang", {}).catch((error) => error);
  expect(await client.request("quick", {})).toBe("quick");
  server.destroy();
  expect(await hung).toBeInstanceOf(RpcError);
  await client.closed;
  await expect(client.request("late", {})).rejects.toThrow("closed");
});

test("a flood of bad lines is answered a few in each turn of the event loop", async () => {
  const { socket, accepted } = await pair({ quotas: { unfinished: new BufferQuota(), unread: new BufferQuota() } });
  const answers = vi.spyOn(accepted, "write");
  socket.write("x\n".repeat(5000));
  let most = 0;
  for (let before = 0; before < 5000; before = answers.mock.calls.length) {
    await new Promise(setImmediate);
    most = Math.max(most, answers.mock.calls.length - before);
  }
  expect(most).toBeLessThanOrEqual(128);
});

test("the first of many responses with one id counts, and the connection reads on and closes", async () => {
  const { client, server, accepted } = await pair({
    onRequest: (method) => (method === "hang" ? new Promise(() => {}) : method),
  });
  const asked = client.request("hang", {});
  accepted.write(Array.from({ length: 200 }, (_, n) => `{"jsonrpc":"2.0","id":0,"result":${n}}\n`).join(""));
  expect(await asked).toBe(0);
  expect(await client.request("next", {})).toBe("next");
  server.destroy();
  await client.closed;
});

test("LSP's own notifications do not cancel a request or hold up the connection", async () => {
  const { client, socket } = await pair({ onRequest: (_method, _params, { signal }) => signal.aborted });
  socket.cork();
  const asked = client.request("ask", {});
  for (const params of [{ id: 0 }, undefined]) void client.notify("$/cancelRequest", params);
  socket.uncork();
  expect(await asked).toBe(false);
  expect(await client.request("next", {})).toBe(false);
});
