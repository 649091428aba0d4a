import { chmodSync, existsSync, readFileSync, rmSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { approving, call, calling, mcpConfig, rule } from "../../support/agent.ts";
import { answerTo, duringAdmission, lastSent } from "../../support/commands.ts";
import { providerConfig, startRig, TOKEN } from "../../support/rig.ts";

const edit = (path, old, text) => call("edit_file", { path, old, new: text });
const ALLOW = rule("tools", "*", "allow");

async function editing(options) {
  const { rig, model, session } = await startRig(options);
  await rig.install(rig.policy(ALLOW));
  const turn = (...calls) => {
    model.queue(...calls.map((each) => (typeof each === "function" ? each : calling(each))), "ok");
    return session.prompt("change it");
  };
  return { rig, model, session, turn, read: (path) => readFileSync(join(rig.project, path), "latin1") };
}

test("/undo restores bytes, modes, names and folders after a restart, turn by turn, and is sealed", async () => {
  const { rig, model, session, turn, read } = await editing();
  rig.write("a.txt", Buffer.from("caf\xe9\r\none\r\n", "latin1"));
  chmodSync(rig.write("run.sh", "echo\n"), 0o755);
  await turn(edit("a.txt", "one", "two"));
  const { result } = await turn(
    edit("a.txt", "two", "three"),
    edit("a.txt", "three", "four"),
    call("write_file", { path: "new/deep/b.md", content: "```\n" }),
    call("apply_patch", { patch: "--- a/run.sh\n+++ b/go.sh\n@@\n-echo\n+true\n" }),
  );
  await session.prompt("only a question");
  const diff = await answerTo(session, "/diff");
  expect(diff).toContain("--- a/a.txt\n+++ b/a.txt\n@@ -1,2 +1,2 @@\n café\n-one\n+four\n");
  expect(diff).toContain("````diff\n--- /dev/null\n+++ b/new/deep/b.md");

  await rig.restart();
  const loaded = await rig.session({ load: session.id });
  expect(await answerTo(loaded, "/undo")).toMatch(
    /^Undone, from the turn `change it`.*`a.txt` is restored.*earlier turn/s,
  );
  expect([read("a.txt"), read("run.sh")]).toEqual(["caf\xe9\r\ntwo\r\n", "echo\n"]);
  expect(statSync(join(rig.project, "run.sh")).mode & 0o777).toBe(0o755);
  expect(["new", "go.sh"].filter((path) => existsSync(join(rig.project, path)))).toEqual([]);
  const sealed = rig.trail().filter(({ tool }) => tool === "undo");
  expect(sealed).toHaveLength(8);
  expect(sealed.slice(-2)).toMatchObject([
    { kind: "tool", turn: result._meta.garrison.turnId, decision: "allow", decidedBy: "user", paths: ["a.txt"] },
    { kind: "tool_result", outcome: "ok" },
  ]);
  await loaded.prompt("/undo");
  expect(read("a.txt")).toBe("caf\xe9\r\none\r\n");
  expect(await answerTo(loaded, "/undo")).toMatch(/^There is nothing to undo/);
  expect(await answerTo(loaded, "/diff")).toMatch(/no changes/);
  await loaded.prompt();
  expect(lastSent(model)).toContain("The user has undone your edits");
  expect((await rig.session({ load: session.id })).client.said("user_message_chunk")).not.toContain("undone");
});

test("/undo leaves a file that has changed since or meanwhile, and names what it cannot undo", async () => {
  const { rig, session, turn, read } = await editing({
    config: (url) => providerConfig(url) + mcpConfig("ops", [{ name: "ping" }]),
  });
  for (const name of ["a", "b", "c"]) rig.write(name, "one\n");
  const meanwhile = () => rig.write("c", "two\nmine\n") && calling(call("read_file", { path: "c" }));
  await turn(
    edit("a", "one", "two"),
    edit("b", "one", "two"),
    edit("c", "one", "two"),
    meanwhile,
    edit("c", "two", "three"),
    call("mcp__ops__ping"),
  );
  rig.write("b", "mine\n");
  expect(await answerTo(session, "/undo")).toMatch(
    /`a` is restored.*`b`: It has changed since.*`c`: It has changed since.*cannot be undone:\n\n- `ping \(ops\)`/s,
  );
  expect(["a", "b", "c"].map(read)).toEqual(["one\n", "mine\n", "three\nmine\n"]);
  rig.write("b", "two\n");
  await session.prompt("/undo");
  expect(["b", "c"].map(read)).toEqual(["one\n", "three\nmine\n"]);
  expect(await answerTo(session, "/undo")).toMatch(/^There is nothing to undo/);
});

test("/undo and /diff obey the gates, the rules and the exclusions as they are now, and follow no new link", async () => {
  const { rig, session, turn, read } = await editing();
  for (const name of ["vault/a", "b", "c", "other"]) rig.write(name, name === "other" ? "two\n" : "one\n");
  await turn(
    edit("vault/a", "one", "two"),
    call("write_file", { path: "b", content: "two\n" }),
    edit("c", "one", "two"),
  );
  await rig.install('name = "acme"\nversion = 2\n');
  expect((await session.prompt("/undo")).error.data.decision).toBe("policy");

  await rig.install(
    rig.policy(`[content]\nexclude = ["vault/"]\n${rule("tools", "write_file", "deny")}`, { version: 3 }),
  );
  rmSync(join(rig.project, "c"));
  symlinkSync("other", join(rig.project, "c"));
  expect(await answerTo(session, "/diff")).not.toContain("a/vault");
  expect(await answerTo(session, "/undo")).toMatch(/^Nothing of.*excluded.*denies.*another place/s);
  expect(["vault/a", "b", "other"].map(read)).toEqual(["two\n", "two\n", "two\n"]);
  expect(rig.trail("tool").filter(({ decision }) => decision === "deny")).toMatchObject([
    { tool: "undo", rule: "deny write_file" },
    { tool: "undo", rule: "vault/" },
  ]);
  expect(rig.trail("tool_result").filter(({ tool }) => tool === "undo")).toMatchObject([{ outcome: "failed" }]);
});

test("erasing a session erases its copies of files, its diffs and its commands", async () => {
  const { rig, session, turn } = await editing();
  rig.write("a", "kumquat-original\none\n");
  await turn(edit("a", "one", "two"));
  await session.prompt("/diff");
  const stored = () => ["", "-wal"].map((part) => readFileSync(rig.paths.database + part, "latin1")).join("");
  expect(stored()).toContain("kumquat-original");
  await rig.call("session/delete", { sessionId: session.id });
  expect(stored()).not.toContain("kumquat-original");
});

test("a deny that arrives while an undo is being admitted wins", async () => {
  const acts = [];
  const { rig, session, turn, read } = await editing({ adjustGates: duringAdmission(() => acts.shift()?.()) });
  rig.write("a", "one\n");
  await turn(edit("a", "one", "two"));
  acts.push(() => rig.install(rig.policy(rule("tools", "edit_file", "deny"), { version: 2 })));
  expect(await answerTo(session, "/undo")).toContain("now denies");
  expect(read("a")).toBe("two\n");
});

test("/undo does not rewrite a file that was put back by hand, name a call that never ran, or seal a secret", async () => {
  const { rig, session, turn, read } = await editing({
    config: (url) => providerConfig(url) + mcpConfig("ops", [{ name: "ping" }]),
  });
  await rig.install(rig.policy("", { version: 2 }));
  approving(session.client, "allow_once", "reject_once");
  rig.write(TOKEN, "one\n");
  await turn(edit(TOKEN, "one", "two"), call("mcp__ops__ping"));
  rig.write(TOKEN, "one\r\n");
  expect(await answerTo(session, "/undo")).not.toContain("ping");
  expect(read(TOKEN)).toBe("one\r\n");
  expect(JSON.stringify(rig.trail())).not.toContain(TOKEN);
});

test("/diff names a change that is too large, and the oldest turn's copies go when there are too many", async () => {
  const { rig, session, turn } = await editing();
  rig.write("a", `one ${"x".repeat(150_000)}\n`);
  await turn(edit("a", "one", "two"));
  expect(await answerTo(session, "/diff")).toBe("Not shown:\n\n- `a`: Its changes are too large to show.");
  const database = rig.database();
  database.exec("UPDATE effects SET original = zeroblob(65 * 1024 * 1024)");
  await turn(call("write_file", { path: "b", content: "b\n" }));
  expect(database.prepare("SELECT path FROM effects").pluck().all()).toEqual([join(rig.project, "b")]);
});
