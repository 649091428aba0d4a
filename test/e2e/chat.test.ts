import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { call, calling } from "../support/agent.ts";
import { DENY_ALL, makeRig } from "../support/rig.ts";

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
  rig.model.queue({ status: 400 });
  expect((await rig.cli("chat", "-m", "Go")).code).toBe(1);
  expect((await rig.cli("chat")).code).toBe(2);
  await rig.install(DENY_ALL);
  expect((await rig.cli("chat", "-m", "Go")).code).toBe(3);
});
