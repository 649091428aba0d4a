import { once } from "node:events";
import { watch } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { startCollector } from "../support/collector.ts";
import { besiege, draw, size } from "./siege.ts";

const KILLS = size("KILLS", 5, 100);
const timeout = 120_000 + KILLS * 10_000;

/** Repeats `step` until the daemon has gone. */
async function repeat(step) {
  try {
    for (let count = 0; count < 100_000; count++) await step();
  } catch (error) {
    if (!/connection closed|ECONNRE|EPIPE/.test(error.message)) throw error;
  }
}

test("kills during turns, refusals, policy changes and shipping", { timeout }, async () => {
  const collector = await startCollector();
  const { siege, rig, model } = await besiege({ config: `[shipping]\notlp_url = "${collector.url}"` });
  model.answer({ text: Array(30).fill("word ") });
  let [offered, installed] = [1, 1];
  for (const delay of draw(KILLS, 700)) {
    const [talker, typist, leaker] = [await rig.session(), await rig.session(), await rig.session()];
    const load = Promise.all([
      repeat(async () => expect((await talker.prompt()).error?.code).not.toBe(-32603)),
      repeat(() => siege.complete(typist)),
      repeat(() => siege.refuse(leaker)),
      repeat(() => rig.call("_garrison/trail/ship")),
      repeat(async () => {
        await siege.govern({ version: ++offered });
        installed = offered;
      }),
    ]);
    // Not a wait for anything: it spreads the kills over the phases of the work.
    await sleep(delay);
    await siege.daemon.crash();
    await load;

    await siege.serve();
    expect((await rig.status()).audit.state).toBe("healthy");
    const { version } = (await rig.call("_garrison/policy/show")).inForce;
    expect(version).toBeGreaterThanOrEqual(installed);
    expect(rig.trail("policy").at(-1).version).toBe(version);
    const again = await rig.session({ load: talker.id });
    if (again.opened._meta.garrison.interruptedTurn)
      await again.client.call("_garrison/session/abandon", { sessionId: again.id });
    expect((await again.prompt()).result?.stopReason).toBe("end_turn");
  }
  await rig.call("_garrison/trail/ship");
  expect(new Set(collector.lines()).size).toBe(rig.trail().length);
  await siege.holds();
});

test("kills during the first start, at any of its writes", { timeout }, async () => {
  for (const writes of draw(Math.ceil(KILLS / 2), 60)) {
    const { siege, rig } = await besiege({ start: false });
    const child = rig.spawn(["serve"]);
    let seen = 0;
    const watcher = watch(rig.home, () => seen++ === writes && child.kill("SIGKILL"));
    child.stderr.once("data", () => child.kill("SIGKILL"));
    await once(child, "exit");
    watcher.close();

    await siege.serve();
    await siege.govern();
    expect(rig.database().pragma("integrity_check", { simple: true })).toBe("ok");
    await siege.holds();
  }
});
