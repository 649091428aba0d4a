import { expect, test } from "vitest";
import { MessageQueue } from "../../../clients/vscode/message-queue.ts";
import { call, calling } from "../../support/agent.ts";
import { setUp } from "./chat.ts";

const QUESTION = calling(call("ask_user", { question: "Which?", choices: ["This", "That"] }));

/** The turn of "First" is running, and `end` lets the model give `reply` to it. */
async function duringTurn(reply = {}) {
  const { rig, open } = await setUp();
  const { chat } = open();
  const queue = new MessageQueue(chat, () => {});
  let release: () => void;
  rig.model.queue(() => new Promise((resolve) => (release = () => resolve({ text: "Done.", ...reply }))));
  const sending = queue.send("First");
  await rig.model.waitForRequests(1);
  const end = () => {
    release();
    return sending;
  };
  const attach = (name, text = "Attached") => queue.attach({ name, uri: rig.uri(name), text: () => text });
  const said = () => chat.items.filter(({ type }) => type === "user");
  return { rig, chat, queue, end, attach, said };
}

test("messages that are sent during a turn go next, in order, each with its own attachments, and a command with none", async () => {
  const { queue, end, attach, said } = await duringTurn();
  attach("a.txt");
  await queue.send("Second");
  attach("c.txt");
  await queue.send("/cost");
  await queue.send("Third");
  attach("b.txt");
  expect(queue.waiting).toEqual(["Second", "/cost", "Third"]);
  await end();
  expect(said().map(({ text, attachments = [] }) => [text, ...attachments])).toEqual([
    ["First"],
    ["Second", "a.txt"],
    ["/cost"],
    ["Third", "c.txt"],
  ]);
  expect([queue.waiting, queue.takeUnsent(), queue.attachments]).toMatchObject([[], undefined, [{ name: "b.txt" }]]);
});

test.each([
  ["fails", { status: 400 }],
  ["asks a question", QUESTION],
  ["is cut off", { stop: "max_tokens" }],
  ["is cancelled", {}, (chat) => chat.cancel()],
  ["is left for a new session", {}, (chat) => chat.switchTo()],
])("waiting messages go back to the box if the turn %s", async (_how, reply, act) => {
  const { rig, chat, queue, end, attach } = await duringTurn(reply);
  attach("a.txt");
  await queue.send("Second");
  await queue.send("Third");
  await act?.(chat);
  await end();
  expect([queue.takeUnsent(), queue.takeUnsent()]).toEqual([{ text: "Second\nThird" }, undefined]);
  expect([queue.waiting, queue.attachments]).toMatchObject([[], [{ name: "a.txt" }]]);
  expect(rig.model.requests).toHaveLength(1);
});

test.each([
  ["Second", "Answered."],
  ["That", { status: 400 }],
])("a message also waits for the turn that a question's button began, so the last is %s", async (last, reply) => {
  const { rig, chat, queue, end, said } = await duringTurn(QUESTION);
  await end();
  rig.model.queue(reply);
  chat.choose(chat.items.length - 1, "That");
  await queue.send("Second");
  expect(said().at(-1).text).toBe(last);
});

test("no more than 20 messages wait, and they can be taken back", async () => {
  const { rig, queue, end } = await duringTurn();
  for (let count = 1; count <= 21; count++) await queue.send(`${count}`);
  expect(queue.takeUnsent()).toEqual({ text: "21", reason: expect.stringContaining("limit") });
  queue.takeBack();
  expect(queue.takeUnsent().text.split("\n")).toHaveLength(20);
  await end();
  expect(rig.model.requests).toHaveLength(1);
});

test("a message whose attachments pass 1 MiB comes back with them, and so do those behind it", async () => {
  const { rig, queue, end, attach } = await duringTurn();
  for (const name of ["a.txt", "b.txt"]) attach(name, "é".repeat(300_000));
  await queue.send("Second");
  await queue.send("Third");
  await end();
  expect(queue.takeUnsent()).toEqual({ text: "Second\nThird", reason: expect.stringMatching(/b\.txt.*1 MiB/) });
  expect([queue.attachments.length, rig.model.requests.length]).toEqual([2, 1]);
});
