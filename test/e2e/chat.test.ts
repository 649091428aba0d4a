import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { call, calling } from "../support/agent.ts";
import { DENY_ALL, makeRig, providerConfig } from "../support/rig.ts";

test("chat -m prints the answer alone on stdout, and goes on with a session", async () => {
  const rig = await makeRig();
  rig.model.queue({ thought: "hm", calls: [call("list_directory", { path: "." })] }, "All \x1b[2Jwell.");
  expect(await rig.cli("chat", "-m", "FIRST")).toMatchObject({
    code: 0,
    stdout: "All \\u001b[2Jwell.\n",
    stderr: expect.stringContaining("hm"),
  });
  const { json } = await rig.cli("chat", "--continue", "-m", "SECOND", "--json");
  expect(json).toMatchObject({ text: "ok", stopReason: "end_turn" });
  expect(rig.model.requests.at(-1).raw).toMatch(/FIRST.*SECOND/);
  expect((await rig.cli("chat", "--list")).stdout).toMatch(new RegExp(`${json.sessionId}.*FIRST`));
});

test("with -m a call that would ask is refused, and the exit code tells", async () => {
  const rig = await makeRig();
  rig.model.queue(calling(call("write_file", { path: "a", content: "x" })));
  expect(await rig.cli("chat", "-m", "Go")).toMatchObject({
    code: 3,
    stderr: expect.stringContaining("1 call was refused"),
  });
  expect(existsSync(join(rig.project, "a"))).toBe(false);
  expect(rig.trail("tool")).toMatchObject([{ decision: "deny", decidedBy: "unattended" }]);
  rig.model.queue({ status: 400 });
  expect((await rig.cli("chat", "-m", "Go")).code).toBe(1);
  expect((await rig.cli("chat")).code).toBe(2);
  await rig.install(DENY_ALL);
  expect((await rig.cli("chat", "-m", "Go")).code).toBe(3);
});

test("chat TEXT is -m outside a terminal, and takes an approved provider and model", async () => {
  const second = (url) => providerConfig(url).replace("mock", "second").replace("tiny", "own");
  const rig = await makeRig({
    config: (url) => `default_provider = "mock"\n${providerConfig(url)}${second(url)}`,
  });
  await rig.start();
  await rig.install(rig.policy('models = ["tiny", "own", "org/*"]'));
  const modelFor = async (...flags) => {
    expect(await rig.cli("chat", "Go", ...flags)).toMatchObject({ code: 0, stdout: "ok\n", stderr: "" });
    return `${rig.trail("turn").at(-1).provider} ${rig.model.requests.at(-1).body.model}`;
  };
  expect(await modelFor("--provider", "second")).toBe("second own");
  expect(await modelFor("--model", "org/big")).toBe("mock org/big");
  expect(await modelFor("--provider", "second", "--model", "tiny")).toBe("second tiny");
  expect(await rig.cli("chat", "Go", "--model", "other")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("does not approve mock/other"),
  });
  expect((await rig.cli("chat", "Go", "-m", "Go")).code).toBe(2);
  expect(rig.model.requests).toHaveLength(3);
});

test("the start of an id names a session, unless it fits several or none", async () => {
  const rig = await makeRig();
  await rig.start();
  // Two of any seventeen ids begin with the same hex digit.
  const ids = await Promise.all(Array.from({ length: 17 }, async () => (await rig.session()).id));
  const [one, other] = ids.map(([digit]) => ids.filter((id) => id[0] === digit)).find(({ length }) => length > 1);
  const { code, stderr } = await rig.cli("session", "delete", one[0]);
  expect([code, stderr.includes(one), stderr.includes(other)]).toEqual([2, true, true]);
  expect((await rig.cli("session", "delete", "")).code).toBe(2);
  expect((await rig.cli("chat", "--session", one.slice(0, 8), "-m", "Go", "--json")).json.sessionId).toBe(one);
  expect((await rig.cli("session", "delete", one.slice(0, 8), "--json")).json.id).toBe(one);
  expect((await rig.cli("chat", "--session", one, "-m", "Go")).stderr).toContain("No session has the id");
});
