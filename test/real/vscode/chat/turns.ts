import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { stopDaemon } from "../../../../clients/sdk/stop.ts";
import { call, calling } from "../../../support/agent.ts";
import { SHOTS } from "../editor.ts";

const RETRY = `import { setTimeout as sleep } from "node:timers/promises";

const BASE_MS = 200;
const MAX_MS = 10_000;

export async function retry<T>(work: () => Promise<T>) {
  for (let attempt = 0; ; attempt++) {
    try {
      return await work();
    } catch (error) {
      if (attempt === 5) throw error;
      await sleep(BASE_MS);
    }
  }
}

/** Doubles with each attempt, up to MAX_MS. */
function backoff(attempt: number): number {
  return 0;
}
`;

export async function approvals(editor) {
  const { rig, model, chat, button, open, command, chatCommand, say, sent, shoot } = editor;
  const path = "src/retry.ts";
  const file = rig.write(path, RETRY);
  rig.write("CLAUDE.md", "Indent with two spaces.\n");
  rig.write("src/AGENTS.md", "Throw only errors.\n");
  const entries = [
    { content: "Read the retry loop", status: "completed" },
    { content: "Wait longer after each failure", status: "in_progress" },
  ];
  await open(path);
  model.queue(
    { thought: "The delay is fixed.", ...calling(call("read_file", { path }), call("update_plan", { entries })) },
    {
      text: ["The loop always waits `BASE_MS`. ", "It should call `backoff` instead."],
      ...calling(call("edit_file", { path, old: "sleep(BASE_MS)", new: "sleep(backoff(attempt))" })),
    },
  );
  await button("Attach retry.ts").click();
  await button("Remove retry.ts").waitFor();
  await say("Make retry back off exponentially");
  await chat.locator(".waiting .added", { hasText: "sleep(backoff(attempt))" }).waitFor();
  expect(model.requests.at(-1).raw).toMatch(/Indent with two spaces.*Throw only errors/);
  expect(await chat.locator("#plan li").count()).toBe(2);
  expect(await chat.getByText("The delay is fixed.").isVisible()).toBe(false);
  expect(readFileSync(file, "utf8")).toBe(RETRY);
  if (SHOTS) await shootForTheManual(editor);
  model.queue("Done, with backoff.");
  await chat.locator(".waiting button").first().press("Enter");
  await chat.getByText("Done, with backoff.").waitFor();
  expect(readFileSync(file, "utf8")).toContain("await sleep(backoff(attempt));");

  const script = `echo ${"long ".repeat(30)}\u202e\ntouch made && git push`;
  model.queue(
    calling(call("bash", { command: script })),
    calling(call("write_file", { path: "a\u202e.txt", content: "b\u200b" })),
    calling(call("ask_user", { question: "Add jitter?", choices: ["Full jitter", "None"] })),
  );
  await say("Ship it");
  expect(await chat.locator(".waiting .input").textContent()).toBe(script.replace("\u202e", "‹U+202E›"));
  await chat.locator(".waiting button").last().click();
  await chat.locator(".waiting .added").waitFor();
  expect(await chat.locator(".waiting :is(.title, .path, .added)").allTextContents()).toEqual([
    "Create a‹U+202E›.txt",
    "a‹U+202E›.txt (new)",
    "+b‹U+200B›",
  ]);
  await button("Reject").click();
  await button("Full jitter").waitFor();
  expect(existsSync(join(rig.project, "made"))).toBe(false);
  await shoot("question");

  model.queue({ text: "Adding jitter", hang: true });
  await button("Full jitter").click();
  await chat.getByText("Adding jitter").waitFor();
  expect(sent()).toContain("Full jitter");
  await command("View: Show Explorer");
  await chatCommand("Open Chat");
  await button("Cancel").click();
  await chat.getByText("Cancelled.").waitFor();
}

async function shootForTheManual({ model, page, ghost, command, shoot }) {
  model.answer("Math.min(BASE_MS * 2 ** attempt, MAX_MS);");
  const sash = await page.locator(".part.sidebar").boundingBox();
  await page.mouse.move(sash.x + sash.width, 300);
  await page.mouse.down();
  await page.mouse.move(540, 300, { steps: 4 });
  await page.mouse.up();
  await page.locator(".view-line", { hasText: /return\s0;/ }).click();
  for (const key of ["End", "Backspace", "Backspace", "Backspace", "Space"]) await page.keyboard.press(key);
  await ghost.first().waitFor();
  await page.mouse.move(900, 650);
  await shoot("approve");
  await command("File: Revert File");
}

export async function crash({ rig, model, chat, button, chatCommand, say, shoot }) {
  model.queue({ text: "Half an answer", hang: true }, "The rest of it.", "Nothing to save.");
  await say("Before the crash", "Half an answer");
  process.kill((await rig.status()).pid, "SIGKILL");
  await button("Resume").waitFor();
  await shoot("interrupted");
  await button("Resume").click();
  await chat.getByText("The rest of it.").waitFor();
  await button("Send").waitFor();

  await stopDaemon({ env: rig.env });
  await chatCommand("Save as a Context");
  await chat.getByText("Nothing to save.").waitFor();
  expect(model.requests.at(-1).raw).toContain("Call save_context now");
  expect(await chat.getByText("Before the crash").count()).toBe(1);
  expect(await chat.locator("#items").textContent()).not.toContain("save_context");
}
