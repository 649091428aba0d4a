import { appendFileSync, copyFileSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { sql } from "kysely";
import { generate } from "selfsigned";
import { expect, inject, test } from "vitest";
import { isSigned, keyFromText } from "../../protocol/hub/signed.ts";
import { makeHub, startTestHub } from "../support/hub.ts";
import { newDatabase } from "../support/postgres.ts";

test("an admin goes from nothing to a governed machine with the commands alone", async () => {
  const hub = await makeHub();
  const made = await hub.cli("hub", "init", "--dir", "own", "--url", `${hub.url}/`, "--trust", hub.rootFile, "--json");
  Object.assign(hub, made.json, { dir: join(hub.folder, "own") });
  for (const file of ["hub.db", "keys/grant-1.key"]) expect(statSync(join(hub.dir, file)).mode & 0o077).toBe(0);
  const server = await hub.serve();
  expect((await fetch(`${hub.url}/healthz`)).status).toBe(200);
  expect((await hub.cli("hub", "installs")).stdout).toContain("No install has enrolled yet");

  // Notepad and PowerShell save a bundle so.
  writeFileSync(join(hub.folder, "acme.bundle"), `\ufeff${hub.sign(hub.policy()).replaceAll("\n", "\r\n")}`, "utf16le");
  expect((await hub.cli("hub", "publish", "acme.bundle")).stdout).toContain("goes to every install");
  const { token, id } = (
    await hub.cli("hub", "token", "--team", "staff", "--uses", "2", "--for", "1h", "--label", "nightly", "--json")
  ).json;
  const install = hub.simulate();
  await install.enrol({ enrolmentToken: token });
  for (const _ of [1, 2]) await install.sync();
  expect((await hub.cli("hub", "installs", "--json")).json.installs).toMatchObject([
    { id: install.id, person: null, team: "staff", state: "ok", policyVersion: 1, lastSeen: expect.any(String) },
  ]);
  await hub.cli("hub", "revoke", "--token", id);
  expect((await hub.cli("hub", "tokens")).stdout).toMatch(/enrolment +staff +revoked +1 .*nightly/);
  const auditor = { GARRISON_HUB_TOKEN: (await hub.cli("hub", "api-token", "--role", "auditor")).stdout };
  expect(await hub.cli("hub", "rollout", "--halt", auditor)).toMatchObject({
    code: 3,
    stderr: expect.stringContaining("yours is auditor"),
  });

  const held = install.wait();
  await expect.poll(() => hub.api("GET /metrics")).toContain("garrison_hub_polls 1");
  server.kill("SIGTERM");
  expect([await held, await server.exited]).toEqual([true, [0, null]]);
  expect((await hub.cli("hub", "installs")).code).toBe(1);
});

test("what cannot work is refused, with the fix", async () => {
  const hub = await startTestHub();
  const other = await makeHub();
  const init = (url, dir = "new") => ["hub", "init", "--dir", dir, "--url", url, "--trust", hub.rootFile];
  for (const [args, message] of [
    [init("http://hub.acme.example"), "plain HTTP is for loopback only"],
    [init(hub.url, hub.dir), "never overwritten"],
    [["hub", "serve", "--dir", "nowhere"], "holds no hub"],
    [["hub", "serve", "--dir", other.dir, "--listen", "0.0.0.0:8080"], "Plain HTTP is for loopback only"],
    [["hub", "serve", "--dir", hub.dir], hub.cluster ? "Cannot listen" : "A hub is running"],
    [["hub", "serve", "--dir", other.dir, "--database-url", "mysql://user:password@x"], "must look like postgres://"],
    [["hub", "installs", { GARRISON_HUB_TOKEN: "" }], "Set GARRISON_HUB_URL"],
    [["hub", "rollout", "--percent", "0"], "from 1 to 100"],
    [["hub", "revoke", "nobody"], "No install"],
  ])
    expect(await hub.cli(...args)).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });

  await sql`INSERT INTO migrations VALUES (99)`.execute(hub.db);
  await hub.stop();
  await expect(hub.start()).rejects.toThrow("A newer Garrison");
  await other.start();
  await other.stop();
  copyFileSync(join(hub.dir, "keys/log-1.key"), join(other.dir, "keys/log-1.key"));
  await expect(other.start()).rejects.toThrow("a key that the hub's folder lacks");
  appendFileSync(other.config, "[roles]\nadmins = []\n");
  await expect(other.start()).rejects.toThrow('The nearest known key is "admin"');
});

test("it serves TLS of its own", async () => {
  const hub = await makeHub({ scheme: "https", config: '[tls]\ncert_file = "hub.crt"\nkey_file = "hub.key"\n' });
  const extensions = [{ name: "subjectAltName", altNames: [{ type: 7, ip: "127.0.0.1" }] }];
  const { cert, private: key } = await generate(undefined, { keyType: "ec", algorithm: "sha256", extensions });
  writeFileSync(join(hub.dir, "hub.crt"), cert);
  writeFileSync(join(hub.dir, "hub.key"), cert);
  await expect(hub.start()).rejects.toThrow("Cannot use the files under [tls]");
  writeFileSync(join(hub.dir, "hub.key"), key);
  await hub.start();
  expect((await hub.cli("hub", "installs", { NODE_EXTRA_CA_CERTS: join(hub.dir, "hub.crt") })).code).toBe(0);
  expect(await hub.cli("hub", "installs")).toMatchObject({ code: 1, stderr: expect.stringContaining("certificate") });
});

test("each key is rotated with an overlap, and no install notices", async () => {
  const hub = await startTestHub();
  const install = await hub.install();
  const added = {};
  for (const kind of ["grant", "witness", "log"])
    added[kind] = (await hub.cli("hub", "add-key", kind, "--dir", hub.dir, "--json")).json.key;
  await hub.stop();
  await hub.start();
  const { grant } = await install.send("sync", install.signSync());
  for (const key of [hub.key, added.grant]) expect(isSigned("grant", grant, [keyFromText(key)])).toBe(true);
  await hub.publish({ version: 2, keys: [added.grant] });
  await install.sync();

  await hub.stop();
  for (const kind of ["grant", "witness", "log"]) rmSync(join(hub.dir, "keys", `${kind}-1.key`));
  await hub.start();
  expect((await install.sync()).cosigned).toContain(added.witness.split("+")[0]);
  await hub.cli("hub", "export", "--log", "--out", "log");
  for (const [file, key] of [
    ["trail.jsonl", added.log],
    ["trail-1.jsonl", hub.logKey],
  ])
    expect((await hub.cli("trail", "verify", `log/${file}`, "--key", key)).code).toBe(0);
  const log = readFileSync(join(hub.folder, "log/trail.jsonl"), "utf8");
  expect([log.includes(hub.logKey), log.includes("taken_over")]).toEqual([true, false]);
});

test("the commands revoke a person by their address, list installs by state, and take that back", async () => {
  const hub = await startTestHub({ oidc: true });
  const [laptop] = [await hub.install({ person: "dev" }), await hub.install()];
  const revoked = async () => (await hub.cli("hub", "installs", "--state", "revoked", "--json")).json.installs;
  expect((await hub.cli("hub", "revoke", "--person", "dev@acme.example")).stdout).toContain("with 1 install.");
  expect(await revoked()).toMatchObject([{ id: laptop.id }]);
  expect((await hub.cli("hub", "clear", "--person", "dev@acme.example")).code).toBe(0);
  expect(await revoked()).toEqual([]);
  expect(await hub.cli("hub", "revoke", "--person", "nobody@acme.example")).toMatchObject({ code: 2 });
});

test("a hub that is started with --restored logs that", async () => {
  const hub = await startTestHub();
  await hub.stop();
  await hub.serve("--restored");
  expect((await hub.log()).at(-1).action).toBe("restored");
});

test("a backup of a running hub starts as restored", async () => {
  const hub = await startTestHub({ cluster: null });
  const install = await hub.install();
  expect((await hub.cli("hub", "backup", "--dir", hub.dir, "--out", "copy.db")).code).toBe(0);
  await hub.stop();
  copyFileSync(join(hub.folder, "copy.db"), join(hub.dir, "hub.db"));
  await hub.start();
  expect([(await hub.log()).at(-1).action, await hub.stateOf(install)]).toEqual(["restored", "ok"]);
});

if (inject("postgres"))
  test("a hub moves from SQLite to PostgreSQL whole, and only once", async () => {
    const hub = await startTestHub({ cluster: null, policy: { staff: "pool = { usd_per_month = 5000 }" } });
    const install = await hub.install();
    for (let count = 0; count < 900; count++) install.seal({ kind: "turn", team: "staff", usd: 3 });
    for (const _ of [1, 2]) await install.sync();
    const view = () =>
      Promise.all(
        ["installs", "spend", "pools", "tokens", "policies", "activity"].map((name) => hub.api(`GET /api/${name}`)),
      );
    const before = await view();
    const databaseUrl = await newDatabase(inject("postgres"));
    const migrate = () => hub.cli("hub", "migrate", "--dir", hub.dir, "--database-url", databaseUrl);
    expect((await migrate()).stderr).toContain("Stop it first");
    await hub.stop();
    await expect(hub.start({ databaseUrl })).rejects.toThrow("garrison hub migrate");
    expect((await migrate()).code).toBe(0);
    expect((await migrate()).stderr).toContain("already holds a hub");
    await expect(hub.start()).rejects.toThrow("has moved to PostgreSQL");

    await hub.start({ databaseUrl });
    expect(await view()).toEqual(before);
    const { lease } = install.grant;
    expect((await install.sync()).grant).toMatchObject({ flag: null, lease, trail: { size: 902 } });
  });
