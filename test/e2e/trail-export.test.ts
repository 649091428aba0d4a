import { readdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { homeWithTrail, jsonLines } from "../support/trail-reading.ts";

test.each([
  ["out/ci", "out/ci/trail"],
  ["copy.jsonl", "copy"],
])("--out %s gets the same bytes as a pair that verifies", async (out, stem) => {
  const { trail, read, maker } = homeWithTrail();
  expect(JSON.parse((await trail("export", "--out", out, "--json")).stdout)).toMatchObject({ entries: 40, leftOut: 0 });
  expect([read(`${stem}.jsonl`), read(`${stem}.checkpoint`)]).toEqual([read("trail.jsonl"), read("trail.checkpoint")]);
  expect((await trail("verify", `${stem}.jsonl`, "--key", maker.key.text)).code).toBe(0);
});

test("a trail that is being written exports as a pair that verifies", async () => {
  const { trail, maker } = homeWithTrail();
  const writing = setInterval(() => (maker.add({ kind: "tick" }).flush().head.seq % 20 === 0 ? maker.sign() : 0), 5);
  onTestFinished(() => clearInterval(writing));
  expect((await trail("export", "--out", "ci")).code).toBe(0);
  expect((await trail("verify", "ci/trail.jsonl", "--key", maker.key.text)).code).toBe(0);
});

test("entries that are never signed are left out, with a warning", async () => {
  const { trail, maker, read } = homeWithTrail();
  maker.fill(43).flush();
  expect(await trail("export", "--out", "ci")).toMatchObject({ code: 0, stderr: expect.stringContaining("3 entries") });
  expect(jsonLines(read("ci/trail.jsonl"))).toHaveLength(40);
  expect((await trail("verify", "ci/trail.jsonl", "--key", maker.key.text)).code).toBe(0);
});

test("never overwrites its source", async () => {
  const { trail, read, home } = homeWithTrail();
  const before = read("trail.jsonl") + read("trail.checkpoint");
  symlinkSync(home, join(home, "alias"));
  for (const args of [["."], ["alias/trail.jsonl"], ["trail.checkpoint", "--format", "csv"]]) {
    expect(await trail("export", "--out", ...args)).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/overwrite/),
    });
  }
  expect((await trail("report", "--out", "trail.jsonl")).code).toBe(2);
  expect(read("trail.jsonl") + read("trail.checkpoint")).toBe(before);
});

test("a trail that does not verify gives verify's code and nothing else", async () => {
  const { trail, damage, read, maker, home } = homeWithTrail();
  const attempts = [
    ["--out", "x.jsonl"],
    ["--format", "csv"],
    ["--format", "ocsf", "--out", "x.json"],
  ];
  const results = () => Promise.all(attempts.map((args) => trail("export", ...args)));
  writeFileSync(maker.path, read("trail.jsonl").replace(/[^\n]*\n$/, ""));
  for (const result of await results()) expect(result).toMatchObject({ code: 4, stdout: "" });
  damage(30);
  for (const result of await results()) expect(result).toMatchObject({ code: 3, stdout: "" });
  expect(readdirSync(home).sort()).toEqual(["trail.checkpoint", "trail.jsonl"]);
});

test("with no checkpoint there is no pair, but there are events", async () => {
  const { trail, maker } = homeWithTrail();
  rmSync(maker.checkpointPath);
  expect((await trail("export", "--out", "ci")).code).toBe(4);
  expect(await trail("export", "--format", "ocsf")).toMatchObject({
    code: 0,
    stderr: expect.stringMatching(/Warning/),
  });
});

test.each([
  [[]],
  [["--out", "ci", "--filter", "kind=turn"]],
  [["--format", "xml"]],
  [["--format", "csv", "--filter", "knd=turn"]],
  [["--format", "csv", "--out", "absent/x.csv"]],
])("%j is unusable", async (args) => {
  expect(await homeWithTrail().trail("export", ...args)).toMatchObject({ code: 2, stdout: "" });
});

test("OCSF events have their class's required attributes, and rebuild the trail", async () => {
  const { trail, read, maker } = homeWithTrail(9);
  maker.add({ kind: "refusal", work: {}, session: 7, reason: "\u202e\x1b" }).add({ kind: "policy", name: null }).sign();
  const events = jsonLines((await trail("export", "--format", "ocsf")).stdout);
  expect(events.map(({ raw_data }) => `${raw_data}\n`).join("")).toBe(read("trail.jsonl"));
  expect(events.map(({ type_uid }) => type_uid)).toEqual([99, 300403, ...Array(6).fill(600399), 99, 600399, 300499]);
  const text = expect.any(String);
  const required = {
    0: {},
    3004: { entity: { name: text, type_id: 5, policy: { name: text } } },
    6003: { api: { operation: text }, actor: { app_name: text }, src_endpoint: { svc_name: text } },
  };
  for (const event of events) {
    expect(event).toMatchObject({
      ...required[event.class_uid],
      category_uid: Math.floor(event.class_uid / 1000),
      type_uid: event.class_uid * 100 + event.activity_id,
      severity_id: expect.any(Number),
      time: Date.parse(JSON.parse(event.raw_data).time),
      metadata: { version: "1.4.0", product: { name: text, vendor_name: text } },
    });
  }
  expect(events[6]).toMatchObject({ activity_name: "refusal", action_id: 2, disposition_id: 2, status_id: 2 });
});

test("OCSF tells of other agents' requests and runs, and of the hosts that they were refused", async () => {
  const { trail, maker } = homeWithTrail(9);
  for (const kind of ["run", "request", "request_result", "host_refused"]) maker.add({ kind });
  maker.sign();
  const events = jsonLines((await trail("export", "--format", "ocsf")).stdout).slice(9);
  expect(events.map(({ api, action }) => `${api.operation} ${action}`)).toEqual([
    "run Allowed",
    "gateway Allowed",
    "gateway Allowed",
    "connect Denied",
  ]);
});

test("CSV has a heading and a CRLF record for each selected entry", async () => {
  const { trail, read } = homeWithTrail(9);
  await trail("export", "--format", "csv", "--filter", "kind=turn", "--out", "turns.csv");
  expect(read("turns.csv").split("\r\n")).toEqual([
    expect.stringMatching(/^seq,time,kind,summary,/),
    expect.stringMatching(/^6,"2026-[^"]+","turn","end_turn, /),
    "",
  ]);
});
