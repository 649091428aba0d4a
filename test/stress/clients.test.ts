import { expect, test } from "vitest";
import { besiege, draw, line, MIB, REFUSED, size, times, until } from "./siege.ts";

const HELLO = line(0, "initialize", { protocolVersion: 1 });
const written = (socket, bytes) => new Promise((done) => socket.write(bytes, done));

test("200 clients at once, with completions, refusals and turns", async () => {
  const { siege, rig } = await besiege();
  const steps = size("STEPS", 2, 30);
  const choices = draw(200 * steps, 5);
  await times(200, async (index) => {
    const session = await rig.session();
    for (const choice of choices.slice(index * steps, (index + 1) * steps)) {
      if (choice === 0) expect((await session.prompt()).result?.stopReason).toBe("end_turn");
      else if (choice < 3) expect((await siege.refuse(session)).outcome).toMatch(/refused|dropped/);
      else expect((await siege.complete(session)).outcome).toMatch(/served|dropped|refused/);
    }
  });
  await siege.holds();
});

test("clients that never read, with small answers and with large", async () => {
  const { siege } = await besiege();
  const small = Buffer.from(line(1, "nothing", {}).repeat(50_000));
  for (const socket of await times(4, () => siege.socket())) socket.write(small);
  // An id comes back in the answer, so this is the cheapest way to a large one.
  const large = Buffer.from(line("x".repeat(4 * MIB), "nothing", {}));
  for (let count = size("HOARDERS", 100, 1000); count > 0; count--) await written(await siege.socket(), large);
  await siege.holds({ peak: 600 });
});

test("clients that each hold an unfinished line of nearly 8 MiB crowd out only the oldest", async () => {
  const { siege, rig } = await besiege();
  const unfinished = Buffer.alloc(8 * MIB - 1, "x");
  const first = await rig.connect();
  first.write(unfinished);
  await times(size("HOARDERS", 100, 1000), async () => written(await siege.socket(), unfinished));
  expect((await first.waitFor(({ error }) => error)).error.message).toContain("unfinished");
  first.write("\n");
  const session = await rig.session({ client: first });
  expect((await session.complete({ prefix: `${"let a = 1;\n".repeat(200_000)}let b = ` })).outcome).toBe("served");
  await siege.holds();
});

test("clients that send a byte at a time are answered", async () => {
  const { siege } = await besiege();
  await times(size("DRIPPERS", 50, 500), async () => {
    const socket = await siege.socket();
    for (const byte of Buffer.from(HELLO + line(1, "_garrison/status", {}))) await written(socket, Buffer.of(byte));
    socket.end();
    const answers = Buffer.concat(await socket.toArray()).toString();
    expect(JSON.parse(answers.trim().split("\n")[1]).result.agent).toBe("garrison");
  });
  await siege.holds();
});

test("clients that vanish at any byte leave no session, turn or handle behind", async () => {
  const { siege, rig, model } = await besiege();
  const before = siege.usage().handles;
  model.answer({ text: ["Half"], hang: true });
  for (const cut of draw(size("VANISHERS", 60, 2000), 700)) {
    const { id: sessionId, client } = await rig.session();
    const turn = line(8, "session/prompt", { sessionId, prompt: [{ type: "text", text: "Hello" }] });
    const excluded = { sessionId, uri: rig.uri("vault/a.js"), prefix: REFUSED, suffix: "" };
    client.write((turn + line(9, "_garrison/complete", excluded)).slice(0, cut));
    if (cut > 600) await client.waitForUpdate("agent_message_chunk");
    client.destroy();
  }
  await until(async () => expect((await rig.status()).sessions).toEqual({ open: 1, running: 0 }));
  await until(() => expect(siege.usage().handles).toBeLessThan(before + 10));
  await siege.holds();
});

test("a flood of large requests that are answered slowly is refused, and shuts out no one else", async () => {
  const { siege, rig, model } = await besiege({ config: "context_tokens = 10000000" });
  model.answer({ hang: true });
  const client = await rig.connect();
  const turns = [];
  for (const { id: sessionId } of await times(40, () => rig.session({ client }))) {
    turns.push(client.ask("session/prompt", { sessionId, prompt: [{ type: "text", text: "word ".repeat(400_000) }] }));
    turns.at(-1).catch(() => {});
  }
  expect((await Promise.race(turns)).error.message).toContain("Too many requests");
  expect((await siege.refuse(await rig.session())).decision).toBe("content");
  client.destroy();
  await until(async () => expect((await rig.status()).sessions.running).toBe(0));
  await siege.holds({ peak: 700 });
});

test("a flood of new sessions does not grow the database, or cost a session that was used", async () => {
  const { siege, rig } = await besiege();
  const used = await rig.session();
  await used.prompt();
  for (let round = size("SESSION_ROUNDS", 4, 100); round > 0; round--) {
    const socket = await siege.socket();
    socket.end(HELLO + line(1, "session/new", { cwd: rig.project, mcpServers: [] }).repeat(1000));
    expect(String(Buffer.concat(await socket.toArray())).match(/"sessionId"/g).length).toBeGreaterThanOrEqual(1000);
  }
  expect(rig.database().prepare("SELECT count(*) FROM sessions").pluck().get()).toBe(2001);
  expect((await rig.session({ load: used.id })).client.said()).toBe("ok");
  await siege.holds();
});

test("a flood of refusals loses none", async () => {
  const { siege, rig } = await besiege();
  await times(8, async () => {
    const session = await rig.session();
    for (let round = size("REFUSAL_ROUNDS", 10, 500); round > 0; round--) await times(25, () => siege.refuse(session));
  });
  expect([...siege.answered.values()].reduce((sum, count) => sum + count)).toBeGreaterThan(50);
  await siege.holds();
});
