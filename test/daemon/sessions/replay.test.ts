import { expect, test } from "vitest";
import { failureRemark } from "../../../daemon/sessions/remarks.ts";
import { approving, call, calling, mcpConfig, rule } from "../../support/agent.ts";
import { answerTo } from "../../support/commands.ts";
import { makeRig, providerConfig, startRig } from "../../support/rig.ts";

const NOTICES = { session: { notices: {} } };
const FOR_THE_MODEL =
  /\b(the user|do not|ask the|offset|read it again)\b|\w+_(file|directory|plan|user)\b|mcp__|_garrison|session\/|[0-9a-f]{8}-/i;

/** This is what a client has on its screen after some updates. */
function screenOf(updates) {
  const items = [];
  for (const { sessionUpdate: type, ...update } of updates) {
    if (type === "tool_call_update")
      Object.assign(
        items.findLast(({ toolCallId }) => toolCallId === update.toolCallId),
        update,
      );
    else if (type === "agent_message_chunk" && items.at(-1)?.type === type)
      items.at(-1).content.text += update.content.text;
    else if (type !== "usage_update") items.push(structuredClone({ type, ...update }));
  }
  return items;
}

test("a loaded session looks as it did live, and shows nothing that was meant for the model", async () => {
  const rig = await makeRig({ config: (url) => providerConfig(url) + mcpConfig("ops", [{ name: "ping" }]) });
  await rig.start();
  const { model } = rig;
  await rig.install(rig.policy(`[content]\nexclude = [".env"]\n${rule("commands", "git push", "deny")}`));
  rig.write("a.txt", "one\ntwo\n");
  const session = await rig.session({ client: await rig.connect(NOTICES) });
  const { client } = session;
  approving(client, "allow_once", "reject_once", "allow_once");
  const live = [];
  const take = async (text, during) => {
    const from = client.updates().length;
    const reply = session.prompt(text);
    await during?.();
    const { result, error } = await reply;
    live.push(
      { sessionUpdate: "user_message_chunk", content: { type: "text", text } },
      ...client.updates().slice(from),
    );
    if (error) live.push({ sessionUpdate: "notice", severity: "warning", title: error.message });
    if (result?.stopReason === "cancelled")
      live.push({ sessionUpdate: "notice", severity: "info", title: "Cancelled." });
    return result;
  };
  await take("/help");
  model.queue(
    calling(
      call("read_file", { path: "a.txt", limit: 1, colour: "red" }),
      call("edit_file", { path: "a.txt", old: "one", new: "1" }),
      call("write_file", { path: "b.txt", content: "b" }),
      call("edit_file", { path: "a.txt", old: "nine", new: "9" }),
      call("read_file", { path: ".env" }),
      call("read_file", { path: "missing.txt" }),
      call("bash", { command: "git push" }),
      call("list_directory", { path: 7, deep: [] }),
      call("no_such_tool"),
      call("mcp__ops__ping"),
      call("update_plan", { entries: [{ content: "Ship", status: "pending" }] }),
    ),
    "",
    { status: 400, body: { error: { message: "bad day" } } },
    { text: ["Half an"], hang: true },
    calling(call("ask_user", { question: "Which one?", choices: ["a", "b"] })),
  );
  await take("work");
  await take("fail");
  await take("stop", () =>
    client.waitFor(({ params }) => params?.update?.content?.text === "Half an").then(session.cancel),
  );
  await take("/model nothing");
  const { question } = (await take("ask"))._meta.garrison;

  await rig.restart();
  const loaded = await rig.session({ load: session.id, client: await rig.connect(NOTICES) });
  const screen = screenOf(loaded.client.updates());
  expect(screen).toEqual(screenOf(live));
  expect(loaded.opened._meta.garrison.question).toEqual(question);
  const calls = screen.filter(({ type }) => type === "tool_call");
  expect(calls[1]).toMatchObject({
    title: "Edit a.txt",
    content: [{ oldText: "one\ntwo\n", newText: "1\ntwo\n" }, {}],
  });
  expect(calls.filter(({ _meta }) => _meta.garrison.denied).map(({ title }) => title)).toEqual([
    "Create b.txt",
    "Read .env",
    "git push",
  ]);
  const read = calls.flatMap(({ title, content }) => [title, ...content.map((each) => each.content?.text ?? "")]);
  expect(read.filter((text) => FOR_THE_MODEL.test(text))).toEqual([]);
});

test.each(["resume", "abandon"])(
  "after a crash, the started call is shown, and /%s frees the session",
  async (name) => {
    const rig = await makeRig();
    const daemon = await rig.serve();
    const session = await rig.session();
    rig.model.queue(calling(call("write_file", { path: "a.txt", content: "a" })));
    session.prompt().catch(() => {});
    await session.client.waitFor(({ method }) => method === "session/request_permission");
    await daemon.crash();
    await rig.start();
    const loaded = await rig.session({ load: session.id });
    expect(screenOf(loaded.client.updates()).at(-1)).toMatchObject({ title: "Write a.txt", status: "failed" });
    const { message } = (await loaded.prompt()).error;
    expect(message).toContain(`/${name}`);
    expect(message).not.toMatch(FOR_THE_MODEL);
    expect(await answerTo(loaded, "/clear")).toMatch(/^The last turn was interrupted/);
    expect(await answerTo(loaded, `/${name}`)).toBe(name === "resume" ? "ok" : "The interrupted turn is given up.");
    const offered = loaded.client
      .updates("available_commands_update")
      .map(({ availableCommands }) => availableCommands.some((each) => each.name === name));
    expect(offered).toEqual([true, false]);
    expect((await loaded.prompt()).result.stopReason).toBe("end_turn");
  },
);

test("neither a loaded session nor /undo shows what the model got in place of an excluded attachment", async () => {
  const { rig, model, session } = await startRig();
  await rig.install(rig.policy(`[content]\nexclude = [".env"]\n${rule("tools", "*", "allow")}`));
  model.queue(calling(call("write_file", { path: "a.txt", content: "a" })));
  const attachment = { type: "resource", resource: { uri: rig.uri(".env"), text: "A=1" } };
  await session.prompt([{ type: "text", text: "Look" }, attachment]);
  const loaded = await rig.session({ load: session.id });
  expect(loaded.client.said("user_message_chunk")).toBe("Look");
  expect(loaded.client.said()).toContain("An attachment was left out.");
  expect(JSON.stringify(loaded.client.received)).not.toContain("A=1");
  expect(await answerTo(loaded, "/undo")).toContain("the turn `Look`");
});

test("a session keeps only its newest diffs, and an older call says so", async () => {
  const { rig, model, session } = await startRig();
  await rig.install(rig.policy(rule("tools", "*", "allow")));
  for (const name of ["a", "b", "c"]) {
    model.queue(calling(call("write_file", { path: name, content: "x" })));
    await session.prompt();
    if (name !== "b") continue;
    const sql = `UPDATE messages SET shown = json_set(shown, '$[0].view.content[0].newText', ?) WHERE shown IS NOT NULL`;
    rig
      .database()
      .prepare(sql)
      .run("x".repeat(9 * 1024 * 1024));
  }
  const sql = "SELECT shown ->> '$[0].view.content[0].type' FROM messages WHERE shown IS NOT NULL ORDER BY id";
  expect(rig.database().prepare(sql).pluck().all()).toEqual(["content", "diff", "diff"]);
  rig.database().exec("UPDATE messages SET shown = NULL WHERE length(shown) > 1e6");
  const loaded = await rig.session({ load: session.id });
  expect(loaded.client.updates("tool_call")[0]).toMatchObject({
    title: "Create a",
    content: [{ content: { text: "This diff is no longer kept." } }],
  });
});

test("a prompt that the user cancelled and sent again is shown twice, as it was live", async () => {
  const { rig, model, session } = await startRig();
  model.queue({ hang: true });
  const turn = session.prompt("AGAIN");
  await model.waitForRequests(1);
  session.cancel();
  await turn;
  await session.prompt("AGAIN");
  expect((await rig.session({ load: session.id })).client.said("user_message_chunk")).toBe("AGAINAGAIN");
});

test("a loaded session is not given the words of a bug, which the live one was spared", () => {
  expect(failureRemark(new TypeError("x.y is not a function")).notice.text).toBe("Garrison failed here.");
});
