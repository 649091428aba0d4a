import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createHttpClient } from "../../system/net/client.ts";
import { approving, call, calling, results } from "../support/agent.ts";
import { makeCompanyCa } from "../support/company-ca.ts";
import { makeHub, startTestHub } from "../support/hub.ts";
import { GARRISON, makeRig } from "../support/rig.ts";
import { finished } from "../support/run.ts";
import { pemOf, startFleet } from "../support/scripted-hub.ts";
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

test("a managed laptop joins a hub under the company's own CA, and no hub of another root", async () => {
  const hub = await makeHub({ scheme: "https", config: '[tls]\ncert_file = "hub.crt"\nkey_file = "hub.key"\n' });
  const [rig, other] = [await makeRig(), await startTestHub()];
  const etc = join(rig.user, "etc");
  const system = (text) => rig.write(join(etc, "garrison.toml"), `[trust]\nkeys = ["acme.pub"]\n${text}`);
  rig.write(join(etc, "acme.pub"), pemOf(hub.root.privateKey));
  const { caFile, tls } = await makeCompanyCa(etc);
  writeFileSync(join(hub.dir, "hub.crt"), tls.cert);
  writeFileSync(join(hub.dir, "hub.key"), tls.key);
  hub.http = createHttpClient({ env: {}, caFile });
  await hub.start();
  await hub.publish({ endpoint: rig.model.url });

  const wrapper = ["bwrap", "--dev-bind", "/", "/", "--tmpfs", "/etc", "--ro-bind", etc, "/etc/garrison"];
  const cli = (...args) => finished(rig.spawn(args, { wrapper, stdio: ["ignore", "pipe", "pipe"] }));
  const enrol = async (at) =>
    cli("enrol", at.url, "--token-file", rig.write(join(rig.user, "token"), await at.token()));
  system("");
  expect(await enrol(hub)).toMatchObject({ code: 1, stderr: expect.stringContaining("ca_file") });
  system('[network]\nca_file = "company-ca.pem"');
  await cli("restart");
  expect(await enrol(other)).toMatchObject({ code: 3, stderr: expect.stringContaining("none of the keys") });
  expect((await other.api("GET /api/installs")).installs).toEqual([]);
  expect(await enrol(hub)).toMatchObject({ code: 0 });
  expect(await cli("chat", "-m", "Say hello.")).toMatchObject({ code: 0 });
  await eventually(async () => (await hub.api("GET /api/spend")).sum.usd).toBeGreaterThan(0);
});
