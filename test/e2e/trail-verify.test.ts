import { spawnSync } from "node:child_process";
import { hash } from "node:crypto";
import { appendFileSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { makeTrail, TrailMaker } from "../../scripts/bench/trail-maker.ts";
import { GARRISON, makeRig } from "../support/rig.ts";

const CONTENT = { kind: "refusal", decision: "content" };
const FILTER = "kind=refusal,decision=content";

/** Five entries, of which the second is a content refusal; `old` signs the first three. */
async function signedTrail() {
  const rig = await makeRig();
  const trail = new TrailMaker(join(rig.project, "t.jsonl")).add(CONTENT).add({ kind: "turn" });
  rig.write("old", trail.checkpoint());
  rig.write("key", `${trail.key.text}\n`);
  trail.add({ kind: "turn" }).add({ kind: "deploy", ticket: 7 }).sign();
  const edit = (path, change) => writeFileSync(path, change(readFileSync(path, "utf8")));
  const { privateKey } = trail;
  return {
    rig,
    trail,
    edit,
    lines: (...order) => edit(trail.path, (text) => order.map((seq) => `${text.split("\n")[seq - 1]}\n`).join("")),
    rewrite: (options) => new TrailMaker(trail.path, { privateKey, ...options }).fill(5),
    appendRaw: (members) => {
      const leaf = `{"seq":6,${members},"prev":"${trail.head.hash}"}`;
      appendFileSync(trail.path, `${leaf.slice(0, -1)},"hash":"${hash("sha256", `\0${leaf}`)}"}\n`);
    },
  };
}

const asIs = () => {};
const unsigned = ({ trail }) => rmSync(trail.checkpointPath);
const overtaken = ({ trail }) => trail.add(CONTENT).flush();
const edited = ({ trail, edit }) => edit(trail.path, (text) => text.replace("content", "budget"));
const windows = ({ rig, trail, edit }) => {
  for (const path of [trail.path, trail.checkpointPath])
    edit(path, (text) => `\ufeff${text.replaceAll("\n", "\r\n")}\r\n`);
  for (const name of ["key", "old"]) {
    edit(join(rig.project, name), (text) => Buffer.from(`\ufeff${text.replaceAll("\n", "\r\n")}`, "utf16le"));
  }
};
const replaced = ({ trail, rewrite }) =>
  rewrite({
    origin: trail.key.name.replace(/1$/, "2"),
    genesis: { previous: { key: trail.key.text, size: 5 } },
  }).sign();
const forged = (name) => (t) => t.edit(join(t.rig.project, name), (text) => text.replace(/\n\d\n/, "\n2\n"));

test.each(
  [
    ["an intact trail", asIs, "", 0, /key in the trail's first entry.*Not checked:.*--key/s],
    ["an intact trail", asIs, "--key key --extends old", 0, /signed by the key given.*unchanged up to entry 3/s],
    ["files that Windows saved", windows, "--key key --extends old", 0, /5 entries/],
    ["no checkpoint", unsigned, "", 0, /With no checkpoint/],
    ["entries after the checkpoint", overtaken, "", 0, /No signature covers entry 6/],
    ["an edited line", edited, "--key key --require kind=tool", 3, /line 2 /],
    ["a removed line", (t) => t.lines(1, 2, 4, 5), "", 3, /line 3 /],
    ["an inserted line", (t) => t.lines(1, 2, 2, 3, 4, 5), "", 3, /line 3 /],
    ["reordered lines", (t) => t.lines(1, 2, 3, 5, 4), "", 3, /line 4 /],
    ["a torn line", (t) => t.edit(t.trail.path, (text) => text.slice(0, -30)), "", 3, /line 5 /],
    ["a line past 1 MiB", (t) => t.trail.add({ kind: "x", x: "x".repeat(3 << 20) }).sign(), "", 3, /line 6 .*1 MiB/],
    ["a repeated key", (t) => t.appendRaw('"kind":"refusal","kind":"turn"'), "", 3, /line 6 .*repeats a key/],
    ["a repeated hash", (t) => t.appendRaw('"kind":"turn","h\\u0061sh":""'), "", 3, /repeats a key/],
    ["a line that is not JSON", (t) => t.appendRaw('"kind":refusal'), "", 3, /not valid JSON/],
    ["a cut tail", (t) => t.lines(1, 2, 3, 4), `--fail-on ${FILTER}`, 4, /ends at entry 4/],
    ["another root", (t) => t.rewrite().flush(), "", 4, /written again/],
    ["a bad signature", forged("t.checkpoint"), "", 4, /no valid signature/],
    ["an empty checkpoint", (t) => t.rig.write("t.checkpoint", ""), "", 4, /damaged/],
    ["no checkpoint", unsigned, "--key key", 4, /does not exist/],
    ["entries after the checkpoint", overtaken, "--key key", 4, /No checkpoint covers entry 6/],
    [
      "another signer",
      (t) => t.rewrite({ privateKey: undefined, origin: t.trail.key.name }).sign(),
      "--key key",
      4,
      /not belong/,
    ],
    ["a history signed again", (t) => t.rewrite().sign(), "--key key --extends old", 4, /not the one that old signs/],
    ["a history signed again", (t) => t.rewrite().sign(), "--since old", 4, /not the one that old signs/],
    ["a forged OLD", forged("old"), "--extends old", 4, /old has no valid signature/],
    ["another trail", (t) => makeTrail(t.trail.path, 5), "--extends old", 4, /another trail/],
    ["a trail that replaced OLD's", replaced, "--extends old", 4, /says that it replaced/],
    ["a trail that replaced the key's", replaced, "--key key", 4, /says that it replaced/],
    ["a match", asIs, `--fail-on ${FILTER} --fail-on kind=tool`, 5, /Entry 2 matches/],
    ["no match", asIs, "--require kind=tool --require kind=turn", 5, /No entry matches --require kind=tool/],
    [
      "a match in escapes",
      (t) => t.appendRaw('"k\\u0069nd":"\\u0072efusal"'),
      "--since old --fail-on kind=refusal",
      5,
      /Entry 6/,
    ],
    ["an old match", asIs, `--since old --fail-on ${FILTER}`, 0, /No entry after entry 3/],
    ["an old match", asIs, `--extends old --fail-on ${FILTER}`, 5, /Entry 2/],
    ["names of this trail's own", asIs, "--require kind=deploy,ticket=7", 0, /Entry 5/],
    ["such names past a break", edited, "--require kind=deploy,ticket=7", 3, /line 2 /],
    ["a mistyped value", asIs, "--fail-on decision=contnet", 0, /warning.*"content"/],
    ["a mistyped kind", edited, "--fail-on kind=refusl", 2, /Did you mean "refusal"/],
    ["a mistyped field", (t) => t.lines(1), "--require desicion=content", 2, /Did you mean "decision"/],
    ["a malformed key", asIs, "--key garrison/x/1+00000000+AAAA", 2, /neither a verifier key nor a file/],
    ["a file with no key", edited, "--key old", 2, /does not hold a verifier key/],
    ["an empty key", asIs, "--key=", 2, /is empty/],
    ["two of OLD", asIs, "--extends old --extends old", 2, /once/],
    ["an OLD that is no checkpoint", asIs, "--extends key", 2, /not a checkpoint/],
    ["a missing OLD", asIs, "--since gone", 2, /does not exist/],
    ["a missing trail", (t) => rmSync(t.trail.path), "", 2, /does not exist/],
    ["an empty trail", (t) => t.lines(), "--key key", 2, /is empty/],
    ["a folder", (t) => [rmSync(t.trail.path), mkdirSync(t.trail.path)], "", 2, /is a folder/],
  ].map(([name, prepare, flags, code, said]) => [name, flags, code, prepare, said]),
)("%s with [%s] exits %i", async (_name, flags, code, prepare, said) => {
  const scene = await signedTrail();
  prepare(scene);
  const result = await scene.rig.cli("trail", "verify", "t.jsonl", ...flags.split(" ").filter(Boolean));
  expect(result.stdout + result.stderr).toMatch(said);
  expect(result.code).toBe(code);
});

test("--json gives the checkpoint that was checked, and stderr stays empty off a terminal", async () => {
  const { rig, trail } = await signedTrail();
  expect(await rig.cli("trail", "verify", "t.jsonl", "--key", trail.key.text, "--json")).toMatchObject({
    stderr: "",
    json: { exitCode: 0, entries: 5, chainHead: trail.head.hash, checkpoint: { size: 5, text: trail.checkpoint() } },
  });
});

test("a trail can come through a pipe", async () => {
  const { trail } = await signedTrail();
  trail.fill(3000).flush();
  const script = 'cat "$0" | "$1" "$2" trail verify /dev/stdin';
  const { stdout } = spawnSync("sh", ["-c", script, trail.path, process.execPath, GARRISON], { encoding: "utf8" });
  expect(stdout).toContain("intact: 3,000 entries");
});

test("a terminal is shown progress, which is then wiped", async () => {
  const { rig, trail } = await signedTrail();
  trail.fill(2000).flush();
  const terminal = rig.write("terminal.cjs", "process.stderr.isTTY = true;");
  rig.env.NODE_OPTIONS = `--require ${terminal}`;
  const { stdout, stderr } = await rig.cli("trail", "verify", "t.jsonl");
  expect(stderr.split("\r\x1b[K")).toEqual(["", expect.stringMatching(/^Verifying: \d+%/), ""]);
  expect(stdout).not.toContain("Verifying");
});
