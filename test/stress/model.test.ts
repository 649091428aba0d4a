import { once } from "node:events";
import { createServer } from "node:http";
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { expect, test } from "vitest";
import { besiege, draw, line, MIB, size, until } from "./siege.ts";

const event = (content) => `data: ${JSON.stringify({ choices: [{ delta: { content } }] })}\n\n`;
const WHOLE = `${event("héllo ")}${event("wörld")}data: [DONE]\n\n`;

/** A model that streams "ok", unless `misbehave` is set. */
async function startUnrulyModel() {
  const model = { requests: [], open: 0, misbehave: undefined };
  const server = createServer(async (request, response) => {
    model.requests.push({ raw: Buffer.concat(await request.toArray().catch(() => [])).toString() });
    model.open++;
    response.once("close", () => model.open--).setHeader("content-type", "text/event-stream");
    if (model.misbehave) await model.misbehave(response);
    else response.end(`${event("ok")}data: [DONE]\n\n`);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return Object.assign(model, {
    url: `http://127.0.0.1:${server.address().port}/v1`,
    answer: () => Object.assign(model, { misbehave: undefined }),
    close: () => server.close().closeAllConnections(),
  });
}

/** Far past every limit, and still bounded. */
function endless(packet) {
  const bytes = Buffer.from(packet.repeat(Math.ceil(65_536 / packet.length)));
  const packets = Array(Math.ceil((512 * MIB) / bytes.length)).fill(bytes);
  return (response) => pipeline(Readable.from(packets), response).catch(() => {});
}

test("a model that hangs times a completion out, and a turn can be cancelled", async () => {
  const { siege, rig, model } = await besiege({ model: await startUnrulyModel(), config: "# the usual deadline" });
  model.misbehave = () => {};
  const session = await rig.session();
  const turn = session.prompt();
  await until(() => expect(model.open).toBe(1));
  expect((await siege.complete(session)).outcome).toBe("timed_out");
  session.cancel();
  expect((await turn).result.stopReason).toBe("cancelled");
  await until(() => expect(model.open).toBe(0));
  await siege.holds();
});

test("a model that drips is understood, and one that resets at any byte fails the work", async () => {
  const { siege, rig, model } = await besiege({ model: await startUnrulyModel() });
  const session = await rig.session();
  const written = (response, bytes) => new Promise((done) => response.write(bytes, done));
  model.misbehave = async (response) => {
    for (const byte of Buffer.from(WHOLE)) await written(response, Buffer.of(byte));
    response.end();
  };
  expect((await session.prompt()).result.stopReason).toBe("end_turn");
  expect(session.client.said()).toBe("héllo wörld");
  for (const cut of draw(size("RESETS", 6, 200), WHOLE.length - 20)) {
    model.misbehave = async (response) => {
      await written(response, WHOLE.slice(0, cut + 1));
      response.socket?.resetAndDestroy();
    };
    expect((await session.prompt()).error.code).toBe(-32024);
    expect((await siege.complete(session)).outcome).toBe("failed");
  }
  await siege.holds();
});

const call = (text) => ({ tool_calls: [{ index: 0, id: "a", function: { name: "glob", arguments: text } }] });

test.each([
  ["text", event("word ".repeat(200))],
  ["one event", "data: word word"],
  ["comments", `: ${"ping".repeat(1000)}\n\n`],
  ["a tool call", `data: ${JSON.stringify({ choices: [{ delta: call("a".repeat(1000)) }] })}\n\n`],
  ...(size("LETTERS", 0, 1) ? [["single letters", event("a")]] : []),
])("a model that streams %s without end is cut off", async (_name, packet) => {
  const { siege, rig, model } = await besiege({ model: await startUnrulyModel() });
  model.misbehave = endless(packet);
  const session = await rig.session();
  expect((await siege.complete(session)).outcome).toBe("failed");

  // A bare socket, since checking every update against the schema would take longer than the case.
  const socket = await siege.socket();
  socket.write(line(0, "initialize", { protocolVersion: 1 }));
  socket.write(line(1, "session/load", { sessionId: session.id, cwd: rig.project }));
  let tail = "";
  socket.on("data", (chunk) => {
    tail = (tail + chunk).slice(-20_000);
  });
  await until(() => expect(tail).toContain('"id":1'));
  socket.end(line(2, "session/prompt", { sessionId: session.id, prompt: [{ type: "text", text: "Hello" }] }));
  await once(socket, "end");
  expect(tail).toContain("-32024");
  await until(() => expect(model.open).toBe(0));
  expect(siege.usage().database).toBeLessThan(40);
  await siege.holds();
});
