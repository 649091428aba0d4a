import { spawnSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { commandMatches, Rules } from "../../protocol/policy/rules.ts";
import { policySchema } from "../../protocol/policy/schema.ts";
import { scratchFolder } from "../support/rig.ts";

const SCRIPTS = Number(process.env.JUDGE_SCRIPTS ?? 1500);
const STAND_INS = ["alpha", "beta", "gamma", "other"];
const OTHERS =
  "echo printf test [ read export declare unset eval trap command builtin exec env xargs find bash sh cat true false";
const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;

/** In a shape, S is a script, C a simple command, W a word, P a program, and Q(S) a quoted script; § is a dollar. */
const SHAPES = {
  P: ["alpha", "beta", "gamma", "alpha", "beta", "gamma", "alpha", "beta", "other"],
  W: [
    ...[
      "a",
      "'b; other'",
      '"c d"',
      "$v",
      '"$v"',
      "*",
      "{a,b}",
      "\\$\\(other\\)",
      "'$(other)'",
      "a#b",
      "$'\\''",
      "$((1+2))",
    ],
    ...[
      "$( S )",
      '"$( S )"',
      "`P`",
      '"`P a`"',
      "<( S )",
      "§{u:-$( S )}",
      `"§{u:-'$(P)'}"`,
      "§{v#$(P)}",
      '"§{v/a/$(P)}"',
    ],
    ...[
      "$(( $(P) + 1 ))",
      "{a,$(P)}",
      "[$(P)]",
      "`echo \\`P\\``",
      "$\\\n(P)",
      '$"$(P)"',
      "§{u:-<(P)}",
      "§{u:-`P`}",
      "a\r#$(P)",
    ],
  ],
  C: [
    ...[
      "P",
      "P W",
      "P W W",
      "P W",
      "timeout 9 C",
      "nice -n 1 C",
      "env CI=1 C",
      "nohup C",
      "stdbuf -oL C",
      "bash -c Q(S)",
    ],
    ...["sh -c Q(S)", "xargs P", "find . -maxdepth 0 -exec P {} \\;", "P 2>&1", "P <<< W"],
  ],
  S: [
    ...[
      "C",
      "C",
      "C",
      "C",
      "S; S",
      "S && S",
      "S || S",
      "C | C",
      "S\nS",
      "( S )",
      "{ S; }",
      "! C",
      "time C",
      "v=W; S",
      "v=W C",
    ],
    ...[
      "if S; then S; else S; fi",
      "for v in W; do S; done",
      "case W in a) S;; *) S;; esac",
      "[[ W == W ]]",
      "[ W = W ]",
    ],
    ...[
      "{ f() { C; }; }",
      "eval Q(S)",
      "trap Q(C) EXIT",
      "command C",
      "( exec C )",
      "{ C # other\n}",
      "a=(W W)",
      "export v=W",
    ],
    ...["{ cat <<E\nW\nE\n}", "{ cat <<'E'\n$(other)\nE\n}", "{ cat <<-E\n\t`P`\n\tE\n}", "{ cat <<E\nE\\\n\nP\nE\n}"],
    ...[
      "{ C & }",
      "echo W",
      "v='a[$(P)]'; echo $((v))",
      "v='a[$(P)]'; test -v \"$v\"",
      "v=P; $v",
      "{P,a}",
      "echo P | sh",
    ],
  ],
};

function generator(seed) {
  let state = seed;
  const below = (limit) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * limit);
  };
  const grow = (kind, depth) => {
    const shapes = depth > 3 && kind !== "P" ? SHAPES[kind].slice(0, 2) : SHAPES[kind];
    return shapes[below(shapes.length)]
      .replaceAll("§", "$")
      .replace(/Q\(([SC])\)|\b[SCWP]\b/g, (hole, inner) =>
        inner ? quoted(grow(inner, depth + 1)) : grow(hole, depth + 1),
      );
  };
  return () => grow("S", 0);
}

test("no script is allowed in which bash starts a program that the judge did not find", { timeout: 300_000 }, () => {
  const folder = scratchFolder();
  const [bin, cwd] = ["bin", "project"].map((name) => join(folder, name));
  for (const path of [bin, cwd]) mkdirSync(path);
  for (const name of STAND_INS)
    writeFileSync(join(bin, name), `#!/bin/sh\necho ${name} >> "$STARTED"\n`, { mode: 0o755 });
  const allowed = [...STAND_INS.slice(0, -1), "stdbuf", ...OTHERS.split(" ")];
  const commands = allowed.map((match) => ({ id: match, match, decision: "allow" }));
  const rules = new Rules(policySchema.parse({ name: "t", version: 1, commands }));
  const next = generator(Number(process.env.JUDGE_SEED ?? 1));
  const missed = [];
  const counts = { allowed: 0, allowedAndStarted: 0, startedOther: 0 };
  for (let index = 0; index < SCRIPTS; index++) {
    const script = next();
    const log = join(folder, `${index}.log`);
    writeFileSync(log, "");
    // The call returns when the pipes close, so it waits for background commands too.
    const env = { PATH: `${bin}:/usr/bin:/bin`, HOME: cwd, STARTED: log };
    expect(spawnSync("bash", ["--norc", "-c", script], { cwd, env, input: "" }).error).toBeUndefined();
    const started = readFileSync(log, "utf8").split("\n").filter(Boolean);
    if (started.includes("other")) counts.startedOther++;
    if (rules.judgeCommand(script).decision !== "allow") continue;
    counts.allowed++;
    if (started.length > 0) counts.allowedAndStarted++;
    if (started.some((name) => name === "other" || !commandMatches(name, script))) missed.push({ script, started });
  }
  if (process.env.JUDGE_SCRIPTS) console.log(counts);
  expect(missed).toEqual([]);
  expect(counts.allowedAndStarted).toBeGreaterThan(SCRIPTS * 0.3);
  expect(counts.startedOther).toBeGreaterThan(SCRIPTS * 0.05);
});
