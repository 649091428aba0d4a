import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { makeGovernedRig, startPolicyServer } from "../../support/governed.ts";
import { startProxy } from "../../support/proxy.ts";

const HOUR = 3_600_000;
const GRACE = "offline_grace_secs = 36000";
const eventually = (check) => vi.waitFor(check, 30_000);

async function polling(more = "", options = {}) {
  const site = await startPolicyServer();
  const made = await makeGovernedRig(`policy_url = "${site.url}"\nheaders_file = "h"\n${more}`, options);
  made.rig.write(join(made.rig.home, "h"), "\ufeff# for the CDN\r\nAuthorization: Bearer SECRET-HEADER\r\n");
  site.body = made.bundle(1, GRACE);
  await made.rig.start();
  await eventually(async () => expect((await made.rig.status()).policy.poll.lastPollAt).toBeDefined());
  return { ...made, site, refresh: () => made.rig.call("_garrison/policy/refresh") };
}

test("polls at start with its headers, then every refresh_secs with the ETag, and takes up a new bundle", async () => {
  const { rig, site, bundle } = await polling("refresh_secs = 1");
  const session = await rig.session();
  expect((await session.complete()).outcome).toBe("served");
  site.body = bundle(2, "seats_required = true");
  await eventually(async () => expect((await session.complete()).decision).toBe("seat"));
  expect(site.requests[0]).toMatchObject({ authorization: "Bearer SECRET-HEADER" });
  expect(site.requests.slice(0, 2).map((headers) => "if-none-match" in headers)).toEqual([false, true]);
  expect(rig.trail("policy")).toMatchObject([
    { version: 1, via: "url" },
    { version: 2, checksum: expect.any(String) },
  ]);
  expect(rig.leaks()).not.toContain("SECRET-HEADER");
});

test("polls when the machine wakes", async () => {
  const { rig, site, bundle } = await polling();
  site.body = bundle(2);
  rig.skewMs = HOUR;
  await eventually(async () => expect((await rig.status()).policy.governance.bundle.version).toBe(2));
});

test("polls through the proxy", async () => {
  const proxy = await startProxy();
  const { decision } = await polling("", { env: { HTTP_PROXY: proxy.url } });
  expect(JSON.stringify(proxy)).toContain("bundle.json");
  expect(await decision()).toBeUndefined();
  await proxy.close();
});

test.each([
  ["a captive portal's page", (response) => response.writeHead(200, { etag: '"portal"' }).end("<html>Log in")],
  ["a redirect", (response) => response.writeHead(302, { location: "/login" }).end()],
  ["a server error", (response) => response.writeHead(503).end()],
  ["a dropped connection", (response) => response.destroy()],
])("%s does not renew the grace, and a 304 then does", async (_name, answer) => {
  const { rig, site, refresh, decision } = await polling();
  site.answer = answer;
  rig.skewMs = 6 * HOUR;
  expect((await refresh()).reason).toBeDefined();
  expect((await rig.status()).warnings).toEqual([
    expect.stringContaining("grace ends"),
    expect.stringContaining("last poll"),
  ]);
  expect(await decision()).toBeUndefined();
  rig.skewMs = 10 * HOUR;
  expect(await decision()).toBe("policy_stale");

  site.answer = undefined;
  expect((await refresh()).outcome).toBe("unchanged");
  expect(site.requests.at(-1)["if-none-match"]).toBe(site.requests[1]["if-none-match"]);
  expect(await decision()).toBeUndefined();
});

test("the clock set back, a restart and installing the same file again all leave a lapsed grace lapsed", async () => {
  const { rig, site, decision } = await polling();
  site.answer = (response) => response.destroy();
  rig.skewMs = 11 * HOUR;
  expect(await decision()).toBe("policy_stale");
  rig.skewMs = 0;
  await rig.restart();
  await rig.install(site.body);
  expect(await decision()).toBe("policy_stale");
});

test("a 304 that answers no ETag of the bundle in force confirms nothing", async () => {
  const { rig, site, bundle, refresh } = await polling();
  await rig.install(bundle(2, GRACE));
  site.answer = (response) => response.writeHead(304).end();
  expect((await refresh()).outcome).toBe("unreachable");
  expect(site.requests.at(-1)).not.toHaveProperty("if-none-match");
});

test("a bad bundle that stays on the server is sealed once", async () => {
  const { rig, site, bundle } = await polling("refresh_secs = 1");
  site.body = bundle(0);
  const before = site.requests.length;
  await eventually(() => expect(site.requests.length).toBeGreaterThan(before + 2));
  expect(rig.trail("policy").map(({ action }) => action)).toEqual(["installed", "rejected"]);
});

test("a 304 for a bundle that has expired is no success", async () => {
  const { rig, site, bundle, refresh } = await polling();
  site.body = bundle(2, `expires = ${new Date(Date.now() + HOUR).toISOString()}`);
  await refresh();
  rig.skewMs = 2 * HOUR;
  expect(await refresh()).toMatchObject({ outcome: "rejected", reason: expect.stringContaining("expired") });
});
