import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { makeTrail } from "../../scripts/bench/trail-maker.ts";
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
