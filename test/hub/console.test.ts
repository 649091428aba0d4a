import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { buffer } from "node:stream/consumers";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import yauzl from "yauzl";
import { startTestHub } from "../support/hub.ts";
import { browserOf } from "../support/oidc.ts";
import { GARRISON } from "../support/rig.ts";

const ALWAYS = { from: "2020-01-01", to: "2098-01-01" };

test("the overview names low pools, waiting requests, and policies in use that are near their end", async () => {
  const hub = await startTestHub({ policy: { staff: "pool = { usd_per_month = 10 }" } });
  const install = await hub.install();
  expect(await hub.api("GET /api/overview")).toMatchObject({
    installs: { ok: 1, silent: 0 },
    lowPools: [],
    expiring: [],
    waitingRequests: 0,
  });
  install.seal({ kind: "turn", team: "staff", usd: 8 });
  await install.sync({ asks: [{ id: install.id, rule: "no-publish", secs: 60, reason: "Release." }] });
  expect(await hub.api("GET /api/overview")).toMatchObject({ lowPools: [{ team: "staff" }], waitingRequests: 1 });
  hub.skewMs = Date.UTC(2098, 11, 20) - Date.now();
  expect(await hub.api("GET /api/overview")).toMatchObject({
    installs: { silent: 1 },
    expiring: [{ version: 1, installs: 1 }],
  });
});

test("a team's loans add up to its pool's figures, with spend that had no lease among them", async () => {
  const hub = await startTestHub({ policy: { staff: "pool = { usd_per_month = 100 }" } });
  const [busy, idle] = [await hub.install({ host: "busy" }), await hub.install({ host: "idle" })];
  const outsider = await hub.install({ team: "contractors", host: "outsider" });
  busy.seal({ kind: "turn", team: "staff", usd: 0.5 });
  outsider.seal({ kind: "turn", team: "staff", usd: 0.25 });
  outsider.seal({ kind: "turn", team: "contractors", usd: 7 });
  for (const install of [busy, idle, outsider]) await install.sync();
  const { loans } = await hub.api("GET /api/loans", { query: { team: "staff" } });
  const [pool] = (await hub.api("GET /api/pools")).pools;
  expect(loans.map(({ host }) => host).sort()).toEqual(["busy", "idle", "outsider"]);
  expect(loans.at(-1)).toMatchObject({ host: "outsider", lentUsd: 0, sealedUsd: 0.25 });
  expect(pool.outstandingUsd).toBeGreaterThan(0);
  for (const figure of ["sealedUsd", "outstandingUsd"])
    expect(loans.reduce((sum, loan) => sum + loan[figure], 0)).toBeCloseTo(pool[figure], 6);
  expect((await hub.api("GET /api/loans", { query: { team: "staff", month: "2020-01" } })).total).toBe(0);
});

test("a version's count of installs is that of the list behind it", async () => {
  const hub = await startTestHub();
  const [, revoked] = [await hub.install(), await hub.install()];
  await hub.api("POST /api/installs/:id/revoke", { params: { id: revoked.id } });
  await hub.simulate().enrol({ enrolmentToken: await hub.token() });
  expect((await hub.api("GET /api/policies")).spread).toEqual([
    { version: 1, installs: 1 },
    { version: null, installs: 1 },
  ]);
  for (const query of [{ policyVersion: 1 }, { policyVersion: "none" }, { policyVersion: 1, state: "revoked" }])
    expect((await hub.api("GET /api/installs", { query })).total).toBe(1);
});

test("a page that was left open cannot publish over, widen or halt a version that it never showed", async () => {
  const hub = await startTestHub();
  await hub.publish({ version: 2, percent: 10 });
  const bundle = hub.sign(hub.policy({ version: 3 }));
  for (const [name, body] of [
    ["POST /api/rollout", { percent: 100 }],
    ["POST /api/rollout", { halt: true }],
    ["POST /api/policies", { bundle }],
  ])
    await expect(hub.api(name, { body: { ...body, newest: 1 } })).rejects.toThrow("409: The newest version is now 2");
  expect((await hub.api("GET /api/policies")).policies[0]).toMatchObject({ version: 2, percent: 10, halted: false });
});

test("the console is compressed and cached, and every page and failure has the strict content policy", async () => {
  const hub = await startTestHub();
  const get = (path, headers) => fetch(hub.url + path, { headers });
  for (const [accepted, encoding] of [
    ["br, gzip;q=0.5", "gzip"],
    ["gzip;q=0", null],
    ["identity", null],
  ]) {
    const script = await get("/console/main.js", { "accept-encoding": accepted });
    expect(script.headers.get("content-encoding")).toBe(encoding);
    expect(await script.text()).toBe(readFileSync("dist/console/main.js", "utf8"));
    expect((await get("/console/main.js", { "if-none-match": script.headers.get("etag") })).status).toBe(304);
  }
  for (const path of ["/", "/installs/any", "/enrol", "/signin/link", "/nowhere", "/installs/%E0", "/api/me"]) {
    const { headers } = await get(path, { accept: "text/html" });
    expect(Object.fromEntries(headers), path).toMatchObject({
      "content-type": "text/html; charset=utf-8",
      "content-security-policy":
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
      "x-content-type-options": "nosniff",
      "cache-control": "no-store",
    });
  }
});

test("spend as CSV keeps an install's text as text, and gives a member only their own", async () => {
  const hub = await startTestHub({ oidc: true });
  const [own, other] = [await hub.install({ person: "dev" }), await hub.install()];
  own.seal({ kind: "turn", model: '=1+1,"x"', usd: 2, tokens: 5 });
  other.seal({ kind: "turn", model: "theirs", usd: 1 });
  for (const install of [own, other]) await install.sync();
  const query = { ...ALWAYS, by: "model" };
  expect(await hub.api("GET /api/spend.csv", { query })).toContain('"theirs",1,0,1');
  expect(await hub.api("GET /api/spend.csv", { query, as: await hub.signIn("dev") })).toBe(
    `from,to,model,usd,tokens,requests\r\n"2020-01-01","2098-01-01","'=1+1,""x""",2,5,1\r\n`,
  );
  const peopleWho = async (state) => (await hub.api("GET /api/people", { query: { state } })).total;
  hub.skewMs = 31 * 86_400_000;
  expect([await peopleWho("ok"), await peopleWho("lapsed"), await peopleWho("revoked")]).toEqual([1, 1, 0]);
});

test("a preview stores nothing, and says what the diff will say", async () => {
  const hub = await startTestHub();
  const text = hub.policy({ version: 2 }).replace("git push --force", "terraform destroy");
  const body = { bundle: hub.sign(text.replaceAll("\n", "\r\n")) };
  const { difference } = await hub.api("POST /api/policies/preview", { body });
  expect(difference.changes.map(({ effect }) => effect).sort()).toEqual(["loosens", "tightens"]);
  expect(difference.hunks.flatMap(({ lines }) => lines).filter((line) => line[0] === "+")).toEqual([
    "+version = 2",
    '+match = "terraform destroy"',
  ]);
  expect((await hub.api("GET /api/policies")).total).toBe(1);
  await hub.api("POST /api/policies", { body });
  expect(await hub.api("GET /api/policies/:version/diff", { params: { version: 2 } })).toEqual(difference);
  await expect(hub.api("POST /api/policies/preview", { body })).rejects.toThrow("published already");
  await expect(hub.api("POST /api/policies/preview", { body: { bundle: text } })).rejects.toThrow("400");
});

async function unpack(archive, folder) {
  const zip = await promisify(yauzl.fromBuffer)(archive);
  const entries = [];
  await once(
    zip.on("entry", (entry) => entries.push(entry)),
    "end",
  );
  for (const entry of entries) {
    const file = join(folder, entry.fileName);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, await buffer(await promisify(zip.openReadStream).call(zip, entry)));
  }
}

test("the evidence verifies by its own commands with the hub stopped, and fails once a file is changed", async () => {
  const hub = await startTestHub();
  const install = await hub.install({ host: "=cmd\n$(false)" });
  install.seal({ kind: "turn", usd: 7 });
  await install.sync();
  expect(await hub.api("GET /api/evidence", { query: { from: "2020-01-01", to: "2020-01-31" } })).toMatchObject({
    trails: 0,
    policies: 0,
  });
  const response = await fetch(`${hub.url}/api/evidence.zip?${new URLSearchParams(ALWAYS)}`, {
    headers: { authorization: `Bearer ${hub.adminToken}` },
  });
  await unpack(Buffer.from(await response.arrayBuffer()), hub.folder);
  await hub.stop();

  const at = (name) => join(hub.folder, "evidence-2020-01-01-to-2098-01-01", name);
  writeFileSync(join(hub.folder, "garrison"), `#!/bin/sh\nexec "${process.execPath}" "${GARRISON}" "$@"\n`, {
    mode: 0o755,
  });
  const verify = () =>
    promisify(execFile)("sh", [at("verify.sh")], {
      env: { HOME: hub.folder, PATH: `${hub.folder}:${process.env.PATH}` },
    });
  expect(await verify()).toMatchObject({
    stdout: expect.stringContaining("Verified 2 trails and 1 policy."),
    stderr: expect.not.stringContaining("retired"),
  });
  expect(readFileSync(at("hub-log/trail-1.jsonl"), "utf8")).toContain('"what":"evidence"');
  expect(readFileSync(at("installs.csv"), "utf8")).toContain(`"'=cmd`);
  for (const [name, from, to] of [
    [`installs/${install.id}/trail-1.jsonl`, '"usd":7', '"usd":1'],
    [`installs/${install.id}/trail-1.checkpoint`, /— garrison-hub.*\n/, ""],
    ["hub-log/trail-1.jsonl", /.*\n$/, ""],
    ["policies/version-1.toml", "7200", "7201"],
  ]) {
    const whole = readFileSync(at(name), "utf8");
    writeFileSync(at(name), whole.replace(from, to));
    await expect(verify(), name).rejects.toThrow();
    writeFileSync(at(name), whole);
  }
});

test("the demo shows every state, says that it is generated, and leaves nothing behind", async () => {
  const demo = spawn(process.execPath, [GARRISON, "hub", "demo", "--json"]);
  onTestFinished(() => void demo.kill());
  const { url, dir, links } = JSON.parse((await once(demo.stdout, "data"))[0]);
  const browser = browserOf();
  const get = async (path) => JSON.parse((await browser.open(url + path)).text);
  expect((await browser.open(`${url}/signin`)).text).toContain("Open one of the links");
  for (const role of ["admin", "member", "auditor", "admin"]) {
    expect((await browser.open(links[role])).text).toContain("/console/main.js");
    expect(await get("/api/me")).toMatchObject({ role, hub: { generated: true } });
  }
  const overview = await get("/api/overview");
  expect(Object.values(overview.installs)).not.toContain(0);
  expect(overview).toMatchObject({
    waitingRequests: 2,
    lowPools: [{ team: "contractors" }],
    expiring: [{ version: 2 }],
  });
  for (const { team } of (await get("/api/pools")).pools) {
    const { loans } = await get(`/api/loans?team=${team}`);
    expect(loans.filter(({ outstandingUsd }) => outstandingUsd < -0.01)).toEqual([]);
  }
  const upload = {
    headers: { "content-type": "application/json" },
    body: JSON.stringify({ bundle: readFileSync(join(dir, "next.bundle"), "utf8") }),
  };
  const { difference } = JSON.parse((await browser.post(`${url}/api/policies/preview`, upload)).text);
  expect(difference.changes.map(({ effect }) => effect).sort()).toEqual(["loosens", "tightens"]);
  demo.kill("SIGINT");
  expect([(await once(demo, "exit"))[0], existsSync(dir)]).toEqual([0, false]);
});
