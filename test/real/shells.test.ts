import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { makeRig } from "../support/rig.ts";

const OFFERS = {
  bash: (script, line) => [
    "-c",
    `. "$0"; COMP_WORDS=($1); COMP_CWORD=$((\${#COMP_WORDS[@]} - 1)); _garrison; echo "\${COMPREPLY[@]}"`,
    script,
    line,
  ],
  zsh: (script, line) => [
    "-fc",
    `compdef() {}; compadd() { shift; echo \${(M)@:#$PREFIX*}; }; . "$0"; words=(\${=1}); CURRENT=$#words; PREFIX=$words[-1]; _garrison`,
    script,
    line,
  ],
  fish: (script, line) => [
    "--no-config",
    "-c",
    "source $argv[1]; complete -C $argv[2] | string join ' '; true",
    script,
    line,
  ],
};

test.each(Object.keys(OFFERS))("%s completes commands, subcommands and flags", async (shell) => {
  const rig = await makeRig();
  const script = rig.write("../script", (await rig.cli("completions", shell)).stdout);
  const offered = (line) =>
    execFileSync(shell, OFFERS[shell](script, line), { env: rig.env, cwd: rig.project, encoding: "utf8" }).trim();
  expect(["garrison doc", "garrison trail ver", "garrison trail verify x --fail"].map(offered)).toEqual([
    "doctor",
    "verify",
    "--fail-on",
  ]);
});

test("systemd accepts the unit, and Python's parser the launchd file, with awkward paths", async () => {
  const rig = await makeRig({ home: "a b%&<" });
  const unit = rig.write("garrison.service", (await rig.cli("service", "systemd")).stdout);
  expect(execFileSync("sh", ["-c", 'systemd-analyze verify "$0" 2>&1', unit], { encoding: "utf8" })).not.toContain(
    "garrison.service",
  );
  const read =
    "import plistlib, sys; print(plistlib.loads(sys.stdin.buffer.read())['EnvironmentVariables']['GARRISON_HOME'])";
  expect(
    execFileSync("python3", ["-c", read], { input: (await rig.cli("service", "launchd")).stdout, encoding: "utf8" }),
  ).toBe(`${rig.home}\n`);
});
