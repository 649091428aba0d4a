import { mkdirSync, readdirSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, test } from "vitest";
import { approving, call, calling, results } from "../../support/agent.ts";
import { PAYMENTS, startCompany } from "../../support/company.ts";
import { toolOf } from "../../support/gateway.ts";

const noticesOf = ({ client }) =>
  JSON.stringify(client.received).match(/The provider \\"onprem\\" is used[^.]*/g) ?? [];

test("in the payments repository, completions and turns move to the approved model, and say so once", async () => {
  const { rig, cloud, onprem, checkout } = await startCompany("staff");
  checkout(".", "https://me:hunter2@git.acme.example:8443/Payments/api.git");
  const session = await rig.session();
  const notice =
    'The provider "onprem" is used, because the policy does not approve "cloud" for the team "staff" in the repository "payments".';
  expect(await session.complete()).toMatchObject({ outcome: "served", provider: "onprem", notice });
  expect(await session.complete({ prefix: "let y = " })).not.toHaveProperty("notice");
  await session.prompt();
  await session.prompt();
  expect(noticesOf(session)).toHaveLength(2);
  expect([cloud.requests.length, onprem.requests.length]).toEqual([0, 4]);
  expect(await session.complete({ uri: rig.uri("fixtures/cards/a.js") })).toMatchObject({ decision: "content" });
  const about = { team: "staff", remote: PAYMENTS, repositories: ["payments"] };
  expect(rig.trail("turn")[0]).toMatchObject({ ...about, provider: "onprem" });
  expect(rig.trail("refusal")).toMatchObject([about]);
  expect(rig.leaks()).not.toContain("hunter2");
});

test("the text of a file that only a repository excludes is withheld, and status shows its index", async () => {
  const { rig, onprem, checkout } = await startCompany("staff");
  checkout(".");
  const line = "holder=Example Person; card=4000 0566 5566 5556; note=kept for the refund tests";
  rig.write("fixtures/cards/a.txt", `${line}\n`);
  await (await rig.session()).prompt(`Why does this fail?\n${line}\n`);
  expect(onprem.requests[0].raw).not.toContain("refund tests");
  expect((await rig.status()).copies).toMatchObject([{ project: rig.project, files: 1 }]);
});

test("an open session follows a repository that is made, and a remote that changes", async () => {
  const { rig, checkout } = await startCompany("staff");
  const session = await rig.session();
  const providers = [(await session.complete()).provider];
  const git = checkout(".");
  providers.push((await session.complete()).provider);
  git("remote", "set-url", "origin", "git@github.com:me/toy.git");
  providers.push((await session.complete()).provider);
  expect(providers).toEqual([undefined, "onprem", undefined]);
  await session.prompt();
  expect(rig.trail("turn")[0]).toMatchObject({ provider: "cloud", remote: "github.com/me/toy" });
});

test("a session obeys a repository above it and one below it, but not one beside it", async () => {
  const { rig, checkout } = await startCompany("staff");
  checkout("src/api");
  for (const folder of ["src/api/lib", "src/web"]) mkdirSync(join(rig.project, folder));
  const providerAt = async (folder) => {
    const session = await rig.session({ cwd: resolve(rig.project, folder) });
    return (await session.complete({ uri: rig.uri(`${folder}/a.js`) })).provider;
  };
  const providers = await Promise.all(["..", ".", "src/api/lib", "src/web"].map(providerAt));
  expect(providers).toEqual(["onprem", "onprem", "onprem", undefined]);
});

test("a repository that arrives below the root counts at once, for its own files and for the running turn", async () => {
  const { rig, cloud, checkout } = await startCompany("staff");
  const session = await rig.session();
  cloud.queue(() => {
    checkout("deep/api");
    return calling(call("list_directory", { path: "." }));
  });
  expect((await session.prompt()).error.message).toMatch(/does not approve.*in the repository "payments"/);
  expect(cloud.requests).toHaveLength(1);
  rmSync(join(rig.project, "deep"), { recursive: true });
  await session.prompt();
  expect(cloud.requests).toHaveLength(2);
  checkout("node_modules/api");
  expect((await session.complete({ uri: rig.uri("node_modules/api/a.js") })).provider).toBe("onprem");
});

test("work is refused with no seat, with no endpoint in common, and for a default that the policy does not list", async () => {
  const { rig, cloud, onprem, checkout, install } = await startCompany("research");
  const session = await rig.session();
  checkout(".");
  expect((await session.complete()).reason).toMatch(/for the team "research" in the repository "payments"/);
  await install({ team: "staff", cloud: "https://elsewhere.example/v1" });
  expect(await session.complete()).toMatchObject({ outcome: "refused", decision: "policy" });
  await install({ team: "staff", install: "f".repeat(32) });
  expect(await session.complete()).toMatchObject({ outcome: "refused", decision: "seat" });
  expect([...cloud.requests, ...onprem.requests]).toEqual([]);
});

test("a team has its own provider, exclusions and budget, and status shows them", async () => {
  const { rig, onprem } = await startCompany("contractors");
  const session = await rig.session();
  expect(await session.complete({ uri: rig.uri("billing/a.js") })).toMatchObject({ decision: "content" });
  const { install, budget, admission, providers } = await rig.status();
  expect([install.team, budget.tokensToday.cap, admission.turn.admitted]).toEqual(["contractors", 50_000, true]);
  expect(providers.map(({ usedFor }) => usedFor)).toEqual([[], ["turn", "completion"]]);
  onprem.queue({ text: "Hi.", usage: { input: 60_000, output: 1 } });
  await session.prompt();
  expect(await session.complete()).toMatchObject({ decision: "budget" });
});

test("a file that is attached from a neighbour follows that neighbour's rules", async () => {
  const { rig, cloud, onprem, checkout, install } = await startCompany("staff");
  checkout("../api");
  const attach = (path, text) => ({ type: "resource", resource: { uri: rig.uri(`../api/${path}`), text } });
  const prompt = [{ type: "text", text: "Look" }, attach("a.js", "LEDGER"), attach("fixtures/cards/a", "CARDS")];
  await (await rig.session()).prompt(prompt);
  expect(cloud.requests[0].raw).not.toMatch(/LEDGER|CARDS/);
  await install({ team: "contractors" });
  await (await rig.session()).prompt(prompt);
  expect(onprem.requests[0].raw.match(/LEDGER|CARDS/g)).toEqual(["LEDGER"]);
  expect(rig.trail("withheld").map(({ rule }) => rule)).toEqual(["payments", "payments", "fixtures/cards/"]);
});

test("an exception asks and is sealed until it expires, and setting the clock back does not revive it", async () => {
  const { rig, cloud, install } = await startCompany("staff");
  const expires = new Date(Date.now() + 3_600_000).toISOString();
  const more = `[[tools]]\nid = "no-write"\nmatch = "write_file"\ndecision = "deny"
[[exceptions]]\nid = "hotfix"\nrule = "no-write"\nteam = "staff"\nexpires = ${expires}`;
  await install({ team: "staff" }, more);
  const write = async (path, ...choices) => {
    const session = await rig.session();
    const asked = approving(session.client, ...choices);
    cloud.queue(calling(call("write_file", { path, content: "x" })));
    await session.prompt();
    return asked;
  };
  expect((await write("a", "allow_once"))[0].toolCall.title).toContain('exception "hotfix"');
  await write("b", () => {
    rig.skewMs = 7_200_000;
    return "allow_once";
  });
  await rig.restart();
  rig.skewMs = 0;
  await rig.restart();
  expect(await write("c", "allow_once")).toEqual([]);
  expect(results(cloud)[0]).toContain('rule "no-write"');
  expect(rig.trail("tool").map(({ decision, exception }) => [decision, exception])).toEqual([
    ["allow", "hotfix"],
    ["deny", undefined],
    ["deny", undefined],
  ]);
  expect(readdirSync(rig.project)).toEqual(["a"]);
});

test("a gateway key is judged as its project, and keeps a provider that was named", async () => {
  const { rig, cloud, onprem, checkout } = await startCompany("staff");
  checkout(".");
  expect((await (await toolOf(rig)).ask("chat")).status).toBe(200);
  expect((await (await toolOf(rig, { provider: "cloud" })).ask("chat")).decision).toBe("policy");
  expect([cloud.requests.length, onprem.requests.length]).toEqual([0, 1]);
  expect(rig.trail("request")).toMatchObject([{ team: "staff", remote: PAYMENTS, provider: "onprem" }]);
});

test("a session can switch only among the providers that its team and repository may use", async () => {
  const { rig, cloud, checkout } = await startCompany("staff");
  const offered = ({ configOptions }) => configOptions[1].options.map(({ value }) => value.split("/")[0]);
  const session = await rig.session();
  expect(offered(session.opened)).toEqual(["cloud", "onprem"]);
  checkout(".");
  expect((await session.prompt("/model cloud")).error.message).toMatch(/^The policy does not approve cloud.* here/);
  await session.prompt();
  expect(offered(session.client.updates("config_option_update").at(-1))).toEqual(["onprem"]);
  expect(cloud.requests).toEqual([]);
});
