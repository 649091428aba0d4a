import { expect, test } from "vitest";
import { API } from "../../protocol/hub/api/index.ts";
import { makeHub, startTestHub } from "../support/hub.ts";
import { browserOf } from "../support/oidc.ts";

const params = { id: "nobody", number: 1, version: 1 };
const spend = { kind: "turn", usd: 1, tokens: 10, team: "staff", model: "tiny" };

test("an auditor changes nothing, a member reads only some routes, and a stranger none", async () => {
  const hub = await startTestHub();
  const tokenOf = async (role) => (await hub.api("POST /api/tokens/api", { body: { role } })).token;
  const allowedTo = async (as) => {
    const names = [];
    for (const name of Object.keys(API)) {
      const { status } = await hub.request(name, { params, as });
      if (status !== 401 && status !== 403) names.push(name);
    }
    return names;
  };
  const reads = Object.keys(API).filter((name) => name.startsWith("GET") || name === "POST /api/signout");
  expect(await allowedTo(null)).toEqual([]);
  expect(await allowedTo("garrison_api_0")).toEqual([]);
  expect(await allowedTo(await tokenOf("auditor"))).toEqual(reads);
  expect(await allowedTo(hub.adminToken)).toEqual(Object.keys(API));
  expect((await allowedTo(await tokenOf("member"))).map((name) => name.replace("GET /api/", "")).sort()).toEqual(
    "POST /api/signout,activity,exceptions,installs,installs/:id,me,people/:id,refusals,spend,spend.csv,trails/:id,trails/:id/:number".split(
      ",",
    ),
  );
});

test("a member sees their own installs, spend, entries and requests, and nobody else's", async () => {
  const hub = await startTestHub({ oidc: true });
  const [own, other] = [await hub.install({ person: "dev" }), await hub.install({ person: "contractor" })];
  for (const install of [own, other]) {
    install.seal(spend);
    install.seal({ kind: "refusal", gate: "budget", rule: install.id });
    await install.sync({ asks: [{ id: install.id, rule: "no-publish", secs: 60, reason: "Release." }] });
  }
  const as = await hub.signIn("dev");
  const theirs = { install: other.id, person: other.grant.person };
  for (const name of ["installs", "activity", "exceptions", "refusals", "spend"].map((each) => `GET /api/${each}`)) {
    const query = name.endsWith("spend") ? { by: "install" } : {};
    expect(JSON.stringify(await hub.api(name, { as, query }))).toContain(own.id);
    for (const more of [{}, theirs, { install: "hub" }])
      expect(JSON.stringify(await hub.api(name, { as, query: { ...query, ...more } }))).not.toContain(other.id);
  }
  expect((await hub.api("GET /api/spend", { as })).sum.usd).toBe(1);
  for (const name of ["GET /api/installs/:id", "GET /api/trails/:id", "GET /api/trails/:id/:number"]) {
    const statusFor = async (id) => (await hub.request(name, { as, params: { id, number: 1 } })).status;
    expect([await statusFor(own.id), await statusFor(other.id), await statusFor("hub")]).toEqual([200, 404, 404]);
  }
  expect((await hub.request("GET /api/people/:id", { as, params: { id: theirs.person } })).status).toBe(404);
});

test("roles follow groups, and a token never outranks its maker", async () => {
  const hub = await startTestHub({ oidc: true });
  const roleOf = async (as) => (await hub.api("GET /api/me", { as })).role;
  const admin = await hub.signIn("admin");
  expect([
    await roleOf(admin),
    await roleOf(await hub.signIn("auditor")),
    await roleOf(await hub.signIn("dev")),
  ]).toEqual(["admin", "auditor", "member"]);
  const { token } = await hub.api("POST /api/tokens/api", { body: { role: "admin" }, as: admin });
  hub.provider.accounts.admin.groups = ["audit"];
  await hub.signIn("admin");
  expect([await roleOf(token), await roleOf(admin)]).toEqual(["auditor", "auditor"]);
});

test("the first admin's link works once, and its session expires and can be ended", async () => {
  const hub = await startTestHub();
  const [as, late] = [browserOf(), browserOf()];
  expect((await fetch(hub.adminLink, { method: "HEAD" })).status).toBe(404);
  await as.open(hub.adminLink);
  expect((await hub.api("GET /api/me", { as })).role).toBe("admin");
  expect((await late.open(hub.adminLink)).text).toContain("used already");
  hub.skewMs = 8 * 3600_000;
  await expect(hub.api("GET /api/me", { as })).rejects.toThrow("Sign in again");
  await late.open((await hub.cli("hub", "admin-link", "--dir", hub.dir)).stdout.trim());
  await hub.api("POST /api/signout", { as: late });
  await expect(hub.api("GET /api/me", { as: late })).rejects.toThrow("Sign in again");
});

test("a link that nobody opened ends after a day", async () => {
  const hub = await startTestHub({ policy: false });
  hub.skewMs = 24 * 3600_000;
  expect(await browserOf().open(hub.adminLink)).toMatchObject({ status: 403 });
});

test("a session ends early when its person's sign-in lapses", async () => {
  const hub = await startTestHub({ oidc: "signin_days = 0.125", policy: false });
  const as = await hub.signIn("admin");
  expect((await hub.api("GET /api/me", { as })).role).toBe("admin");
  hub.skewMs = 3 * 3600_000;
  await expect(hub.api("GET /api/me", { as })).rejects.toThrow("Sign in again");
});

test("under https, the session's cookie is for this host and for TLS alone", async () => {
  const hub = await makeHub({ scheme: "https" });
  await hub.start({ listen: new URL(hub.url).host });
  // This is the plain request that a proxy in front of the hub would send.
  const { headers } = await fetch(hub.adminLink.replace("https:", "http:"), { redirect: "manual" });
  expect(headers.get("set-cookie")).toMatch(/^__Host-garrison_session=.*; Secure/);
  expect(headers.get("strict-transport-security")).toBe("max-age=31536000");
});

test("a machine's name cannot reorder the question whether to enrol it, or push it off the page", async () => {
  const hub = await startTestHub({ oidc: true });
  const { link } = await hub.simulate({ host: `laptop\u202e${"W".repeat(150)}` }).enrol();
  const { text } = await browserOf("dev").open(link);
  expect(text).toContain("<strong>laptop");
  expect(text).not.toMatch(/\u202e|W{150}/);
});

test("a session is of no use to another site", async () => {
  const hub = await startTestHub();
  const [cookie] = (await fetch(hub.adminLink, { redirect: "manual" })).headers.getSetCookie();
  expect(cookie).toMatch(/HttpOnly; SameSite=Lax/);
  const statusOf = async (method, path, headers) =>
    (await fetch(hub.url + path, { method, headers: { cookie: cookie.split(";")[0], ...headers } })).status;
  for (const headers of [{}, { origin: "null" }, { origin: "http://127.0.0.1:1" }])
    expect(await statusOf("POST", "/api/installs/nobody/revoke", headers)).toBe(403);
  expect(await statusOf("POST", "/api/installs/nobody/revoke", { origin: hub.url })).toBe(404);
  for (const site of ["cross-site", "same-site"])
    expect(await statusOf("GET", "/api/trails/hub/1", { "sec-fetch-site": site })).toBe(403);
});

test("signing in stays within the hub and within one browser, and a provider's failure is named", async () => {
  const hub = await startTestHub({ oidc: true });
  const { host } = new URL(hub.provider.issuer);
  for (const next of [`//${host}/`, `http://${host}/`, `/\\${host}`])
    expect((await browserOf("dev").open(`${hub.url}/signin?next=${encodeURIComponent(next)}`)).url).toBe(`${hub.url}/`);
  const begun = await fetch(`${hub.url}/signin`, { redirect: "manual" });
  expect((await browserOf("dev").open(begun.headers.get("location"))).text).toContain("began in another browser");
  expect((await browserOf("nobody").open(`${hub.url}/signin`)).text).toContain("access_denied");
  hub.provider.stop();
  await hub.stop();
  await hub.start();
  expect(await browserOf("dev").open(`${hub.url}/signin`)).toMatchObject({
    status: 502,
    text: expect.stringContaining("[oidc]"),
  });
});

test("rates and bodies are bounded, and bad input is named", async () => {
  const hub = await startTestHub({ config: "[limits]\nper_caller = 12\nanonymous = 2\nper_address = 60\n" });
  const [busy, quiet] = [await hub.install(), await hub.install()];
  const post = (path, body) =>
    fetch(hub.url + path, { method: "POST", body, headers: { "content-type": "application/json" } });
  expect((await post("/install/wait", JSON.stringify("x".repeat(70_000)))).status).toBe(413);
  expect((await post("/install/sync", "[".repeat(1e6))).status).toBe(413);
  expect((await (await post("/install/sync", "{")).json()).error.code).toBe("invalid");
  await expect(hub.api("GET /api/installs", { query: { limit: 501 } })).rejects.toThrow("400: limit");
  await expect(hub.api("GET /api/installs", { query: { q: "\0" } })).rejects.toThrow("NUL");
  await expect(hub.api("GET /api/spend", { query: { from: "2030-02-30" } })).rejects.toThrow("400: from");

  for (let count = 3; count < 12; count++) await busy.sync();
  await expect(busy.sync()).rejects.toThrow(/429.*limits\.per_caller/);
  await quiet.sync();
  const statuses = async (path, times) =>
    Promise.all(Array.from({ length: times }, async () => (await fetch(hub.url + path)).status));
  expect((await statuses("/signin/link?token=x", 3)).sort()).toEqual([403, 403, 429]);
  expect(await statuses("/healthz", 60)).toContain(429);
});

test("the OpenAPI description has every route, and the metrics count the fleet", async () => {
  const hub = await startTestHub({ policy: { staff: "pool = { usd_per_month = 100 }" } });
  await hub.install();
  const { openapi, paths } = await hub.api("GET /openapi.json", { as: null });
  const described = Object.entries(paths).flatMap(([path, methods]) =>
    Object.keys(methods).map((method) => `${method.toUpperCase()} ${path.replace(/\{(\w+)\}/g, ":$1")}`),
  );
  expect(openapi).toBe("3.1.0");
  expect(described).toEqual(expect.arrayContaining([...Object.keys(API), "POST /install/sync", "GET /healthz"]));
  expect(paths["/api/installs"].get.responses[200].content["application/json"].schema.required).toEqual([
    "installs",
    "total",
  ]);
  expect((await hub.api("GET /metrics")).split("\n")).toEqual(
    expect.arrayContaining([
      'garrison_hub_installs{state="ok"} 1',
      'garrison_hub_pool_usd{team="staff",part="free"} 98',
      'garrison_hub_requests_total{route="POST /install/sync",status="200"} 2',
    ]),
  );
});
