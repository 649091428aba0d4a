import { readFileSync } from "node:fs";
import { expect } from "vitest";
import { call, calling } from "../../../support/agent.ts";

const listed = (page, title) => page.locator(".quick-input-list .monaco-list-row", { hasText: title });

export async function earlierSessions({ rig, model, page, chat, button, open, command, chatCommand, say, shoot }) {
  rig.write("old.txt", "one\n");
  rig.write("server.key", "MARKER\n");
  await open("server.key");
  await button("Attach server.key").click();
  model.queue(
    calling(call("read_file", { path: "old.txt" }), call("read_file", { path: "server.key" })),
    calling(call("edit_file", { path: "old.txt", old: "one", new: "two" }), call("bash", { command: "cat old.txt" })),
    { text: "Cut", stop: "max_tokens" },
    { text: "No", stop: "refusal" },
    { status: 400 },
    { text: "Half", hang: true },
    calling(call("ask_user", { question: "Which?", choices: ["This", "That"] })),
  );
  await say("A $(bug) day's work");
  await chat.locator(".waiting button").first().click();
  await chat.getByText("max_output_tokens").waitFor();
  await say("Decline", "The model declined.");
  await say("Fail", "400");
  await say("Hang", "Half");
  await button("Cancel").click();
  await say("Ask");
  await button("That").waitFor();
  const items = chat.locator("#items");
  expect(await items.locator(".chip, .status").allTextContents()).toEqual([
    "server.key",
    ...["Done", "Denied", "Done", "Done", "Done"],
  ]);
  expect(await items.textContent()).not.toMatch(/_garrison|session\/|ask_user|[0-9a-f]{8}-[0-9a-f]{4}-/);
  const live = await items.innerHTML();

  await chatCommand("New Session");
  await chat.getByText("Ask about this folder").waitFor();
  model.queue("A fresh start.");
  await say("Hello", "A fresh start.");
  expect(model.requests.at(-1).raw).not.toContain("day's work");
  await command("Garrison: Earlier Sessions");
  await listed(page, "A $(bug) day's work").waitFor();
  await shoot("sessions");
  await listed(page, "day's work").click();
  await button("That").waitFor();
  expect(await items.innerHTML()).toBe(live);
  await shoot("loaded");
}

export async function otherClients({ rig, model, chat, say, sent, shoot }) {
  const mode = chat.getByLabel("Mode", { exact: true });
  await mode.selectOption("Read only");
  model.queue(
    "Said in the editor.",
    "Said in the terminal.",
    "Back in the editor.",
    { hang: true },
    "After the restart.",
  );
  await say("Hello here", "Said in the editor.");
  expect((await rig.cli("chat", "--continue", "-m", "Hello there")).code).toBe(0);
  await say("Still here?", "Back in the editor.");
  expect(await chat.getByText("Said in the terminal.").count()).toBe(1);

  const asked = model.nextRequest();
  await say("Across a restart");
  await asked;
  await rig.cli("restart");
  await chat.getByText("After the restart.").waitFor();
  expect(sent()).toContain("Across a restart");
  expect(await mode.inputValue()).toBe("read_only");
  await shoot("restart");
}

export async function severalFolders(editor) {
  const { rig, model, url, page, chat, status, button, open, command, chatCommand, say, sent, shoot } = editor;
  expect(await chat.locator("#folder").isVisible()).toBe(false);
  const port = rig.write("../api/port.txt", "80\n");
  rig.write("../api/vault/token.txt", "MARKER\n");
  const workspace = {
    folders: [{ path: "project" }, { path: "api", name: "Backend" }],
  };
  await page.goto(`${url}?workspace=${rig.write("../all.code-workspace", JSON.stringify(workspace))}`);
  await status.waitFor();
  await chatCommand("Open Chat");
  await chat.getByText("This session works in project.").waitFor();

  // The rule is anchored at a project's top, and holds for the other folder's too.
  await open("../api/vault/token.txt");
  await status.getByText("refused").waitFor();
  await button("Attach token.txt").click();
  await button("Remove token.txt").waitFor();
  await open("../api/port.txt");
  await button("Attach port.txt").click();
  model.queue("Not from here.");
  await say("Change the port", "Not from here.");
  expect(sent()).toContain("80");
  expect(rig.leaks()).not.toContain("MARKER");
  await shoot("folders");

  await button("New session in Backend").click();
  await chat.getByText("This session works in Backend.").waitFor();
  expect(await button("New session in").count()).toBe(0);
  model.queue(calling(call("write_file", { path: "port.txt", content: "81\n" })), "Changed.");
  await say("Use another port");
  await chat.locator(".waiting button").first().click();
  await chat.getByText("Changed.").waitFor();
  expect(readFileSync(port, "utf8")).toBe("81\n");
  await command("Garrison: Earlier Sessions");
  await listed(page, /Use another port.*open now · Backend/).waitFor();
  await listed(page, /Change the port.*project/).waitFor();
}
