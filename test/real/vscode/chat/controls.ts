import { basename } from "node:path";
import { expect } from "vitest";
import { PATIENT } from "../editor.ts";

export async function commands({ model, chat, message, say, shoot }) {
  const asked = model.requests.length;
  await message.fill("/co");
  await chat.getByRole("option", { name: "/compact" }).waitFor();
  await shoot("commands");
  for (const key of ["Enter", "Enter"]) await message.press(key);
  await chat.locator(".answer li", { hasText: "Tokens:" }).waitFor();
  await say("/help", "Take back the last turn's edits");
  await say("/model", "These are approved here");
  await say("/modell now");
  await chat.getByRole("alert").getByText("Did you mean /model?").waitFor();
  expect(await message.inputValue()).toBe("/modell now");
  await shoot("unknown");
  expect(model.requests).toHaveLength(asked);

  // Each of the mock's answers costs two cents.
  const costs = (usd) =>
    chat.locator("#usage", { hasText: new RegExp(`^context \\d+% of \\d+k · \\$${usd}$`) }).waitFor();
  model.queue("First answer.", "Second answer.", "A summary for the model.", "Third answer.");
  await say("First question", "First answer.");
  await costs("0.02");
  await chat.getByLabel("Model", { exact: true }).selectOption("ollama_completion/qwen2.5-coder:1.5b");
  await say(`Second question. ${"Long enough to summarise. ".repeat(20)}`, "Second answer.");
  expect(model.requests.at(-1).body.model).toBe("qwen2.5-coder:1.5b");
  await costs("0.04");
  await say("/compact", "The conversation is summarised");
  await say("/clear", "The conversation is cleared");
  await say("Third question", "Third answer.");
  await costs("0.08");
  expect(model.requests.at(-1).raw).not.toMatch(/First question|A summary/);
  expect(await chat.locator("#items").textContent()).not.toContain("A summary");
}

export async function markdown({ model, chat, say, shoot }) {
  const markup = '<img src="x"><b>bold</b>';
  const blocks = [
    "## Findings",
    "| Attempt | Wait |\n|---|--:|\n| first | 200 ms |\n| <i>last</i> | 10 s |",
    "3. Read `__init__.py`\n   - *then* **this**\n4. ![a picture](x.png)",
    `${markup} [link](command:garrison.newSession)`,
    "```ts\nconst wait = <u>backoff(3)</u>;\n```",
    "<div>A block</div>",
    "> A quote",
  ];
  model.queue({ text: blocks.map((block) => `${block}\n\n`) });
  await say("<s>Explain</s> this", "A quote");
  await shoot("markdown");
  expect(await chat.locator("#items :is(img, a, b, i, s, u)").count()).toBe(0);
  expect(await chat.locator(".answer :is(h2, td.right, ol[start='3'] ul strong, pre code)").allTextContents()).toEqual([
    "Findings",
    "200 ms",
    "10 s",
    "this",
    "const wait = <u>backoff(3)</u>;",
  ]);
  await chat.getByText(`${markup} link (command:garrison.newSession)`).waitFor();
  expect(await chat.getByText("<div>A block</div>").count()).toBe(1);
  // The page's content policy stops a request before it is made, and so does not depend on the renderer.
  const violated = await chat.locator("body").evaluate(
    () =>
      new Promise((resolve) => {
        document.addEventListener("securitypolicyviolation", (event) => resolve(event.effectiveDirective));
        Object.assign(new Image(), {
          onload: () => resolve("loaded"),
          src: "data:image/svg+xml,<svg xmlns='http://www.w3.org/2000/svg'/>",
        });
      }),
  );
  expect(violated).toBe("img-src");
}

export async function attachments({ rig, model, page, chat, button, open, command, chatCommand, say, sent }) {
  rig.write("lines.txt", "one\r\ntwo\r\nthree\r\n");
  rig.write("vault/keys.txt", "MARKER\nMARKER\n");
  const selectLine = async (path) => {
    const name = basename(path);
    await open(path);
    for (const key of ["Control+Home", "ArrowDown", "Shift+ArrowDown"]) await page.keyboard.press(key);
    await button(`Attach ${name}:2`).click();
    await button(`Remove ${name}:2`).waitFor();
  };
  await selectLine("lines.txt");
  await selectLine("vault/keys.txt");
  await open("vault/keys.txt");
  await page.keyboard.press("Control+Home");
  await chatCommand("Attach to Garrison's Chat");
  await chat.getByRole("button", { name: "Remove keys.txt", exact: true }).waitFor();
  rig.write("later.txt", "As it was");
  await open("later.txt");
  await button("Attach later.txt").click();
  await button("Remove later.txt").waitFor();
  // The exclusions cannot judge a document that is no file, such as an old version from git or this list.
  await open("lines.txt");
  await page.keyboard.press("Control+Home");
  await button("Attach lines.txt").waitFor();
  await command("Preferences: Open Default Keyboard Shortcuts (JSON)");
  await page.locator('.monaco-editor.focused[data-uri$="keybindings.json"]').waitFor();
  await button("Attach").waitFor({ state: "detached" });
  await command("View: Close All Editors");
  await page.locator(".tab").first().waitFor({ state: "detached" });
  rig.write("later.txt", "As it is now");
  model.queue("Explained.");
  await say("Explain these", "Explained.");
  expect(rig.leaks()).not.toContain("MARKER");
  expect(await chat.locator("#items .warning", { hasText: "vault/keys.txt" }).count()).toBeGreaterThan(0);
  expect(sent()).toMatch(/lines\.txt#L2.{1,8}two/);
  expect(sent()).not.toContain("three");
  expect(sent()).toContain("As it is now");
}

export async function typingAhead({ model, chat, message, button, say, type, shoot }) {
  let end: () => void;
  const until = new Promise<void>((resolve) => (end = resolve));
  model.queue({ text: "Working on it", until }, { text: "On to the next", hang: true });
  await say("First", "Working on it");
  await type("Secnod");
  await button("Next: Secnod").waitFor();
  await message.press("ArrowUp");
  await expect.poll(() => message.inputValue(), PATIENT).toBe("Secnod");
  await type("Second");
  await type("Third");
  await button("Next: Third").waitFor();
  await shoot("queued");
  end();
  await chat.getByText("On to the next").waitFor();
  await message.press("Escape");
  await expect.poll(() => message.inputValue(), PATIENT).toBe("Third");
  expect(await chat.locator(".user").allTextContents()).toEqual(["First", "Second"]);
  await message.fill("");
}
