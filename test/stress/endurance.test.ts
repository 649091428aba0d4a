import { createInterface } from "node:readline";
import { expect, test } from "vitest";
import { besiege, line, REFUSED, size, times } from "./siege.ts";

const COMPLETIONS = size("COMPLETIONS", 4000, 1_000_000);
const [CLIENTS, STRETCHES] = [8, 10];

/** A client that remembers nothing, so that the test's own memory stays level too. */
async function typist(siege) {
  const socket = await siege.socket();
  const answers = createInterface({ input: socket })[Symbol.asyncIterator]();
  const call = async (method, params) => {
    socket.write(line(1, method, params));
    return JSON.parse((await answers.next()).value).result;
  };
  await call("initialize", { protocolVersion: 1 });
  const { sessionId } = await call("session/new", { cwd: siege.rig.project, _meta: { garrison: { ephemeral: true } } });
  return (count) => {
    const uri = siege.rig.uri(`file-${count % 1000}.js`);
    return call("_garrison/complete", { sessionId, uri, prefix: `let x${count} = `, suffix: "" });
  };
}

test(`${COMPLETIONS} completions leave memory, handles, the log and the database level`, {
  timeout: 300_000 + COMPLETIONS * 10,
}, async () => {
  const { siege, rig, model } = await besiege();
  const session = await rig.session();
  const typists = await times(CLIENTS, () => typist(siege));
  const samples = [];
  let [sent, served] = [0, 0];
  for (let stretch = 1; stretch <= STRETCHES; stretch++) {
    await times(CLIENTS, async (index) => {
      while (sent < (COMPLETIONS * stretch) / STRETCHES) {
        if ((await typists[index](sent++))._meta.garrison.outcome === "served") served++;
        if (model.requests.splice(0).some(({ raw }) => raw.includes(REFUSED))) throw new Error("refused text was sent");
      }
    });
    await siege.refuse(session);
    samples.push(siege.usage());
  }
  if (process.env.STRESS_FIGURES) console.table(samples);
  expect(served).toBeGreaterThan(COMPLETIONS * 0.99);
  const most = (some, name) => Math.max(...some.map((sample) => sample[name]));
  const growth = (name) => most(samples.slice(STRETCHES / 2), name) - most(samples.slice(0, STRETCHES / 2), name);
  // The short form ends while V8 is still compiling.
  expect(growth("resident")).toBeLessThan(size("GROWTH_MIB", 25, 10));
  expect(growth("handles")).toBeLessThanOrEqual(CLIENTS);
  expect(growth("log")).toBeLessThan(0.1);
  expect(growth("database")).toBeLessThan(1);
  await siege.holds({ peak: 250 });
});
