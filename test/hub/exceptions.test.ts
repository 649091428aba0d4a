import { expect, test } from "vitest";
import { startTestHub } from "../support/hub.ts";

const ask = (id, terms) => ({ id: id.padEnd(8, "-"), reason: "The release job is down.", ...terms });

test("only another person approves a request, and it lasts from then for the time that was asked", async () => {
  const hub = await startTestHub({ oidc: true });
  const install = await hub.install({ person: "admin" });
  const params = ask("first", { rule: "no-publish", secs: 600 });
  for (const _ of [1, 2]) await install.sync({ asks: [params] });
  expect((await hub.cli("hub", "exceptions")).stdout).toMatch(
    /^.*\nfirst--- +waiting +admin@acme.example +staff +no-publish for 10m +The release job is down.\n$/,
  );
  const own = await hub.signIn("admin");
  const { token } = await hub.api("POST /api/tokens/api", { body: { role: "admin" }, as: own });
  for (const as of [own, token])
    await expect(hub.api("POST /api/exceptions/:id/approve", { params, as })).rejects.toThrow("another admin");

  await install.sync();
  const woken = install.wait();
  hub.skewMs = 3600_000;
  const approved = await hub.api("POST /api/exceptions/:id/approve", { params, as: await hub.signIn("admin2") });
  expect([await woken, approved.decidedBy]).toEqual([true, "admin2@acme.example"]);
  const expires = Date.parse(approved.decidedAt) + 600_000;
  expect((await install.sync()).grant.exceptions).toEqual([
    { id: params.id, state: "approved", rule: "no-publish", expires, microUsd: null, month: null },
  ]);
  await expect(hub.api("POST /api/exceptions/:id/approve", { params })).rejects.toThrow("approved already");
  hub.skewMs += 600_000;
  expect((await install.sync()).grant.exceptions).toMatchObject([{ state: "ended", expires: null }]);
});

test("the hub queues and approves nothing past the signed limits", async () => {
  const hub = await startTestHub({ policy: { inHub: "max_extra_usd = 10" } });
  const install = await hub.install();
  const asks = [
    ask("never", { rule: "no-force", secs: 1 }),
    ask("long", { rule: "no-publish", secs: 7201 }),
    ask("much", { microUsd: 10e6 + 1 }),
    ask("a", { microUsd: 6e6 }),
    ask("b", { microUsd: 6e6 }),
  ];
  expect((await install.sync({ asks })).declined.map(({ reason }) => reason)).toEqual(
    ["no exception", "at most 7200 seconds", "at most $10"].map((text) => expect.stringContaining(text)),
  );
  const results = await Promise.all(
    asks.slice(3).map((params) => hub.request("POST /api/exceptions/:id/approve", { params })),
  );
  expect(results.map(({ status }) => status).sort()).toEqual([200, 409]);
  const { id } = results.find(({ status }) => status === 200).json;
  expect((await install.sync()).grant.exceptions).toContainEqual(
    expect.objectContaining({ id, microUsd: 6e6, month: new Date().toISOString().slice(0, 7) }),
  );
  expect((await hub.cli("hub", "reject", id)).stdout).toContain("Rejected $6.00 more this month");
  expect((await install.sync()).grant.exceptions.map(({ state }) => state)).toEqual(["waiting", "rejected"]);
  expect(await hub.cli("hub", "approve", id)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("was rejected"),
  });

  await hub.api("POST /api/installs/:id/revoke", { params: install });
  expect((await install.sync({ asks: [ask("late", { microUsd: 1 })] })).declined[0].reason).toContain("no seat");
});
