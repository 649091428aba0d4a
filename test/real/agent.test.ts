import { execFile } from "node:child_process";
import { chmodSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { expect, onTestFinished, test, vi } from "vitest";
import { approving, call, calling, gitIn, results, rule } from "../support/agent.ts";
import { startOllama } from "../support/real-servers.ts";
import { GARRISON, makeRig, startRig } from "../support/rig.ts";
import { WireClient } from "../support/wire-client.ts";

const bash = (command) => call("bash", { command });

test("a turn fixes a failing test in a real repository, and the trail tells the story without any source", async () => {
  const { rig, model, session } = await startRig();
  const git = gitIn(rig);
  rig.write("package.json", '{"scripts":{"test":"node test.js"}}');
  rig.write("sum.js", "exports.sum = (first, second) => first - second;\n");
  rig.write("test.js", 'require("assert").equal(require("./sum.js").sum(2, 3), 5);\n');
  for (const args of [
    ["init", "-q"],
    ["add", "."],
    ["commit", "-qm", "Start"],
  ])
    git(...args);
  await rig.install(
    rig.policy(
      ["npm test", "git commit"].map((match) => rule("commands", match, "allow")).join("") +
        rule("commands", "git push", "deny"),
    ),
  );
  const asked = approving(session.client, "allow_once");
  const edit = call("edit_file", { path: "sum.js", old: "first - second", new: "first + second" });
  const steps = [
    bash("npm test"),
    call("read_file", { path: "sum.js" }),
    edit,
    bash("npm test"),
    bash('git commit -am "Add first and second"'),
    bash("npm test && git push"),
  ];
  model.queue(...steps.map((step) => calling(step)), "Fixed.");
  expect((await session.prompt("Fix the test")).result.stopReason).toBe("end_turn");

  expect(git("log", "-1", "--format=%s")).toBe("Add first and second");
  expect(git("status", "--porcelain")).toBe("");
  expect(asked).toHaveLength(1);
  const story = rig
    .trail()
    .flatMap(({ kind, tool, command, decision, exitCode }) =>
      kind === "tool" ? `${decision} ${command ?? tool}` : (exitCode ?? []),
    );
  expect(story).toEqual([
    "allow npm test",
    1,
    "allow read_file",
    "allow edit_file",
    "allow npm test",
    0,
    "allow git commit -a[1 bytes] [20 bytes]",
    0,
    "deny npm test; git push",
  ]);
  expect(readFileSync(rig.paths.trail, "utf8")).not.toMatch(/first|second/);
});

test("the shell leaks no excluded file, key or credential, from a session at the home folder", async () => {
  const { rig, model } = await startRig({ env: { DAEMON_KEY: "MARKER" } });
  for (const path of ["vault/a.txt", ".env", "../.aws/credentials"]) rig.write(path, "MARKER");
  await rig.install(
    rig.policy(
      `${rule("commands", "*", "allow")}${rule("tools", "write_file", "allow")}[content]\nexclude = ["vault/", ".env*"]\nsecrets = "allow"`,
    ),
  );
  const session = await rig.session({ cwd: rig.user });
  approving(session.client, "allow_once");
  const commands = [
    "cat project/vault/a.txt project/.env .aws/credentials home/install.key",
    "grep -r 'MARK\\|PRIVATE' .",
    "env",
    "echo x > project/.env.new",
  ];
  model.queue(calling(...commands.map(bash)));
  await session.prompt();
  expect(rig.trail("tool").map(({ decision }) => decision)).toEqual(["allow", "allow", "allow", "deny"]);
  expect(rig.leaks()).not.toMatch(/MARKER|PRIVATE KEY/);
});

test("commands find programs on their own client's PATH only; always covers one exact command; a cancel ends a command", async () => {
  const { rig, model, session } = await startRig();
  const program = rig.write("../bin/only-mine", "#!/bin/sh\necho FOUND");
  chmodSync(program, 0o755);
  const child = rig.spawn(["acp"], { env: { ...rig.env, PATH: `${dirname(program)}:${rig.env.PATH}` } });
  const mine = await rig.session({ client: await new WireClient(child.stdout, child.stdin).initialize() });
  const asked = approving(mine.client, "allow_always");
  model.queue(calling(bash("only-mine"), bash("only-mine"), bash("only-mine again")));
  await mine.prompt();
  expect(results(model)).toEqual(Array(3).fill(expect.stringContaining("FOUND")));
  expect(asked).toHaveLength(2);

  approving(session.client, "allow_once");
  model.queue(calling(bash("only-mine"), bash("touch started; sleep 600")));
  const turn = session.prompt();
  await vi.waitFor(() => readFileSync(join(rig.project, "started")), 30_000);
  session.cancel();
  expect((await turn).result.stopReason).toBe("cancelled");
  await session.prompt();
  expect(results(model)).toEqual([expect.stringContaining("not found"), expect.stringContaining("cancelled")]);
});

test("real Ollama drives a tool call", async () => {
  const server = await startOllama({ tool: true });
  onTestFinished(() => server.close());
  const config = () =>
    `[providers.local]\ntype = "ollama"\nbase_url = "${server.url}"\nmodel = "${server.model}"\n[turns]\nmax_steps = 2`;
  const { rig, session } = await startRig({ config });
  rig.write("README.md", "Read me.");
  await session.prompt();
  expect(rig.trail().slice(2, 4)).toMatchObject([
    { tool: "read_file", paths: ["README.md"] },
    { kind: "tool_result", outcome: "ok" },
  ]);
});

test.each([
  ["--approve-all", "allow"],
  ["--deny-all", "deny"],
])("acpx %s drives an approval", async (flag, decision) => {
  const rig = await makeRig();
  await rig.start();
  rig.model.queue(calling(call("write_file", { path: "a.txt", content: "x" })));
  const args = [
    "--cwd",
    rig.project,
    flag,
    "--format",
    "json",
    "--agent",
    `"${process.execPath}" "${GARRISON}" acp`,
    "exec",
    "Go",
  ];
  await promisify(execFile)("acpx", args, { env: rig.env }).catch((error) =>
    expect(decision, error.message).toBe("deny"),
  );
  expect(rig.trail("tool")).toMatchObject([{ decision, decidedBy: "user" }]);
});

test("acpx sets the mode and the model, writes through its own file methods, and runs /undo", async () => {
  const rig = await makeRig();
  await rig.start();
  await rig.install(rig.policy('models = ["tiny", "large"]'));
  const path = rig.write("a.txt", "one\r\n");
  const agent = [
    "--cwd",
    rig.project,
    "--approve-all",
    "--ttl",
    "30",
    "--agent",
    `"${process.execPath}" "${GARRISON}" acp`,
  ];
  const acpx = async (...args) => (await promisify(execFile)("acpx", [...agent, ...args], { env: rig.env })).stdout;
  await acpx("sessions", "new");
  await acpx("set-mode", "accept_edits");
  await acpx("set", "model", "mock/large");
  rig.model.queue(calling(call("edit_file", { path: "a.txt", old: "one", new: "two" })));
  expect(await acpx("--format", "json", "prompt", "Go")).toContain("fs/write_text_file");
  expect([readFileSync(path, "utf8"), rig.model.requests[0].body.model]).toEqual(["two\r\n", "large"]);
  expect(rig.trail("tool")).toMatchObject([{ decision: "allow", decidedBy: "mode" }]);
  expect(await acpx("prompt", "/undo")).toContain("`a.txt` is restored.");
  expect(readFileSync(path, "utf8")).toBe("one\r\n");
  await acpx("sessions", "close");
});
