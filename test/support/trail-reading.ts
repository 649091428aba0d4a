import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { makeTrail } from "../../scripts/bench/trail-maker.ts";
import { GARRISON, scratchFolder } from "./rig.ts";

/** A home that holds a signed trail and nothing else, and `garrison trail` run in it. */
export function homeWithTrail(size = 40) {
  const home = scratchFolder();
  const env = { PATH: process.env.PATH, HOME: home, GARRISON_HOME: home, NODE: process.execPath, GARRISON };
  const maker = makeTrail(join(home, "trail.jsonl"), size);

  const launch = (program, args) => {
    const child = spawn(program, args, { env, cwd: home });
    onTestFinished(() => void child.kill("SIGKILL"));
    const said = { stdout: "", stderr: "" };
    for (const name of ["stdout", "stderr"]) child[name].setEncoding("utf8").on("data", (text) => (said[name] += text));
    const ended = once(child, "close").then(([code]) => ({ code, ...said }));
    const prints = async (text) => {
      while (!said.stdout.includes(text)) await once(child.stdout, "data");
    };
    return { child, ended, prints };
  };
  const start = (...args) => launch(process.execPath, [GARRISON, "trail", ...args]);
  const read = (name) => readFileSync(join(home, name), "utf8");
  return {
    home,
    maker,
    read,
    start,
    trail: (...args) => start(...args).ended,
    shell: (script) =>
      launch("bash", ["-c", `set -o pipefail; garrison() { "$NODE" "$GARRISON" "$@"; }; ${script}`]).ended,
    damage: (seq) =>
      writeFileSync(maker.path, read("trail.jsonl").replace(`{"seq":${seq},"time":"2`, `{"seq":${seq},"time":"1`)),
  };
}

export function jsonLines(text) {
  return text
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line));
}
