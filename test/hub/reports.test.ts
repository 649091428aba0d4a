import { expect, test } from "vitest";
import { DAY_MS } from "../../system/clock.ts";
import { startTestHub } from "../support/hub.ts";

const ALWAYS = { from: "2020-01-01" };

test("spend adds up from the sealed entries, by each of its groups", async () => {
  const hub = await startTestHub({ oidc: true });
  const [laptop, machine] = [await hub.install({ person: "dev" }), await hub.install({ team: "contractors" })];
  const [api, web] = ["git.acme.example/api", "git.acme.example/web"];
  laptop.seal({ kind: "turn_started", team: "staff", remote: api, model: "big" });
  laptop.seal({ kind: "turn", team: "staff", remote: api, model: "big", usd: 4, tokens: 400 });
  laptop.seal({ kind: "spend", team: "staff", remote: web, model: "small", usd: 0.5, tokens: 50, requests: 7 });
  machine.seal({
    kind: "request_result",
    team: "contractors",
    remote: api,
    model: "big",
    agent: "claude",
    usd: 2,
    tokens: 200,
  });
  machine.seal({ kind: "turn", team: "contractors", model: "big", usd: 100 }, Date.UTC(2019, 5));
  for (const install of [laptop, machine]) await install.sync();
  const spend = async (query) =>
    (await hub.api("GET /api/spend", { query: { ...ALWAYS, ...query } })).rows.map(
      ({ label, usd }) => `${label} ${usd}`,
    );
  expect(await spend({ by: "team" })).toEqual(["staff 4.5", "contractors 2"]);
  expect(await spend({ by: "person" })).toEqual(["dev@acme.example 4.5", " 2"]);
  expect(await spend({ by: "repository" })).toEqual([`${api} 6`, `${web} 0.5`]);
  expect(await spend({ by: "agent" })).toEqual(["garrison 4", "claude 2", "completions 0.5"]);
  expect(await spend({ by: "model", team: "staff", offset: 1 })).toEqual(["small 0.5"]);
  expect(await spend({ by: "team", model: "big", person: "" })).toEqual(["contractors 2"]);
  expect(await spend({ by: "day", from: "2019-01-01", to: "2019-12-31" })).toEqual(["2019-06-01 100"]);
  const { json } = await hub.cli("hub", "spend", "--by", "model", "--from", ALWAYS.from, "--json");
  expect(json.rows.map(({ label }) => label)).toEqual(["big", "small"]);
  expect(json.sum).toEqual({ usd: 6.5, tokens: 650, requests: 9 });
});

test("whatever an entry claims, the hub stores it and every report still answers", async () => {
  const hub = await startTestHub();
  const install = await hub.install({ host: "a\nb\u001b[2J" });
  const odd = [
    "\0",
    "\ud800",
    "x".repeat(20_000),
    "\u{1f600}".repeat(999),
    1e308,
    -5,
    null,
    {},
    ["x"],
    JSON.parse("[".repeat(2500) + "]".repeat(2500)),
    "'; DROP TABLE entries; --",
  ];
  for (const value of odd) {
    const fields = Object.fromEntries(
      ["team", "remote", "model", "agent", "rule", "usd", "tokens", "requests", "until", "happenedAt", "version"].map(
        (name) => [name, value],
      ),
    );
    for (const kind of ["spend", "refusal"]) install.seal({ kind, ...fields });
    install.seal({ kind: "policy", action: "installed", signed: true, version: value });
    install.seal({ kind: value }, Date.now() + 999 * DAY_MS);
    expect((await install.sync()).grant.trail.size).toBe(install.lines.length);
  }
  for (const name of ["spend", "refusals", "installs", "pools", "policies"]) await hub.api(`GET /api/${name}`);
  const { entries } = await hub.api("GET /api/activity");
  expect(Date.parse(entries[0].time)).toBeLessThanOrEqual(Date.now());
  expect(
    entries.filter(({ entry }) => String(entry.reason).includes("too large to show")).length,
  ).toBeGreaterThanOrEqual(6);
  const { stdout } = await hub.cli("hub", "installs");
  expect([stdout.trimEnd().split("\n").length, stdout.includes("\u001b")]).toEqual([2, false]);
});

test("activity pages without a gap, and refusals are counted by rule apart from what was only observed", async () => {
  const hub = await startTestHub();
  const installs = [await hub.install(), await hub.install()];
  const now = Date.now();
  for (const install of installs) {
    for (let count = 0; count < 4; count++)
      install.seal({ kind: "tool", decision: "deny", decidedBy: "rule", rule: "no-publish" }, now);
    install.seal({ kind: "observed", rule: "no-curl" }, now);
    install.seal({ kind: "tool", decision: "allow", decidedBy: "rule", rule: "inspect" }, now);
    await install.sync();
  }
  expect((await hub.api("GET /api/refusals", { query: ALWAYS })).rows).toEqual([
    { key: "no-publish", label: "no-publish", refused: 8, observed: 0, installs: 2 },
    { key: "no-curl", label: "no-curl", refused: 0, observed: 2, installs: 2 },
  ]);
  expect(
    (await hub.api("GET /api/refusals", { query: { ...ALWAYS, by: "install", rule: "no-curl" } })).rows,
  ).toMatchObject(
    installs
      .map(({ id }) => id)
      .sort()
      .map((key) => ({ key, label: expect.not.stringContaining(key), refused: 0, observed: 1 })),
  );
  const seen = [];
  for (let page = {}; page.next !== null; ) {
    page = await hub.api("GET /api/activity", {
      query: { outcome: "refused", rule: "no-publish", limit: 3, before: page.next },
    });
    seen.push(...page.entries.map(({ install, entry }) => `${install} ${entry.seq}`));
  }
  expect([seen.length, new Set(seen).size]).toEqual([8, 8]);
});

test("installs and people are searched, filtered, sorted and paged", async () => {
  const hub = await startTestHub({ oidc: true });
  await hub.install({ host: "Build_1", team: "contractors" });
  await hub.install({ host: "builds1" });
  await hub.install({ host: "air", person: "dev" });
  const hosts = async (query) => {
    const { installs, total } = await hub.api("GET /api/installs", { query: { sort: "host", ...query } });
    return [total, ...installs.map(({ host }) => host)];
  };
  expect(await hosts({ q: "BUILD_" })).toEqual([1, "Build_1"]);
  expect(await hosts({ q: "dev@" })).toEqual([1, "air"]);
  expect(await hosts({ team: "staff", order: "desc" })).toEqual([2, "builds1", "air"]);
  expect(await hosts({ limit: 1, policyVersion: 1, state: "ok" })).toEqual([3, "air"]);
  for (const sort of ["id", "person", "team", "state", "version", "policyVersion", "lastSeen"])
    expect(await hosts({ sort })).toHaveLength(4);
  for (const sort of ["name", "email", "installs", "signedInAt"])
    expect((await hub.api("GET /api/people", { query: { sort, q: "develop" } })).people).toMatchObject([
      { installs: 1, role: "member" },
    ]);
});
