import { execFileSync } from "node:child_process";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { MAX_COMMITS } from "../../../../daemon/policy/copies/history.ts";

import { findProgram } from "../../../../system/programs.ts";
import { gitIn } from "../../../support/agent.ts";
import { expectLeftOut, prose, startExcluding } from "../../../support/excluded.ts";

test("past the bound on commits, the newest are indexed", async () => {
  const made = await startExcluding();
  gitIn(made.rig)("init", "-q");
  const commit = "commit refs/heads/main\ncommitter Test <test@example.com> 1700000000 +0000\ndata 0\n";
  const file = `M 100644 inline vault/old.txt\ndata <<END\n${prose("otter")}END\n`;
  const input = commit.repeat(MAX_COMMITS + 1) + file;
  execFileSync("git", ["fast-import", "--quiet"], { cwd: made.rig.project, env: made.rig.env, input });
  await expectLeftOut(made, `more than ${MAX_COMMITS} commits`, "otter");
});

test("past the bound on repositories, the present text of all is indexed", async () => {
  const made = await startExcluding();
  const git = gitIn(made.rig);
  for (let at = 10; at < 31; at++) git("init", "-q", "--template=", `repository${at}`);
  made.rig.write("repository30/vault/terms.txt", prose("otter"));
  await expectLeftOut(made, "the history of all but 20 repositories", "otter");
});

test("a file past the bound for one is named, and the others are indexed", async () => {
  const made = await startExcluding();
  made.rig.write("vault/big.csv", "1,2,3,4\n".repeat(2 ** 20 + 1));
  await expectLeftOut(made, '"vault/big.csv", past the bound of 8 MiB for one file', "zebra");
});

test("past the bound on lines, the largest files are left out and named, and identical ones count once", async () => {
  const made = await startExcluding();
  for (const name of ["a", "a-again", "b", "c"])
    made.rig.write(`vault/${name}.csv`, `${name[0]},2,3,4\n`.repeat(500_000));
  await expectLeftOut(made, 'leaves out "vault/c.csv", past the bound of 1000000 lines', "zebra");
});

test("a turn that waits for the index says why, and sends nothing until then", async () => {
  const { rig, model, session, sent } = await startExcluding();
  gitIn(rig)("init", "-q");
  const [git, sleep] = ["git", "sleep"].map((name) => findProgram(name, process.env.PATH));
  const [slowGit, hold] = [join(rig.env.PATH, "git"), rig.write("../hold", "")];
  rmSync(slowGit);
  writeFileSync(slowGit, `#!/bin/sh\nwhile [ -e ${hold} ]; do ${sleep} 0.02; done\nexec ${git} "$@"\n`, {
    mode: 0o755,
  });
  const turn = session.prompt(prose("zebra"));
  await session.client.waitFor((message) => JSON.stringify(message).includes("is indexing"));
  expect(model.requests).toEqual([]);
  rmSync(hold);
  expect((await turn).result.stopReason).toBe("end_turn");
  expect(sent()).not.toContain("zebra");
});
