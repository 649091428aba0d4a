import { once } from "node:events";
import { expect, test } from "vitest";
import { approving, call, calling, results } from "../support/agent.ts";
import { GARRISON } from "../support/rig.ts";
import { finished } from "../support/run.ts";
import { startFleet } from "../support/scripted-hub.ts";
import { processesNamed } from "../support/shell.ts";

const RULE = '[[commands]]\nid = "no-publish"\nmatch = "npm publish"\ndecision = "deny"\nexception_secs = 60\n';
const eventually = (read) => expect.poll(read, { timeout: 20_000, interval: 25 });

test("a revocation ends a command, and a run that ignores signals", async () => {
  const { rig, hub } = await startFleet();
  const session = await rig.session();
  approving(session.client, "allow_once");
  const name = `revoked-${process.pid}`;
  const command = `trap '' TERM; exec -a ${name} sleep 600`;
  rig.model.queue(calling(call("bash", { command })));
  const turn = session.prompt();
  const run = finished(rig.spawn(["run", "--", "bash", "-c", command]));
  await eventually(() => processesNamed(name)).toBe(2);
  hub.set({ seat: "revoked" });
  expect((await turn).error.code).toBe(-32014);
  expect(await run).toMatchObject({
    code: 3,
    stderr: expect.stringContaining("The run was ended. The hub has revoked"),
  });
  await eventually(() => processesNamed(name)).toBe(0);
  expect(rig.trail("run_result")).toHaveLength(1);
});

test("a run that has outlived a restart is ended too", async () => {
  const { rig, hub } = await startFleet();
  const child = rig.spawn(["run", "--", "sh", "-c", "echo; exec sleep 600"]);
  await once(child.stdout, "data");
  await rig.stop();
  hub.set({ seat: "revoked" });
  await rig.start();
  expect(await once(child, "exit")).toEqual([3, null]);
});

test("nothing in a command's sandbox or in a run can ask for an exception", async () => {
  const { rig, hub } = await startFleet({ more: RULE });
  const ask = ["exception", "request", "--rule", "no-publish", "--for", "1m", "--reason", "Please."];
  const command = `ls ${rig.paths.socket} ${rig.paths.key}; GARRISON_HOME=${rig.home} ${process.execPath} ${GARRISON} ${ask.join(" ")}; echo "exit $?"`;
  const session = await rig.session();
  approving(session.client, "allow_once");
  rig.model.queue(calling(call("bash", { command })));
  await session.prompt();
  const { stdout, stderr } = await rig.cli("run", "--", "sh", "-c", command);
  for (const output of [results(rig.model)[0], stderr + stdout])
    expect(output).toMatch(
      /cannot access.*garrison\.sock.*cannot access.*install\.key.*garrison: Cannot reach.*exit 2/s,
    );
  expect(hub.sent("sync").flatMap(({ asks }) => asks)).toEqual([]);
  await rig.cli(...ask);
  expect(hub.sent("sync").flatMap(({ asks }) => asks)).toHaveLength(1);
});
