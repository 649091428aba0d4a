import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { call, calling } from "../../support/agent.ts";
import { setUp } from "./chat.ts";

test("an edit is shown as a diff, and runs once it is approved, in a folder opened through a link", async () => {
  const { rig, open } = await setUp();
  rig.write("a.txt", "one\r\ntwo\r\n");
  rig.model.queue(calling(call("edit_file", { path: "a.txt", old: "two", new: "three" })), "Done.");
  const link = join(rig.user, "link");
  symlinkSync(rig.project, link);
  const { chat, shown } = open(link);
  const turn = chat.send("Edit it");
  chat.choose(await shown((item) => item.choices?.length), "allow_once");
  await turn;
  expect(chat.items).toMatchObject([
    { type: "user", text: "Edit it" },
    { type: "call", status: "completed", diffs: [{ path: "a.txt", lines: ["@line 1", " one", "-two", "+three"] }] },
    { type: "answer", text: "Done." },
  ]);
});

test("a restored session shows its history, and then the notices that come between turns", async () => {
  const { rig, open } = await setUp();
  const first = open().chat;
  await first.send("Hello");
  await first.close();
  await rig.install(
    rig.policy(
      '[[routes]]\nid = "sql"\nsubject = "postgres"\ncapability = "run SQL"\ncommand = "psql"\nto = "mcp__db__query"',
    ),
  );
  const { chat, shown } = open();
  await chat.open();
  await shown(({ type }) => type === "info");
  expect(chat.items).toEqual([
    { type: "user", text: "Hello" },
    { type: "answer", text: "ok" },
    { type: "info", text: expect.stringContaining("postgres: run SQL -> query (db)") },
  ]);
});

test.each([
  ["close", "disconnect"],
  ["cancel", "user"],
])("%s while an approval is open is sealed as %s", async (leave, decidedBy) => {
  const { rig, open } = await setUp();
  rig.model.queue(calling(call("write_file", { path: "a.txt", content: "x" })));
  const { chat, shown } = open();
  const turn = chat.send("Write it");
  await shown((item) => item.choices?.length);
  await chat[leave]();
  await turn;
  expect(rig.trail("tool")).toMatchObject([{ decision: "deny", decidedBy }]);
});

test("a loaded session looks as it did live, with its open question", async () => {
  const { rig, open } = await setUp();
  rig.write("a.txt", "one\n");
  rig.model.queue(
    {
      thought: "Hm.",
      ...calling(call("read_file", { path: "a.txt" }), call("edit_file", { path: "a.txt", old: "one", new: "two" })),
    },
    calling(call("write_file", { path: "b.txt", content: "x" })),
    calling(call("read_file", { path: "missing.txt" })),
    "Done.",
    { status: 400 },
    { text: "Cut", stop: "max_tokens" },
    { text: "No", stop: "refusal" },
    { text: "Half", hang: true },
    calling(call("ask_user", { question: "Which?", choices: ["This", "That"] })),
  );
  const { chat, shown } = open();
  const turn = chat.send("Edit", [{ type: "resource", resource: { uri: `${rig.uri("a.txt")}#L1-2`, text: "one" } }]);
  chat.choose(await shown((item) => item.choices?.length), "allow_once");
  chat.choose(await shown((item) => item.choices?.length), "reject_once", "Keep to one file");
  await turn;
  expect(rig.model.requests[2].raw).toContain("Keep to one file");
  for (const text of ["Fail", "Say more", "Decline"]) await chat.send(text);
  const cancelled = chat.send("Hang");
  await shown(({ text }) => text === "Half");
  chat.cancel();
  await cancelled;
  await chat.send("Ask");
  await chat.send("/cost");
  const live = chat.items;
  expect(live[0]).toEqual({ type: "user", text: "Edit", attachments: ["a.txt:1-2"] });
  expect(live.flatMap((item) => item.status ?? []).slice(0, 4)).toEqual(["completed", "completed", "denied", "failed"]);
  expect(live.filter(({ type }) => type === "info").map(({ text }) => text)).toEqual([
    expect.stringContaining("max_output_tokens"),
    "The model declined.",
    "Cancelled.",
  ]);
  expect(live.at(-1)).toMatchObject({ type: "choices", choices: [{ label: "This" }, { label: "That" }] });
  await chat.close();

  const loaded = open().chat;
  await loaded.open();
  expect(loaded.items).toEqual(live);
  expect(loaded.session.state.context).toEqual(chat.session.state.context);
  await loaded.send("/clear");
  expect(loaded.items.at(-1).type).toBe("answer");
});

test("an excluded attachment is named to the user, and the model's note of it is never shown", async () => {
  const { rig, open } = await setUp();
  await rig.install(rig.policy('[content]\nexclude = ["*.key"]'));
  const { chat } = open();
  const file = (name, text) => ({ type: "resource", resource: { uri: `${rig.uri(name)}#L1`, text } });
  await chat.send("Look", [file("a.key", "MARKER"), file("b.txt", "Fine"), file("c.key", "MARKER")]);
  const live = chat.items;
  expect(live).toMatchObject([
    { text: "Look", attachments: ["a.key:1", "b.txt:1", "c.key:1"] },
    { text: expect.stringContaining("a.key") },
    { text: expect.stringContaining("c.key") },
    { text: "ok" },
  ]);
  await chat.session.reload();
  expect(chat.items).toEqual(live);
  await chat.send("Again");
  expect(rig.leaks()).not.toContain("MARKER");
  expect(rig.model.requests.at(-1).raw).not.toContain("a.key");
});

test("an unknown command is held back, even as the first message, and a path is sent", async () => {
  const { rig, open } = await setUp();
  const { chat } = open();
  expect(await chat.send("/modell")).toContain("Did you mean /model?");
  expect([chat.items, rig.model.requests]).toEqual([[], []]);
  expect(await chat.send("/etc/hosts is odd")).toBeUndefined();
  expect(rig.model.requests).toHaveLength(1);
});

test("the mode and the model are chosen, and a model that is not approved is refused in words", async () => {
  const { open } = await setUp();
  const { chat } = open();
  await chat.select("mode", "read_only");
  await chat.select("model", "other/tiny");
  await chat.select("model", "nowhere/tiny");
  expect(chat.session.state).toMatchObject({ modeId: "read_only", model: { currentValue: "other/tiny" } });
  expect(chat.items).toMatchObject([{ type: "warning", text: expect.stringContaining("Choose one of") }]);
});

test("the chat takes its session back from another client, once that one's turn has ended", async () => {
  const { rig, open } = await setUp();
  const { chat } = open();
  await chat.send("First");
  const other = await rig.session({ load: chat.session.stored.sessionId });
  rig.model.queue({ hang: true });
  const running = other.prompt("From the terminal");
  await rig.model.waitForRequests(2);
  expect(await chat.send("Second")).toContain("Another client is taking a turn");
  expect(chat.items.map(({ text }) => text)).toEqual(["First", "ok"]);
  other.cancel();
  await running;
  expect(await chat.send("Second")).toBeUndefined();
  expect(chat.items.map(({ text }) => text)).toEqual([
    "First",
    "ok",
    "From the terminal",
    "Cancelled.",
    "Second",
    "ok",
  ]);

  await rig.call("session/delete", { sessionId: other.id });
  await chat.send("Third");
  expect(chat.items.map(({ text }) => text)).toEqual([expect.stringContaining("deleted"), "Third", "ok"]);
});

test("what another client has said since a restart is shown with the next message", async () => {
  const { rig, open } = await setUp({ serve: true });
  const { chat } = open();
  await chat.send("First");
  await rig.cli("restart");
  await rig.cli("chat", "--continue", "-m", "From the terminal");
  await chat.send("Second");
  expect(chat.items.map(({ text }) => text)).toEqual(["First", "ok", "From the terminal", "ok", "Second", "ok"]);
});

test("earlier sessions are listed without the empty ones, and one can be taken up", async () => {
  const { rig, open } = await setUp();
  const { chat } = open();
  await chat.send("First");
  await chat.switchTo();
  expect(chat.items).toEqual([]);
  const listed = await chat.session.list([rig.project]);
  expect(listed.map(({ title }) => title)).toEqual(["First"]);
  await chat.switchTo(listed[0]);
  expect(chat.items.map(({ text }) => text)).toEqual(["First", "ok"]);
});

test("a restart loses no prompt, and after a crash a message waits for the interrupted turn", async () => {
  const { rig, open } = await setUp({ serve: true });
  const { chat, shown } = open();
  rig.model.queue({ hang: true }, "After the restart.", { text: "Half", hang: true });
  const turn = chat.send("First");
  await rig.model.waitForRequests(1);
  await rig.cli("restart");
  await turn;
  expect(chat.items.map(({ text }) => text)).toEqual([
    "First",
    expect.stringContaining("restarted"),
    "After the restart.",
  ]);

  const crashed = chat.send("Second");
  await shown(({ text }) => text === "Half");
  process.kill((await rig.status()).pid, "SIGKILL");
  await crashed;
  await rig.serve();
  expect(await chat.send("Third")).toContain("Resume or abandon");
  chat.choose(chat.items.length - 1, "abandon");
  await expect.poll(() => chat.busy).toBe(false);
  expect(await chat.send("Third")).toBeUndefined();
  expect(chat.items.at(-1).text).toBe("ok");
});
