import { expect, test } from "vitest";
import { monthAt } from "../../../protocol/hub/values.ts";
import { approving, call, calling, results } from "../../support/agent.ts";
import { approved, startFleet } from "../../support/scripted-hub.ts";

const RULES = `[[tools]]
id = "no-write"
match = "write_file"
decision = "deny"
exception_secs = 7200
[[tools]]
id = "no-glob"
match = "glob"
decision = "deny"
`;
const HOUR = 3_600_000;

async function decisionOn(rig, name) {
  const session = await rig.session();
  approving(session.client, "allow_once");
  const args = name === "glob" ? { pattern: "*" } : { path: `${rig.trail().length}.txt`, content: "a" };
  rig.model.queue(calling(call(name, args)), "Done.");
  await session.prompt();
  return rig.trail("tool").at(-1);
}

test("a denial prints the command that asks, and the approval lifts it for no longer than the rule allows", async () => {
  const { rig, hub, sync } = await startFleet({ more: RULES, grant: { lifeSecs: 86_400 } });
  expect((await decisionOn(rig, "write_file")).decision).toBe("deny");
  const [, command] = /`garrison (exception request .*) "WHY"`/.exec(results(rig.model)[0]);
  expect(command).toBe("exception request --rule no-write --for 2h --reason");

  hub.set(({ asks }) => ({ exceptions: asks.map(({ id, rule }) => approved(id, { rule, state: "waiting" })) }));
  const { id } = (await rig.cli(...command.split(" "), "It is urgent.", "--json")).json;
  expect(hub.sent("sync").flatMap(({ asks }) => asks)).toEqual([
    { id, rule: "no-write", secs: 7200, reason: "It is urgent." },
  ]);
  expect((await decisionOn(rig, "write_file")).decision).toBe("deny");

  const forever = { expires: Date.now() + 1000 * HOUR };
  const exceptions = [
    approved(id, { rule: "no-write", ...forever }),
    approved("unasked-1", { rule: "no-glob", ...forever }),
  ];
  hub.set(() => ({ lifeSecs: 86_400, exceptions }));
  await expect
    .poll(() => rig.trail("exception"), { timeout: 10_000 })
    .toMatchObject([
      { action: "requested", exception: id, rule: "no-write", secs: 7200 },
      { action: "granted", exception: id, rule: "no-write", secs: 7200 },
    ]);
  expect(await decisionOn(rig, "write_file")).toMatchObject({ decision: "allow", decidedBy: "user", exception: id });
  expect((await decisionOn(rig, "glob")).decision).toBe("deny");
  expect(results(rig.model)[0]).not.toContain("exception request");
  expect((await rig.cli("policy", "explain", "--tool", "write_file", "--json")).json).toMatchObject({
    decision: "ask",
    exceptions: [id],
  });
  expect((await rig.cli("status")).stdout).toContain(`${id}: rule no-write, approved until`);

  // Neither withdrawing it and sending it again, nor a restart with the clock set back, starts it afresh.
  const both = exceptions.splice(0);
  rig.skewMs = 2 * HOUR;
  await sync();
  exceptions.push(...both);
  await sync();
  expect((await decisionOn(rig, "write_file")).decision).toBe("deny");
  rig.skewMs = 0;
  await rig.restart();
  expect((await decisionOn(rig, "write_file")).decision).toBe("deny");
});

test("a spent budget prints the command that asks, and the hub adds no more than max_extra_usd to one month", async () => {
  const { rig, hub, sync, complete } = await startFleet({
    staff: "budget = { usd_per_month = 0 }",
    inHub: "max_extra_usd = 25",
  });
  expect((await complete()).reason).toContain('`garrison exception request --usd 25 --reason "WHY"`');
  const cap = async (...exceptions) => {
    hub.set({ exceptions });
    await sync();
    return (await rig.status()).budget.usdThisMonth.cap;
  };
  const money = (id, usd, more) => approved(id, { microUsd: usd * 1e6, month: monthAt(Date.now()), ...more });
  expect(await cap(money("extra-001", 5, { month: "2020-01" }), money("extra-002", 5, { state: "rejected" }))).toBe(0);
  expect(await cap(money("extra-003", 10))).toBe(10);
  expect((await complete()).outcome).toBe("served");
  expect((await rig.call("_garrison/exception/request", { usd: 16, reason: "More." })).reason).toContain(
    "at most $15 more",
  );
  expect(await cap(money("extra-003", 10), money("extra-004", 1e9))).toBe(25);
});

test("a request beyond the signed limits, or a malformed one, never reaches the hub", async () => {
  const { rig, hub } = await startFleet({ more: RULES });
  for (const [flags, code, message] of [
    ["--rule no-write --for 3h", 3, "at most 2h"],
    ["--rule no-glob --for 1h", 3, "no rule"],
    ["--usd 5", 3, "no usd_per_month"],
    ["--rule no-write --for soon", 2, "not a length of time"],
    ["--rule no-write --usd 5", 2, "either"],
    ["--usd 1,000", 2, "number of dollars"],
  ])
    expect(await rig.cli("exception", "request", ...flags.split(" "), "--reason", "Why.")).toMatchObject({
      code,
      stderr: expect.stringContaining(message),
    });
  expect(hub.sent("sync").flatMap(({ asks }) => asks)).toEqual([]);
  await hub.stop();
  expect((await rig.cli("exception", "request", "--rule", "no-write", "--for", "1h", "--reason", "Why.")).code).toBe(1);
});
