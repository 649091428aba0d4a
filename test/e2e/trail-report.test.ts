import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { makeTrail } from "../../scripts/bench/trail-maker.ts";
import { call, calling, rule } from "../support/agent.ts";
import { startRig } from "../support/rig.ts";
import { homeWithTrail, jsonLines } from "../support/trail-reading.ts";

const rowsOf = (page) => JSON.parse(/<script id="data"[^>]*>(.*?)<\/script>/s.exec(page)[1]).rows;

test("gives each trail its own verdict, and exits with the highest code", async () => {
  const { trail, home, maker, damage, read } = homeWithTrail();
  const [second] = ["second", "stranger"].map((name) => makeTrail(join(home, `${name}.jsonl`), 10));
  damage(7);
  const files = ["trail", "second", "stranger", "absent", "second"].map((name) => `${name}.jsonl`);
  const keys = ["--key", maker.key.text, "--key", second.key.text];
  const { code, stdout } = await trail("report", ...files, ...keys, "--out", "r.html", "--json");
  expect(code).toBe(4);
  expect(JSON.parse(stdout).trails.map(({ standing, entries }) => [standing, entries])).toEqual([
    ["broken", 6],
    ["verified", 10],
    ["disagrees", 10],
    ["unreadable", 0],
  ]);
  expect(read("r.html")).toContain("1 of 4");
});

test("writes no page for a typing error, or when nothing can be read", async () => {
  const { trail, home } = homeWithTrail();
  expect((await trail("report", "--out", "r.html", "--filter", "kind=refusl")).code).toBe(2);
  expect((await trail("report", "absent.jsonl", "--out", "r.html")).code).toBe(2);
  expect(existsSync(join(home, "r.html"))).toBe(false);
});

test("the figures cover every entry, and the table the latest 10,000 that match", async () => {
  const { trail, read } = homeWithTrail(45_000);
  const { stdout } = await trail("report", "--out", "r.html", "--filter", "kind=refusal", "--json");
  const of = (kind) => jsonLines(read("trail.jsonl")).filter((entry) => entry.kind === kind);
  const refusals = of("refusal").map(({ seq }) => seq);
  expect(JSON.parse(stdout).spend.tokens).toBe(of("turn").reduce((total, { tokens }) => total + tokens, 0));
  expect(rowsOf(read("r.html")).map((row) => row[1])).toEqual(refusals.slice(-10_000).reverse());
  expect(read("r.html")).toContain(`latest 10,000 of ${refusals.length.toLocaleString("en")} entries matching`);
});

test("the page stays under 10 MB when every entry is large, new and costly to escape", async () => {
  const { trail, read, maker } = homeWithTrail(1);
  for (let index = 0; index < 10_500; index++) {
    const text = `${index}${"<'\x1b語".repeat(300)}`;
    const fields = { kind: ["refusal", "turn", "policy"][index % 3], gate: text, model: text, reason: text, usd: 1e15 };
    maker.add(fields, new Date(index * 2e10));
  }
  maker.sign();
  expect((await trail("report", "--out", "r.html")).code).toBe(0);
  expect(rowsOf(read("r.html"))).toHaveLength(10_000);
  expect(Buffer.byteLength(read("r.html"))).toBeLessThan(10_000_000);
});

test("denied calls are refusals, each with its rule, in their turn's repository", async () => {
  const { rig, model, session } = await startRig();
  execFileSync("git", ["init", "-q"], { cwd: rig.project });
  const tools = ["read_file", "glob", "grep"];
  await rig.install(rig.policy(tools.map((name) => rule("tools", name, "deny")).join("")));
  model.queue(calling(...tools.map((name) => call(name))));
  await session.prompt();
  const { json } = await rig.cli("trail", "report", "--out", "r.html", "--json");
  expect(json.refusals).toEqual({ tool: 3 });
  expect(json.refusalsByRule).toEqual({ "deny read_file": 1, "deny glob": 1, "deny grep": 1 });
  expect(json.repositories).toEqual([expect.objectContaining({ name: "project", refusals: 3, turns: 1 })]);
  expect(readFileSync(join(rig.project, "r.html"), "utf8")).not.toContain("No work was refused");
});

test("each install has its totals, across a reset, and an estimate is marked", async () => {
  const { trail, home, read } = homeWithTrail(1);
  const files = ["a/1", "a/2", "b/1"].map((origin, index) => {
    const maker = makeTrail(join(home, `${index}.jsonl`), 1, { origin: `garrison/${origin}` });
    maker
      .add({ kind: "turn", model: "m", tokens: 10, usd: 1, estimated: index === 1 })
      .add({ kind: "refusal" })
      .sign();
    return maker.path;
  });
  expect(JSON.parse((await trail("report", ...files, "--out", "r.html", "--json")).stdout).installs).toEqual([
    { id: "a", refusals: 2, turns: 2, requests: 0, completions: 0, tokens: 20, usd: 2, estimatedTokens: 10 },
    { id: "b", refusals: 1, turns: 1, requests: 0, completions: 0, tokens: 10, usd: 1, estimatedTokens: 0 },
  ]);
  expect(read("r.html")).toMatch(/>≈\$2\.00<.*>\$1\.00</s);
});
