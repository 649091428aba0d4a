import { sql } from "kysely";
import { expect, test } from "vitest";
import { DAY_MS } from "../../system/clock.ts";
import { startTestHub } from "../support/hub.ts";
import { browserOf } from "../support/oidc.ts";

test("a token enrols as many installs as it has uses, and is stored only as a hash", async () => {
  const hub = await startTestHub();
  const enrolmentToken = await hub.token("contractors", 2);
  const installs = Array.from({ length: 6 }, () => hub.simulate());
  const results = await Promise.allSettled(installs.map((install) => install.enrol({ enrolmentToken })));
  expect(results.map(({ reason }) => reason?.message).filter(Boolean)).toEqual(
    Array(4).fill(expect.stringContaining("no uses left")),
  );

  const enrolled = installs[results.findIndex(({ status }) => status === "fulfilled")];
  expect(await enrolled.enrol({ enrolmentToken })).toEqual({ status: "enrolled" });
  const { grant, bundle } = await enrolled.sync();
  expect(grant).toMatchObject({ seat: "ok", team: "contractors", person: null, lifeSecs: 259_200, lease: null });
  expect(bundle).toBe(hub.sign(hub.policy()));
  const stored = JSON.stringify([await hub.db.selectFrom("tokens").selectAll().execute(), await hub.log()]);
  for (const secret of [enrolmentToken, hub.adminToken]) expect(stored).not.toContain(secret.slice(-32));
});

test("a token that has expired, was revoked, or is of another kind enrols nobody", async () => {
  const hub = await startTestHub();
  const make = () => hub.api("POST /api/tokens/enrolment", { body: { team: "staff", lifeSecs: 60 } });
  const [old, revoked] = [await make(), await make()];
  await hub.api("POST /api/tokens/:id/revoke", { params: revoked });
  const install = hub.simulate();
  await expect(install.enrol({ enrolmentToken: revoked.token })).rejects.toThrow("was revoked");
  await expect(install.enrol({ enrolmentToken: hub.adminToken })).rejects.toThrow("is unknown");
  await expect(hub.api("GET /api/me", { as: old.token })).rejects.toThrow("401");
  hub.skewMs = 61_000;
  await expect(install.enrol({ enrolmentToken: old.token })).rejects.toThrow("has expired");
  await expect(install.sync()).rejects.toThrow("not enrolled");
  await expect(hub.token("sales")).rejects.toThrow("one of the policy's teams: contractors, staff");
  await expect(install.enrol()).rejects.toThrow("no identity provider");
});

test("a request counts only with its own key's signature, for this hub and this operation", async () => {
  const hub = await startTestHub();
  const [install, stranger] = [await hub.install(), hub.simulate()];
  await expect(install.send("sync", stranger.signSync({ key: install.grant.key }))).rejects.toThrow(
    "not signed by the key",
  );
  await expect(install.send("sync", install.signSync({ hub: "https://other.example" }))).rejects.toThrow(
    "another address",
  );
  await expect(install.send("wait", install.signSync())).rejects.toThrow("400");
  const asGrant = { ...install.signSync(), payloadType: "application/vnd.garrison.hub-grant+json" };
  await expect(install.send("sync", asGrant)).rejects.toThrow("401");
  // Neither another install's id nor its token makes a stranger that install.
  await expect(stranger.sync({ install: install.id, token: install.grant.token })).rejects.toThrow("not enrolled");
  expect((await install.sync()).grant.seat).toBe("ok");
});

test("at most 48,000 enrolments wait for a sign-in, and a token needs no place among them", async () => {
  const hub = await startTestHub({ oidc: true });
  const expiry = sql.lit(Date.now() + 9 * 60_000);
  await sql`WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < 47999)
    INSERT INTO enrolments SELECT 'key' || n, 'code' || n, '', '', '', ${expiry}, NULL FROM numbers`.execute(hub.db);
  expect(await hub.simulate().enrol()).toMatchObject({ status: "waiting" });
  await expect(hub.simulate().enrol()).rejects.toThrow("48000 enrolments are waiting");
  expect(await hub.simulate().enrol({ enrolmentToken: await hub.token() })).toEqual({ status: "enrolled" });
  hub.skewMs = 10 * 60_000;
  expect(await hub.simulate().enrol()).toMatchObject({ status: "waiting" });
});

test("the config names the claim that holds the groups, the scopes, and how long a sign-in lasts", async () => {
  const hub = await startTestHub({ oidc: 'groups_claim = "name"\nscopes = ["profile"]\nsignin_days = 1' });
  hub.provider.accounts.visitor.name = "eng";
  const install = await hub.install({ person: "visitor" });
  expect(install.grant).toMatchObject({ seat: "ok", team: "staff" });
  expect((await hub.api("GET /api/people")).people).toContainEqual(
    expect.objectContaining({ name: "eng", email: null }),
  );
  hub.skewMs = DAY_MS + 1000;
  expect((await install.sync()).grant.seat).not.toBe("ok");
});

test("a person gets the first team whose groups match, and with none is pending", async () => {
  const hub = await startTestHub({ oidc: true });
  const install = hub.simulate({ host: "<b>laptop</b>" });
  const { code, link } = await install.enrol();
  const browser = browserOf("contractor");
  const page = await browser.open(link);
  expect(page.text).toContain(code);
  expect(page.text).toContain("&#60;b&#62;laptop");
  expect((await browser.post(link, { headers: { origin: "https://evil.example" } })).status).toBe(403);
  expect((await install.enrol({ code })).status).toBe("waiting");
  await expect(hub.simulate().enrol({ code })).rejects.toThrow("unknown");
  expect((await browser.post(link)).text).toContain("contractors");
  expect(await install.enrol({ code })).toEqual({ status: "enrolled" });
  expect((await install.sync()).grant).toMatchObject({ seat: "ok", team: "contractors" });
  expect((await hub.confirm(link, "dev")).status).toBe(404);

  const visitor = await hub.install({ person: "visitor" });
  expect(visitor.grant).toMatchObject({ seat: "pending", team: null });
  expect(await hub.stateOf(visitor)).toBe("pending");
  hub.provider.accounts.visitor.groups = ["eng"];
  const woken = visitor.wait();
  await hub.signIn("visitor");
  expect(await woken).toBe(true);
  expect((await visitor.sync()).grant).toMatchObject({ seat: "ok", team: "staff" });
  expect(JSON.stringify(await hub.log())).not.toMatch(/acme\.example|Visitor|laptop/);
});

test("a code ends after ten minutes, and an install does not pass to another person or to a token", async () => {
  const hub = await startTestHub({ oidc: true });
  const install = await hub.install({ person: "dev" });
  expect((await hub.confirm((await install.enrol()).link, "contractor")).text).toContain("belongs to someone else");
  await expect(install.enrol({ enrolmentToken: await hub.token() })).rejects.toThrow("belongs to a person");
  const { link } = await hub.simulate().enrol();
  hub.skewMs = 601_000;
  expect((await hub.confirm(link, "dev")).status).toBe(404);
});

test("a person is known by issuer and subject, whatever their address", async () => {
  const hub = await startTestHub({ oidc: true });
  const first = await hub.install({ person: "dev" });
  hub.provider.accounts.contractor.email = "dev@acme.example";
  const second = await hub.install({ person: "contractor" });
  expect(second.grant.person).not.toBe(first.grant.person);
  await expect(hub.api("POST /api/people/:id/revoke", { params: { id: "dev@acme.example" } })).rejects.toThrow(
    "several people",
  );
  hub.provider.accounts.dev.email = "renamed@acme.example";
  expect((await hub.api("GET /api/me", { as: await hub.signIn("dev") })).person.id).toBe(first.grant.person);
});

test("a sign-in lapses, no grant outlives it, and signing in again renews it", async () => {
  const hub = await startTestHub({ oidc: true });
  const install = await hub.install({ person: "admin" });
  const { token } = await hub.api("POST /api/tokens/api", { body: { role: "admin" }, as: await hub.signIn("admin") });
  hub.skewMs = 29 * DAY_MS;
  expect((await install.sync()).grant.lifeSecs).toBeLessThanOrEqual(86_400);
  hub.skewMs = 30 * DAY_MS;
  expect((await install.sync()).grant.seat).toBe("lapsed");
  await expect(hub.api("GET /api/me", { as: token })).rejects.toThrow("must sign in again");
  await hub.confirm((await install.enrol()).link, "admin");
  expect((await install.sync()).grant).toMatchObject({ seat: "ok", lifeSecs: 259_200, flag: null });
});

test("revoking a person wakes their installs, and ends their sessions, tokens and sign-ins", async () => {
  const hub = await startTestHub({ oidc: true });
  const [install, other] = [await hub.install({ person: "admin" }), await hub.install({ person: "dev" })];
  const session = await hub.signIn("admin");
  const { token } = await hub.api("POST /api/tokens/api", { body: { role: "admin" }, as: session });
  const enrolment = await hub.api("POST /api/tokens/enrolment", { body: { team: "staff" }, as: session });
  const params = { id: "ADMIN@acme.example" };
  await expect(hub.api("POST /api/people/:id/revoke", { params, as: session })).rejects.toThrow("yourself");
  await install.sync();
  const woken = install.wait();
  const { person, revoked } = await hub.api("POST /api/people/:id/revoke", { params });
  expect([revoked, await woken, (await install.sync()).grant.seat]).toEqual([[install.id], true, "revoked"]);
  expect((await other.sync()).grant.seat).toBe("ok");
  for (const as of [session, token]) await expect(hub.api("GET /api/me", { as })).rejects.toThrow("401");
  await expect(hub.simulate().enrol({ enrolmentToken: enrolment.token })).rejects.toThrow("revoked");
  expect((await hub.confirm((await hub.simulate().enrol()).link, "admin")).text).toContain("revoked your access");

  await hub.api("POST /api/people/:id/erase", { params: { id: person } });
  await hub.signIn("admin");
  expect(await hub.api("GET /api/people/:id", { params: { id: person } })).toMatchObject({
    name: "(erased)",
    email: null,
    groups: [],
  });
  await hub.api("POST /api/people/:id/clear", { params: { id: person } });
  await hub.signIn("admin");
  expect((await install.sync()).grant.seat).toBe("ok");
});

test("a revoked install cannot enrol again, but its last entries are still taken", async () => {
  const hub = await startTestHub();
  const install = await hub.install();
  await hub.api("POST /api/installs/:id/revoke", { params: { id: install.id.toUpperCase() } });
  // The news came before the poll did.
  expect(await install.wait()).toBe(true);
  install.seal({ kind: "refusal", gate: "seat" });
  expect((await install.sync()).grant).toMatchObject({ seat: "revoked", trail: { size: 3 } });
  await expect(install.enrol({ enrolmentToken: await hub.token() })).rejects.toThrow("revoked");
  await hub.api("POST /api/installs/:id/clear", { params: install });
  expect((await install.sync()).grant.seat).toBe("ok");
});

test("a signed seat outranks the hub's team, but not for an id that is only claimed", async () => {
  const hub = await startTestHub();
  const [seated, leaver, impostor] = [await hub.install(), await hub.install(), await hub.install()];
  const more = `[[seats]]\ninstall = "${seated.id}"\nteam = "contractors"\n[[seats]]\ninstall = "${leaver.id}"\nrevoked = true`;
  await hub.publish({ version: 2, more });
  expect((await seated.sync()).grant.team).toBe("contractors");
  expect((await leaver.sync()).grant.seat).toBe("revoked");
  expect((await impostor.sync({ install: seated.id })).grant.team).toBe("staff");
  await hub.publish({ version: 3, more: `[[seats]]\ninstall = "${seated.id}"` });
  expect((await seated.sync()).grant).toMatchObject({ seat: "ok", team: null });
});
