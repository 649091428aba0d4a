import { appendFileSync, cpSync, existsSync, readdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, test } from "vitest";
import { call, calling, mcpConfig, results, rule } from "../support/agent.ts";
import { chatTerminal } from "../support/chat-terminal.ts";
import { providerConfig } from "../support/rig.ts";

const lastPrompt = (model) =>
  JSON.stringify(model.requests.at(-1).body.messages.findLast(({ role }) => role === "user").content);
const write = (path, content = "x\n") => calling(call("write_file", { path, content }));
const PRICED = 'models = ["tiny", "large"]\nusd_per_million = { input = 1000, output = 1000 }\n';

const ANSWER = `# Plan

The **sum** is wrong in \`sum.js\`, as [the docs](https://example.com/sum) say. ${"More words follow here. ".repeat(5)}\x1b[2J &#7;

1. Read it
   - twice
2. Fix \`__init__.py\`

| 名前 | Count |
|---|--:|
| 日本語 | 1 |
| abc | 22 |

\`\`\`js
const a = 1;
\`\`\`

> Done.`;

test("Markdown is rendered as it streams, a loaded session looks as it did live, and the start of its id names it", async () => {
  const t = await chatTerminal();
  await t.rig.install(t.rig.policy(PRICED + rule("commands", "git push", "deny")));
  t.rig.write("a.txt", "old\n");
  t.model.queue(
    calling(call("edit_file", { path: "a.txt", old: "old", new: "new" }), call("bash", { command: "git push" })),
    { text: ANSWER.match(/.{1,7}/gs) },
  );
  await t.chat("'Fix it'");
  await t.shows(/Change a\.txt \+1 -1\?\n {2}\[y\] Allow/);
  expect(t.history("-e")).toMatch(/32m {2}\+new/);
  t.press("y");
  await t.idle(/│ Done\..*Ask · mock\/tiny · context \d+% of \d+k · \$\d/s);
  expect(readFileSync(join(t.rig.project, "a.txt"), "utf8")).toBe("new\n");
  t.model.queue({ status: 400 }, { text: "Begun", hang: true }, "A summary.");
  for (const [line, sign] of [
    ["Fail", /HTTP 400/],
    ["/diff", /\/diff\n.*\+new/s],
    ["/undo", /\/undo\n.*a\.txt/s],
  ]) {
    t.type(line);
    await t.idle(sign);
  }
  expect(readFileSync(join(t.rig.project, "a.txt"), "utf8")).toBe("old\n");
  t.type("Hang");
  await t.shows("Begun");
  t.press("Escape");
  await t.idle(/Cancelled\./);
  t.type("/compact");
  await t.idle(/is summarised/);
  t.type("/clear");
  await t.idle(/is cleared/);
  const conversation = () => /> Fix it.*is cleared/s.exec(t.history())[0];
  const live = conversation();
  expect(live).toContain("Plan\n\nThe sum is wrong in sum.js, as the docs (https://example.com/sum) say.");
  expect(live).toContain("\\u001b[2J");
  expect(live).not.toMatch(/edit_file|Do not |session\//);
  expect(live).toContain("1. Read it\n   • twice\n2. Fix __init__.py");
  expect(live.replace(/ +$/gm, "")).toContain(
    "名前    Count\n──────  ─────\n日本語      1\nabc        22\n\n  const a = 1;",
  );

  const id = await t.leave();
  await t.chat(`--session ${id.slice(0, 4)}`);
  await t.idle(/is cleared.*context \d+%.*\$\d/s);
  expect(conversation()).toBe(live);
  t.press("Up", "Up", "Up");
  await t.shows(/─\n> Hang\n/);
});

test("what is typed during a turn is kept and approves nothing, a paste waits for Enter, and Esc interrupts", async () => {
  const t = await chatTerminal();
  await t.chat();
  t.paste("one\ntwo\n", "-p");
  await t.shows(/> one\n {2}two\n/);
  t.paste("three\n\tfour\n");
  await t.shows(/ {2}three\n {6}four\n/);
  expect(t.model.requests).toHaveLength(0);
  t.model.queue({ text: "Thinking long", hang: true });
  t.press("Enter");
  await t.shows(/Thinking long.*Esc interrupts/s);
  expect(lastPrompt(t.model)).toContain("one\\ntwo\\nthree\\n\\tfour");
  t.type("later");
  await t.shows("Next: later");
  t.press("Escape");
  await t.idle(/Cancelled\..*─\n> later\n/s);

  t.model.queue(write("a.txt"), "Not written.", "Second answer.");
  t.press("Enter");
  await t.shows("[y] Allow");
  for (const key of "also") t.press(key);
  t.press("-l", " sa");
  t.press("y");
  await t.shows("pause typing");
  t.press("Enter");
  await t.shows(/\[r\] Reject, and say why\n {2}Next: also say/);
  t.press("r");
  await t.shows("Why, or what to do instead:");
  t.type("use b.txt");
  await t.idle(/Not written\.\n\n> also say\n\nSecond answer\./);
  expect(results(t.model).at(-1)).toContain("use b.txt");
  expect(existsSync(join(t.rig.project, "a.txt"))).toBe(false);

  t.model.queue({ hang: true });
  t.type("again");
  await t.shows("Esc interrupts");
  t.press("C-c");
  await t.idle(/> again\n\nCancelled\./);
  t.press("Up", "C-a", "X", "C-e", "M-Enter", "界", "Left", "Y");
  await t.shows(/─\n> Xagain\n {2}Y界\n─/);
});

test("@ completes and attaches a file, under the exclusions", async () => {
  const t = await chatTerminal();
  await t.rig.install(t.rig.policy('[content]\nexclude = ["vault/"]'));
  const files = {
    "src/my notes.md": "ATTACHED",
    "src/other.ts": "",
    "vault/key.txt": "MARKER",
    "a.png": "\0",
    "../out.txt": "MARKER",
    "big.log": "x".repeat(1024 * 1024 + 1),
  };
  for (const [path, text] of Object.entries(files)) t.rig.write(path, text);
  await t.chat();
  t.press("-l", "See @src");
  await t.shows(/› @src\/other\.ts\n {2}@"src\/my notes\.md"/);
  t.press("Down", "Tab");
  t.type("and @vault/key.txt, not @types/node.");
  await t.idle(/\+ src\/my notes\.md.*left out.*ok/s);
  expect(lastPrompt(t.model)).toContain("ATTACHED");
  t.type("@a.png too");
  await t.idle(/a\.png is not a text file/);
  t.type("@../out.txt too");
  await t.idle(/out\.txt is outside this folder/);
  symlinkSync("../out.txt", join(t.rig.project, "link.txt"));
  t.type("@link.txt too");
  await t.idle(/link\.txt is outside this folder/);
  t.type("@big.log too");
  await t.idle(/past the limit of 1 MiB/);
  expect(t.model.requests).toHaveLength(1);
  expect(t.rig.leaks()).not.toContain("MARKER");
});

test("commands are offered, an unknown one is held back, and the model and the mode can be changed", async () => {
  const t = await chatTerminal();
  await t.rig.install(t.rig.policy(PRICED));
  await t.chat("--model large");
  await t.idle(/Ask · mock\/large/);
  t.press("-l", "/");
  await t.shows(/› \/help +List the commands/);
  t.type("help");
  await t.idle(/\/cost.*Shift-Tab/s);
  t.type("/modle");
  await t.idle(/no command \/modle, so nothing was sent\. Did you mean \/mode/);
  t.type("/init");
  await t.idle(/no command \/init, so nothing was sent\. \/help lists/);
  t.type("/cl");
  await t.idle(/no command \/cl,/);
  t.type("/exit now");
  await t.idle(/\/exit takes nothing after it/);
  t.press("-l", "/model ");
  await t.shows(/› mock\/tiny\n {2}mock\/large +in use/);
  t.press("Tab", "Enter");
  await t.idle(/Ask · mock\/tiny/);
  expect(t.model.requests).toHaveLength(0);

  t.press("BTab");
  await t.idle(/Accept edits · mock/);
  t.model.queue(write("a.txt"), "Written.", write("b.txt"), "Refused.");
  t.type("/etc/hosts is no command");
  await t.idle(/Written\./);
  t.type("/mode read only");
  await t.idle(/Read only · mock/);
  t.type("Another");
  await t.idle(/Refused\./);
  expect(["a.txt", "b.txt"].map((name) => existsSync(join(t.rig.project, name)))).toEqual([true, false]);
  expect(t.model.requests[0].body.model).toBe("tiny");
  t.type("/cost");
  await t.idle(/Cost: /);
});

test("the session's cost and directive outlast /clear and a change of provider, and only approved models are taken", async () => {
  const t = await chatTerminal({
    config: (url) =>
      `default_provider = "mock"\n${providerConfig(url)}${providerConfig(url).replace("mock", "second")}`,
  });
  await t.rig.install(t.rig.policy(PRICED));
  t.rig.write("directive.toml", '[[commitments]]\nid = "notes"\ntitle = "Write the notes"\n');
  t.model.answer({ text: "Paid.", usage: { input: 900, output: 100 } });
  // A turn that ends on a question leaves its directive open.
  t.model.queue({ ...calling(call("ask_user", { question: "Which notes?" })), usage: { input: 900, output: 100 } });
  const spent = () => `$${t.model.requests.length}.00`;
  await t.chat("--directive directive.toml kumquat");
  await t.idle(/Which notes\?.*context 3% of 33k/s);
  expect(t.screen()).toContain(spent());
  t.type("/model second/huge");
  await t.idle(/does not approve second\/huge.*Ask · mock\/tiny/s);
  t.type("/model second/large");
  t.type("/clear");
  await t.idle(/is cleared.*Ask · second\/large · context 0%/s);
  expect(t.screen().split("\n").at(-1)).toContain(spent());
  t.type("Again");
  await t.idle(/> Again.*Paid\./s);
  expect(t.screen().split("\n").at(-1)).toContain(spent());
  const { raw, body } = t.model.requests.at(-1);
  expect([body.model, raw.includes("Write the notes"), raw.includes("kumquat")]).toEqual(["large", true, false]);
});

test("instructions are read, accepting edits beats no rule, and /undo says what it leaves", async () => {
  const t = await chatTerminal();
  await t.rig.install(t.rig.policy(rule("tools", "edit_file", "ask") + rule("commands", "touch", "allow")));
  const files = { "CLAUDE.md": "rule-claude", "AGENTS.md": "rule-agents", "web/CLAUDE.md": "rule-web" };
  for (const [path, text] of Object.entries(files)) t.rig.write(path, text);
  t.model.queue(
    write("web/a.txt"),
    write("b.txt"),
    calling(call("edit_file", { path: "b.txt", old: "x", new: "y" }), call("bash", { command: "touch made" })),
    "Over.",
  );
  await t.chat("'/mode accept edits'");
  await t.idle(/Accept edits · mock/);
  t.type("Go");
  await t.shows(/Change b\.txt \+1 -1\?\n {2}\[y\]/);
  t.press("y");
  await t.idle(/Over\./);
  expect(t.model.requests.at(-1).raw.match(/rule-[a-z]+/g)).toEqual(["rule-agents", "rule-claude", "rule-web"]);
  t.rig.write("b.txt", "mine\n");
  t.type("/undo");
  await t.idle(/web\/a\.txt is removed.*b\.txt: It has changed since.*cannot be undone:\n\n• touch made/s);
  expect(readFileSync(join(t.rig.project, "b.txt"), "utf8")).toBe("mine\n");
});

test("no typing answers a question that was not read, and only 20 messages wait", async () => {
  const t = await chatTerminal();
  t.model.queue(write("a.txt"), calling(call("ask_user", { question: "Which port?" })));
  await t.chat("Go");
  await t.shows("[y] Allow");
  t.paste("y", "-p");
  await t.shows(/\[y\] Allow.*\n> y\n/s);
  for (let count = 1; count <= 21; count++) {
    if (count > 1) t.press("-l", `m${count}`);
    await t.shows(count > 1 ? `\n> m${count}\n` : "> y");
    t.press("Enter");
    await t.shows(count > 20 ? "20 messages are waiting" : /─\n>\n─/);
  }
  await t.shows("[y] Allow");
  t.press("n");
  await t.idle(/Which port\?.*\n> y\n {2}m2\n.*m21/s);
  expect(t.model.requests).toHaveLength(2);
  expect(existsSync(join(t.rig.project, "a.txt"))).toBe(false);
});

test("an upgrade under the running daemon, or of Node, gives the cause and the fix", async () => {
  const t = await chatTerminal({ config: (url) => providerConfig(url) + mcpConfig("ops", [{ name: "ping" }]) });
  await t.rig.cli("stop");
  const installed = join(t.rig.user, "installed");
  cpSync("dist", join(installed, "dist"), { recursive: true });
  for (const name of ["node_modules", "migrations", "package.json"]) symlinkSync(resolve(name), join(installed, name));
  const executable = join(installed, "dist/garrison.js");
  const failure = 'Object.assign(new Error("compiled using NODE_MODULE_VERSION 108"), { code: "ERR_DLOPEN_FAILED" })';
  t.rig.write("other-node.cjs", `process.dlopen = () => { throw ${failure}; };`);
  t.type(`NODE_OPTIONS='--require ${t.rig.project}/other-node.cjs' "${process.execPath}" "${executable}" chat`);
  await expect.poll(() => t.history("-J"), { timeout: 30_000 }).toMatch(/another version of Node.*npm rebuild/);

  t.type(`clear; "${process.execPath}" "${executable}" chat`);
  await t.idle(/Ask · mock/);
  appendFileSync(executable, "\n");
  for (const name of readdirSync(join(installed, "dist")))
    if (/-\w{8}\.js$/.test(name)) rmSync(join(installed, "dist", name));
  t.type("Hello");
  await t.idle(/upgraded\sor\smoved.*run\s`garrison\srestart`.*ok/s);
});

test("a running command shows its output and time, and a long diff keeps its file's name beside the question", async () => {
  const t = await chatTerminal();
  const command = "echo first; until [ -e go ]; do sleep 0.1; done; echo last";
  t.model.queue(calling(call("bash", { command })), write("src/long.txt", "line\n".repeat(200)), "Over.");
  await t.chat("Go");
  await t.shows(/Run echo first.*\?\n {2}\[y\]/);
  t.press("a");
  await t.shows(/ {2}first\n {2}Running for [1-9]/);
  t.rig.write("go", "");
  await t.shows(/Change src\/long\.txt \(new\) \+200 -0\?\n {2}\[y\]/);
  expect(t.history()).toMatch(/ {2}first\n {2}last\n.*Took \d+s/s);
  t.send("resize-window", "-x", "40", "-y", "20");
  await t.shows(/\n─{39}\n>\n─{39}\n/);
  t.press("n");
  await t.idle(/Over\./);
  expect(t.history()).not.toMatch(/\[y\]|Running for|Working/);
});

test("a question says that a file is deleted or a command keeps running, and no id is shown", async () => {
  const t = await chatTerminal();
  t.rig.write("old.txt", "x\n");
  t.model.queue(
    calling(
      call("apply_patch", { patch: "--- a/old.txt\n+++ /dev/null\n" }),
      call("bash", { command: "node -e 'net.createServer().listen(4000)'", background: true }),
      call("command_output", { id: 1 }),
      call("stop_command", { id: 1 }),
      call("ask_user", { question: "Which port?" }),
    ),
  );
  await t.chat("Go");
  await t.shows(/● Delete old\.txt.*Change old\.txt \(deleted\) \+0 -1\?\n {2}\[y\]/s);
  t.press("y");
  await t.shows(/Keep running node .*\?\n {2}\[y\]/);
  t.press("y");
  await t.idle(/Read the output of node .*Stop node .*Which port\?/s);
  expect(t.history()).not.toMatch(/\bid\b|_command|ask_user/);
  await t.chat(`--session ${await t.leave()}`);
  await t.idle(/Delete old\.txt.*Stop node .*Which port\?/s);
});

test("the chat outlives a restart, a crash, another client and Ctrl-Z, and loses no prompt", async () => {
  const t = await chatTerminal();
  await t.chat();
  t.model.queue({ text: "Half", hang: true });
  t.type("FIRST");
  await t.shows("Half");
  await t.daemon.crash();
  await t.idle(/The daemon stopped/);
  t.type("SECOND");
  await t.shows("[a] Abandon it");
  t.model.queue({ text: "Begun", hang: true }, "Ended.");
  t.press("a");
  await t.shows("Begun");
  await t.rig.cli("restart");
  await t.idle(/Begun\n\nGarrison was restarted, and the turn goes on\.\n\nEnded\./);

  await t.rig.cli("chat", "--continue", "-m", "THIRD");
  t.type("FOURTH");
  await t.idle(/Another client had taken this session.*ok/s);
  expect(t.model.requests.at(-1).raw).toMatch(/FIRST.*SECOND.*THIRD.*FOURTH/);
  expect(t.history().match(/FIRST/g)).toHaveLength(1);

  t.press("-l", "draft");
  t.press("C-z");
  await t.shows(/Stopped.*\$$/s);
  t.type("fg");
  await t.idle(/> draft\n/);
});

test("a dumb terminal gets no escape sequence", async () => {
  const t = await chatTerminal();
  await t.chat("", "TERM=dumb");
  const raw = join(t.rig.user, "raw");
  t.send("pipe-pane", `cat > ${raw}`);
  t.model.queue("**Plain** words.");
  t.type("Hello");
  await expect.poll(() => existsSync(raw) && readFileSync(raw, "utf8"), { timeout: 30_000 }).toContain("Plain words.");
  expect(readFileSync(raw, "utf8")).not.toContain("\x1b");
});

test("a question names the exception that it rests on", async () => {
  const t = await chatTerminal();
  const install = (await t.rig.status()).install.id;
  const exception = `[[exceptions]]\nid = "release-week"\nrule = "deny git push"\ninstall = "${install}"\nexpires = 2999-01-01T00:00:00Z\nreason = "Down"`;
  await t.rig.install(t.rig.policy(rule("commands", "git push", "deny") + exception));
  t.model.queue(calling(call("bash", { command: "git push" })));
  await t.chat("Push");
  await t.shows(/Note: only the exception "release-week" permits this\n\nRun git push\?/);
});
