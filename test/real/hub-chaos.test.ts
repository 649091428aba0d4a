import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { payloadOf } from "../../protocol/hub/signed.ts";
import { freePort, newDatabase, postgresProgram, startPostgres } from "../../scripts/postgres.ts";
import { draw, size } from "../stress/siege.ts";
import { makeHub } from "../support/hub.ts";
import { startMockModel } from "../support/mock-model.ts";
import { makeRig, providerConfig } from "../support/rig.ts";

const KILLS = size("KILLS", 30, 200);
/** The policy prices a token at a micro-dollar. */
const POOL_TOKENS = 4000 * KILLS;
const eventually = (check) => vi.waitFor(check, { timeout: 90_000, interval: 250 });

let cluster = null;
beforeAll(async () => {
  cluster = await startPostgres();
});
afterAll(() => cluster.remove());

/** Passes each request to one of two hubs in turn, and notes any grant that acknowledges less than an earlier one did. */
async function startBalancer(hub, addresses) {
  const [acknowledged, forgotten] = [new Map(), []];
  let turn = 0;
  const server = createServer(async (request, response) => {
    try {
      const before = new Map(acknowledged);
      const body = await buffer(request);
      const {
        method,
        url,
        headers: { authorization, "content-type": type },
      } = request;
      const headers = { ...(type && { "content-type": type }), ...(authorization && { authorization }) };
      const sent = { method, headers, body, signal: new AbortController().signal };
      const reply = await hub.http.endpoint(`http://${addresses[turn++ % 2]}${url}`).send(sent);
      const signed = url === "/install/sync" && JSON.parse(reply.body).grant;
      if (signed) {
        const { key, trail } = payloadOf(signed);
        if ((trail?.size ?? 0) < before.get(key)) forgotten.push(key);
        acknowledged.set(key, Math.max(trail?.size ?? 0, acknowledged.get(key) ?? 0));
      }
      response.writeHead(reply.status, { "content-type": reply.headers["content-type"] }).end(reply.body);
    } catch {
      response.destroy();
    }
  });
  await once(server.listen(new URL(hub.url).port, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return { acknowledged, forgotten };
}

/** Starts a daemon in a process of its own, and enrols it. */
async function startLaptop(hub, model, token) {
  const config = (url) => `${providerConfig(url)}[trust]\nkeys = [${JSON.stringify(hub.rootFile)}]\n`;
  const rig = await makeRig({ config, model: { ...model, close() {} } });
  const laptop = { rig, process: await rig.serve(), restart: () => rig.serve() };
  expect(await rig.call("_garrison/hub/enrol", { url: hub.url, token })).toEqual({ outcome: "enrolled" });
  expect((await rig.call("_garrison/hub/sync", { url: hub.url })).outcome).toBe("granted");
  return Object.assign(laptop, { id: (await rig.status()).install.id });
}

async function expectWholeTrails(hub, laptops) {
  for (const { rig, id } of laptops) {
    await eventually(async () => {
      await rig.call("_garrison/hub/sync", {});
      expect(await hub.api("GET /api/trails/:id/:number", { params: { id, number: 1 } })).toBe(
        readFileSync(rig.paths.trail, "utf8"),
      );
    });
  }
  expect((await hub.api("GET /api/installs")).installs.map(({ state }) => state)).toEqual(laptops.map(() => "ok"));
}

test("20 daemons and two hubs are killed at random, and the pool, the trails and everyone's name hold", {
  timeout: 300_000 + KILLS * 5000,
}, async () => {
  const hub = await makeHub({ cluster: cluster.url });
  const addresses = [`127.0.0.1:${await freePort()}`, `127.0.0.1:${await freePort()}`];
  const { acknowledged, forgotten } = await startBalancer(hub, addresses);
  const hubs = await Promise.all(
    addresses.map(async (address) => {
      const restart = () => hub.serve("--listen", address);
      return { process: await restart(), restart };
    }),
  );
  const model = await startMockModel();
  onTestFinished(() => model.close());
  const billed = { reserved: 0, beyond: 0 };
  model.answer(({ body }) => {
    // Each answer uses its whole output limit, and now and then the provider reports more.
    const input = Math.floor(JSON.stringify(body.messages).length / 5);
    const [reserved, beyond] = [input + body.max_tokens, model.requests.length % 50 === 0 ? 400 : 0];
    billed.reserved += reserved;
    billed.beyond += beyond;
    return { text: "1;", usage: { input, output: body.max_tokens + beyond } };
  });
  await hub.publish({
    endpoint: model.url,
    top: '[content]\nexclude = ["vault/"]',
    staff: `pool = { usd_per_month = ${POOL_TOKENS / 1e6} }`,
  });
  const token = await hub.token("staff", 20);
  const laptops = [];
  for (let count = 0; count < 10; count++)
    laptops.push(...(await Promise.all([1, 2].map(() => startLaptop(hub, model, token)))));

  let [asked, over] = [0, false];
  const type = async ({ rig }, index) => {
    while (!over) {
      try {
        const session = await rig.session();
        while (!over) {
          await session.complete({
            prefix: `let x${++asked} = `,
            ...(asked % 5 === 0 && { uri: rig.uri("vault/a.js") }),
          });
          // This is the developer's pace, which differs, so that equal shares would not do.
          await sleep(200 + 100 * index);
        }
      } catch (error) {
        if (!/connection closed|ECONNRE|EPIPE|ENOENT/.test(error.message)) throw error;
        await sleep(100);
      }
    }
  };
  const typing = Promise.all(laptops.map(type));
  for (const lot of draw(KILLS, 40)) {
    const victim = lot < 20 ? laptops[lot] : hubs[lot % 2];
    await sleep(lot * 10);
    await victim.process.crash();
    victim.process = await victim.restart();
  }
  // They go on until the pool is all but spent.
  await eventually(async () =>
    expect((await laptops[0].rig.status()).budget.pool.left * 1e6).toBeLessThan(0.03 * POOL_TOKENS),
  ).finally(() => {
    over = true;
  });
  await typing;

  await expectWholeTrails(hub, laptops);
  console.info(
    `Of a pool of ${POOL_TOKENS} tokens, ${billed.reserved} were used, and ${billed.beyond} reported beyond that.`,
  );
  expect(billed.reserved).toBeLessThanOrEqual(POOL_TOKENS);
  expect(billed.reserved).toBeGreaterThan(0.8 * POOL_TOKENS);
  expect([acknowledged.size, forgotten]).toEqual([20, []]);
  expect((await hub.log()).filter(({ action }) => ["taken_over", "restored"].includes(action))).toEqual([]);
});

test("a hub outlives its database's restart, and catches up after pg_restore", async () => {
  const hub = await makeHub({ cluster: cluster.url });
  const server = await hub.serve();
  const model = await startMockModel();
  onTestFinished(() => model.close());
  const policy = { endpoint: model.url, staff: "pool = { usd_per_month = 100 }" };
  await hub.publish(policy);
  const laptops = [await startLaptop(hub, model, await hub.token())];
  const dump = join(hub.folder, "hub.dump");
  execFileSync(postgresProgram("pg_dump"), ["--format=custom", "--file", dump, hub.databaseUrl]);

  await cluster.stop();
  expect((await fetch(`${hub.url}/healthz`)).status).toBe(503);
  expect((await (await laptops[0].rig.session()).prompt()).result.stopReason).toBe("end_turn");
  await cluster.start();
  await hub.publish({ ...policy, version: 2 });
  laptops.push(await startLaptop(hub, model, await hub.token()));
  await expectWholeTrails(hub, laptops);
  const view = async () => ({
    pools: (await hub.api("GET /api/pools")).pools,
    spread: (await hub.api("GET /api/policies")).spread,
    newest: (await hub.api("GET /api/policies")).policies[0].version,
  });
  await eventually(async () => expect((await view()).spread).toEqual([{ version: 2, installs: 2 }]));
  const before = await view();

  await server.crash();
  hub.databaseUrl = await newDatabase(cluster.url);
  execFileSync(postgresProgram("pg_restore"), ["--dbname", hub.databaseUrl, dump]);
  await hub.serve();
  // Nobody asks the daemons to sync.
  await eventually(async () => expect(await view()).toEqual(before));
  await expectWholeTrails(hub, laptops);
});
