import { spawnSync } from "node:child_process";
import { cpSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, test } from "vitest";
import { importViolations } from "../scripts/import-rules.ts";
import { DENY_ALL, scratchFolder, startRig } from "./support/rig.ts";

/** Compiles a copy of the daemon with some files changed, and gives each error's file and message. */
function errorsAfter(changes) {
  const folder = scratchFolder();
  for (const path of ["system", "protocol", "daemon", "package.json", "tsconfig.json"])
    cpSync(path, join(folder, path), { recursive: true });
  symlinkSync(resolve("node_modules"), join(folder, "node_modules"));
  for (const [path, change] of Object.entries(changes))
    writeFileSync(join(folder, path), change(readFileSync(path, "utf8")));
  const { stdout } = spawnSync(resolve("node_modules/.bin/tsc"), ["--pretty", "false"], {
    cwd: folder,
    encoding: "utf8",
  });
  return [...stdout.matchAll(/^(\S+)\(\d+,\d+\): error (.*)/gm)].map(([, file, message]) => ({ file, message }));
}

test("a new kind of work does not compile until every gate, the meter and the budgets decide on it", () => {
  const errors = errorsAfter({
    "protocol/rpc/errors.ts": (text) => text.replace("WORK_KINDS = [", 'WORK_KINDS = ["novel", '),
  });
  const gates = ["policy", "seat", "content", "budget", "audit", "shipping", "session-keeper"];
  expect(errors.map(({ file }) => file)).toEqual(
    expect.arrayContaining([
      ...gates.map((gate) => `daemon/admission/gates/${gate}.ts`),
      "daemon/admission/work.ts",
      "daemon/admission/chain.ts",
      "daemon/admission/admission.ts",
      "daemon/admission/model/index.ts",
      "daemon/budget/spender.ts",
      "daemon/budget/ledger.ts",
    ]),
  );
});

test("the server cannot reach a model through a value, or with work that was not admitted", () => {
  const bypasses = `
    import type { Upstream, Upstreams } from "../admission/model/upstream.ts";
    import type { Work } from "../admission/work.ts";
    export const bySources = (sources: StatusSources) => sources.upstreams;
    export const byField = (upstream: Upstream) => upstream.model;
    export const byHealth = (upstreams: Upstreams, work: Work) => upstreams.health(work.provider).fillIn;
    export const unadmitted = (upstreams: Upstreams, work: Work) => upstreams.for(work);`;
  expect(errorsAfter({ "daemon/server/status.ts": (text) => text + bypasses }).map(({ message }) => message)).toEqual([
    expect.stringContaining("'upstreams' does not exist"),
    expect.stringContaining("'model' does not exist"),
    expect.stringContaining("'fillIn' does not exist"),
    expect.stringContaining("'Admitted"),
  ]);
});

test.each([
  "../models/remote.ts",
  "../admission/model/upstream.ts",
  "../admission/model/meter.ts",
  "../../system/net/client.ts",
])("the server cannot import %s", (target) => {
  expect(importViolations(new Map([["daemon/server/a.ts", `import { a } from "${target}";`]]))).toHaveLength(1);
});

test.each([["policy"], ["policy", "budget"]])(
  "a provider that is not approved is neither free nor called, even if the %s gate lets it by",
  async (...broken) => {
    const pass = () => "pass";
    const { rig, model, session } = await startRig({
      adjustGates: (gates) =>
        gates.map((gate) => (broken.includes(gate.name) ? { ...gate, turn: pass, completion: pass } : gate)),
    });
    await rig.install(DENY_ALL);
    expect((await session.complete()).outcome).toMatch(/^(refused|failed)$/);
    expect((await session.prompt()).error).toBeDefined();
    expect(model.requests).toEqual([]);
  },
);
