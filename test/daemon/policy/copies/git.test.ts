import { chmodSync, existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { gitIn } from "../../../support/agent.ts";
import { prose, SALT, startExcluding } from "../../../support/excluded.ts";

async function inRepository() {
  const made = await startExcluding("[sandbox]\nrequired = false\n");
  const git = gitIn(made.rig);
  git("init", "-q");
  git("add", made.rig.write("readme.txt", "Hello\n"));
  git("commit", "-qm", "Start");
  // The index is built first, so that each test also shows that it follows git.
  await made.session.prompt();
  return { ...made, git, run: (command) => made.use("bash", { command }) };
}

test("a staged file does not leak, also once it is gone from the disk", async () => {
  const { rig, git, run } = await inRepository();
  git("add", ".env");
  expect(await run("git blame .env; git diff --cached")).toContain("+[REDACTED:excluded:");
  rmSync(join(rig.project, ".env"));
  expect(await run("git show :.env")).toContain("[REDACTED:excluded:");
  expect(rig.leaks()).not.toMatch(new RegExp(`${SALT}|orders-primary`));
});

test("what was committed in an excluded folder's out/ does not leak, and an excluded dist/ withholds nothing", async () => {
  const { rig, git, run } = await inRepository();
  git("add", "-f", rig.write("vault/out/pay.txt", prose("ibex")), rig.write("dist/out/a.js", prose("heron")));
  git("commit", "-qm", "Add");
  expect(await run("git log -p")).toContain("heron");
  expect(rig.leaks()).not.toContain("ibex");
});

test("a file that a stash took does not leak, also from an older stash", async () => {
  const { rig, git, run } = await inRepository();
  for (const host of ["ledger-one", "ledger-two"]) {
    rig.write(".env.local", `LEDGER_HOST=${host}.corp.acme.example\n`);
    git("stash", "-uq");
  }
  expect(await run("git log -p --all; git show 'stash@{1}^3'")).toContain("+++ b/.env.local");
  expect(rig.leaks()).not.toMatch(/ledger-(one|two)|zebra/);
});

test("no version of a committed file leaks, also when the command itself commits it", async () => {
  const { rig, git, run } = await inRepository();
  const settings = (name) =>
    `region = "eu-west-1"\ncluster = "${name}-payments-primary"\nowner = "${name}@acme.example"\n`;
  git("add", rig.write("prod.tfvars", settings("walrus")));
  git("commit", "-qm", "Add");
  rig.write("prod.tfvars", settings("narwhal"));
  const shown = await run("git commit -qam Change; rm prod.tfvars; git show; git log -p; git show HEAD~:prod.tfvars");
  expect(shown).toContain("+++ b/prod.tfvars");
  expect(rig.leaks()).not.toMatch(/walrus|narwhal/);
});

test("indexing runs no program that the repository names", async () => {
  const { rig, git, session, sent } = await inRepository();
  git("add", rig.write("vault/old.txt", prose("otter")));
  git("commit", "-qm", "Add");
  rmSync(join(rig.project, "vault/old.txt"));
  const ran = join(rig.user, "ran");
  const program = rig.write("../program", `#!/bin/sh\ntouch ${ran}\n`);
  chmodSync(program, 0o755);
  rig.write(".gitattributes", "* filter=own diff=own\n");
  for (const key of [
    "core.fsmonitor",
    "core.pager",
    "diff.external",
    "diff.own.textconv",
    "filter.own.clean",
    "filter.own.smudge",
  ])
    git("config", key, program);
  await session.prompt(prose("otter"));
  expect(sent()).not.toContain("otter");
  expect(existsSync(ran)).toBe(false);
});

test("a repository that git cannot read is reported, and its present text is still withheld", async () => {
  const { rig, session, sent } = await startExcluding();
  rig.write(".git/HEAD", "broken");
  await session.prompt(prose("zebra"));
  expect(sent()).not.toContain("zebra");
  expect((await rig.status()).warnings.join()).toMatch(/leaves out part of the history.*cannot be read/);
});
