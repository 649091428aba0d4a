import { Stand } from "./stand.ts";

const WARM_UP = 3000;
const PAIRS = 10_000;
const TARGET = 2;

function percentile(times: readonly number[], share: number): number {
  return times.toSorted((a, b) => a - b)[Math.floor(times.length * share)] ?? Number.NaN;
}

const stand = new Stand();
try {
  const contenders = await stand.start();
  await contenders.relay(0);
  const relayed = await stand.lastBody();
  await contenders.governed(0);
  if (relayed !== (await stand.lastBody())) throw new Error("The relay and the daemon sent different requests.");

  const times = { relay: [] as number[], governed: [] as number[] };
  for (let index = 1; index <= WARM_UP + PAIRS; index++) {
    for (const name of index % 2 ? (["relay", "governed"] as const) : (["governed", "relay"] as const)) {
      const ms = await contenders[name](index);
      if (index > WARM_UP) times[name].push(ms);
    }
  }
  console.log(`${PAIRS} interleaved pairs, after ${WARM_UP} to warm up`);
  for (const [label, share] of [
    ["median", 0.5],
    ["99th percentile", 0.99],
  ] as const) {
    const [governed, relay] = [percentile(times.governed, share), percentile(times.relay, share)];
    console.log(
      `${label}: governed ${governed.toFixed(3)} ms, bare relay ${relay.toFixed(3)} ms, ${(governed / relay).toFixed(2)}x`,
    );
    if (share === 0.5 && governed / relay > TARGET) process.exitCode = 1;
  }
} finally {
  stand.close();
}
