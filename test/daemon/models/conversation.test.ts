import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { call, calling, rule } from "../../support/agent.ts";
import { SEEDED } from "../../support/properties.ts";
import { makeRig } from "../../support/rig.ts";
import { startVendorRig, VENDORS } from "../../support/vendors/index.ts";
import { startVendor } from "../../support/vendors/vendor.ts";

/** Garrison learns these from a server's first refusal. Anything else that a mock rejects is a fault. */
const LEARNT = /stream_options|missing a thought_signature|must be passed back/;
const read = (path) => call("read_file", { path });
const DIRECTIVE = { commitments: [{ id: "notes", title: "Write the notes" }] };
const DONE = call("update_plan", { entries: [{ content: "Notes", status: "completed", commitment: "notes" }] });

async function take(world, steps, stopReason = "end_turn", text = "Go on") {
  world.steps.push(...steps);
  const { result, error } = await world.session.prompt(text);
  expect(error).toBeUndefined();
  expect(result.stopReason).toBe(stopReason);
  expect(world.steps).toEqual([]);
  return result._meta.garrison;
}

async function cancelOn(world, step, matches) {
  const { client } = world.session;
  const from = client.received.length;
  const turn = take(world, [step], "cancelled");
  await Promise.race([turn, client.waitFor(matches, from)]);
  world.session.cancel();
  await turn;
}

const EVENTS = {
  async tools(world) {
    await take(world, [{ text: "Reading.", calls: [read("a.txt"), read("vault/b.txt")] }, calling(read("absent"))]);
    expect(world.sent()).toContain("ALPHA");
  },
  async question(world) {
    const { question } = await take(world, [calling(call("ask_user", { question: "Which branch?" }))]);
    expect(question.text).toBe("Which branch?");
    await take(world, [calling(read("a.txt"))], "end_turn", "main");
    expect(world.sent()).toContain("They were then asked");
  },
  async directive(world) {
    await world.session.client.call("_garrison/directive/set", { sessionId: world.session.id, ...DIRECTIVE });
    const { directive } = await take(world, [{ text: "Done, I think." }, calling(DONE)]);
    expect(directive.outcome).toBe("honoured");
    expect(world.sent()).toContain("Write the notes");
  },
  "cancelled call": (world) =>
    cancelOn(
      world,
      calling(call("write_file", { path: "c.txt", content: "c" }), read("a.txt")),
      ({ method }) => method === "session/request_permission",
    ),
  "cancelled answer": (world) =>
    cancelOn(
      world,
      { text: "Half of it", hang: true },
      ({ params }) => params?.update?.sessionUpdate === "agent_message_chunk",
    ),
  async compaction(world) {
    const count = () =>
      world.session.client.received.filter(({ method }) => method === "_garrison/session/compacted").length;
    const before = count();
    await take(world, Array(5).fill(calling(read("big.txt"))));
    expect(count()).toBeGreaterThan(before);
  },
  async exclusion(world) {
    world.excluded = !world.excluded;
    const content = world.excluded ? '[content]\nexclude = ["vault/"]\n' : "";
    await world.rig.install(world.rig.policy(content + rule("tools", "glob", "deny")));
    await take(world, [calling(read("a.txt"))]);
    if (world.excluded) expect(world.sent()).not.toContain("VAULTED");
  },
  async instructions(world) {
    const words = `Rule number ${world.mock.accepted.length}.`;
    world.rig.write("AGENTS.md", words);
    await take(world, [calling(read("a.txt"))]);
    expect(world.sent()).toContain(words);
  },
  async refusal(world) {
    await take(world, [calling(read("a.txt")), { text: "No.", stop: "refusal" }], "refusal", "FORBIDDEN");
    await take(world, []);
    expect(world.sent()).not.toContain("FORBIDDEN");
  },
  "cut answer": (world) => take(world, [{ stop: "max_tokens" }], "max_tokens"),
  "/compact": (world) => take(world, [], "end_turn", "/compact"),
  "/clear": (world) => take(world, [], "end_turn", "/clear"),
  async restart(world) {
    await world.rig.restart();
    world.session = await world.rig.session({ load: world.session.id });
  },
};

async function play(vendor, names) {
  const world = await startVendorRig(vendor, {
    settings: "context_tokens = 16000\nmax_output_tokens = 1000",
    window: 16_000,
  });
  world.rig.write("a.txt", "ALPHA\n");
  world.rig.write("vault/b.txt", "VAULTED\n");
  world.rig.write("big.txt", "some more words on a line\n".repeat(400));
  for (const name of names) await EVENTS[name](world);
  await take(world, [calling(read("a.txt"))]);
  await world.rig.stop();
  return world.mock.rejections.filter((words) => !LEARNT.test(words));
}

describe.each(VENDORS)("$name", (vendor) => {
  test("takes one long conversation", async () => {
    expect(await play(vendor, [...Object.keys(EVENTS), "tools", "exclusion"])).toEqual([]);
  }, 60_000);

  test("takes its events in any order", async () => {
    const orders = fc.shuffledSubarray(Object.keys(EVENTS), { minLength: 8 });
    const property = fc.asyncProperty(orders, async (names) => void expect(await play(vendor, names)).toEqual([]));
    await fc.assert(property, { seed: SEEDED.seed + VENDORS.indexOf(vendor), numRuns: 2, endOnFailure: true });
  }, 120_000);
});

test("one session moves between all the vendors and back, and none is sent another's reasoning", async () => {
  const mocks = await Promise.all(VENDORS.map((vendor) => startVendor(vendor)));
  const tables = mocks.map((mock, index) => mock.config().replace("providers.mock", `providers.v${index}`));
  const rig = await makeRig({ config: () => `default_provider = "v0"\n${tables.join("")}` });
  await rig.start();
  rig.write("a.txt", "ALPHA\n");
  const world = { session: await rig.session(), steps: [] };
  for (const [index, mock] of [...mocks.entries(), ...[...mocks.entries()].reverse()]) {
    mock.script = () => world.steps.shift() ?? { text: "ok" };
    await take(world, [], "end_turn", `/model v${index}`);
    await take(world, [calling(read("a.txt"))]);
  }
  for (const mock of mocks) {
    expect(mock.accepted).toHaveLength(4);
    expect(mock.rejections.filter((words) => !LEARNT.test(words))).toEqual([]);
    await mock.model.close();
  }
});
