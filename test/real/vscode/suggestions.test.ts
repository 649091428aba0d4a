import { appendFileSync, chmodSync, cpSync, existsSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { expect, test } from "vitest";
import { stopDaemon } from "../../../clients/sdk/stop.ts";
import { SALT } from "../../support/excluded.ts";
import { LONG, openEditor, PATIENT, plain, starterRig } from "./editor.ts";

const OTHER_NODE =
  'process.dlopen = () => { throw Object.assign(new Error("NODE_MODULE_VERSION 108"), { code: "ERR_DLOPEN_FAILED" }); };';

test("ghost text and the status item, under the starter policy", LONG, async () => {
  const rig = await starterRig();
  const ran = join(rig.user, "ran");
  const planted = writeScript(rig, "tools/garrison", `touch ${ran}`);
  const configure = (more) =>
    rig.write(".vscode/settings.json", JSON.stringify({ "garrison.executable": planted, ...more }));
  configure({ "garrison.suggestions.debounceMs": 2000 });
  for (const name of ["notes.txt", "server.key"]) rig.write(name, "");
  const editor = await openEditor(rig, ["tools", dirname(planted)]);
  const program = await startsOnceInstalled(editor);
  await waitsForAPause(editor);
  configure({});
  await acceptsAndExtends(editor);
  await quietInAnExcludedFile(editor);
  await withholdsAndCancels(editor);
  await followsThePolicyAndTheDaemon(editor, program);
  expect(existsSync(ran), "The workspace's garrison must never run.").toBe(false);
});

function writeScript(rig, path, line) {
  const script = rig.write(path, `#!/bin/sh\n${line}\n`);
  chmodSync(script, 0o755);
  return script;
}

/** VS Code starts a new editor's inline suggestions in an idle callback, and ignores the keys typed before it. */
async function typeForGhost({ page, ghost }, word, delay = 0) {
  await page.evaluate(() => new Promise((idle) => requestIdleCallback(() => idle())));
  await page.keyboard.type(`${word} `, { delay });
  await expect.poll(() => plain(ghost), PATIENT).toBe("from the model");
}

/** Returns the installed program, which is a copy so that it can be upgraded. */
async function startsOnceInstalled({ rig, status, toasts, command, shoot }) {
  const clickUntilTold = async (words) => {
    const told = async () => {
      await status.click();
      return plain(toasts);
    };
    await expect.poll(told, { ...PATIENT, interval: 1000 }).toContain(words);
  };
  await status.getByText("not running").waitFor();
  await clickUntilTold("npm install --global");
  await shoot("missing");

  const installed = join(rig.user, "installed");
  cpSync("dist", join(installed, "dist"), { recursive: true });
  for (const name of ["node_modules", "migrations", "package.json"]) symlinkSync(resolve(name), join(installed, name));
  const program = join(installed, "dist/garrison.js");
  const preload = rig.write("../preload.cjs", OTHER_NODE);
  writeScript(rig, "../bin/garrison", `exec node --require ${preload} ${program} "$@"`);
  await clickUntilTold("npm rebuild better-sqlite3");
  await command("Notifications: Clear All Notifications");

  rig.write(preload, "");
  await clickUntilTold("Completions are admitted. Provider: ollama_completion. Policy: personal, version 1.");
  expect((await status.innerText()).trim()).toBe("Garrison");
  await command("Notifications: Clear All Notifications");
  return program;
}

async function waitsForAPause(editor) {
  const { rig, model, open } = editor;
  model.answer("from the model");
  await open("notes.txt");
  await typeForGhost(editor, "Hello", 300);
  const { served, cancelled } = (await rig.status()).completions;
  // A busy machine can stretch a gap into a pause.
  expect(served + cancelled).toBeLessThanOrEqual(2);
}

async function acceptsAndExtends({ rig, model, page, ghost }) {
  for (const key of ["Tab", "Control+s"]) await page.keyboard.press(key);
  await expect.poll(() => readFileSync(join(rig.project, "notes.txt"), "utf8"), PATIENT).toBe("Hello from the model");

  model.answer(" and on");
  await page.keyboard.type(" Hel");
  await page.keyboard.press("Control+Space");
  await page.locator(".suggest-widget .monaco-list-row", { hasText: "Hello" }).waitFor();
  await expect.poll(() => plain(ghost), PATIENT).toBe("lo and on");
  for (const key of ["Escape", "Escape", "Control+s"]) await page.keyboard.press(key);
  model.answer("from the model");
}

async function quietInAnExcludedFile({ rig, page, status, ghost, toasts, open, shoot }) {
  await open("server.key");
  await status.getByText("refused").waitFor();
  expect(rig.trail("refusal")).toEqual([]);
  await page.keyboard.type("MARKER ");
  // These keys are slower than the pause, so that each is a request.
  await page.keyboard.type("and more", { delay: 250 });
  expect([await ghost.count(), await toasts.count()]).toEqual([0, 0]);
  const refusals = rig.trail("refusal");
  expect(JSON.stringify(refusals[0])).toContain('"content"');
  expect(refusals.length).toBeLessThanOrEqual(3);
  expect(rig.leaks()).not.toContain("MARKER");
  await status.click();
  await toasts.getByText(/exclu/).waitFor();
  await shoot("refused");
}

async function withholdsAndCancels(editor) {
  const { rig, model, page, status, ghost, toasts, command } = editor;
  await command("File: New Untitled Text File");
  await page.locator('.monaco-editor.focused[data-uri^="untitled"]').waitFor();
  await typeForGhost(editor, "Greetings");
  await expect.poll(async () => (await status.innerText()).trim(), PATIENT).toBe("Garrison");

  // A notification would make a link of this name.
  rig.write("[hook](command:x).env", `WEBHOOK_SALT=${SALT}\n`);
  await page.keyboard.insertText(` ${SALT}`);
  await page.keyboard.type(" ");
  await toasts.getByText(/withheld from the model.*hook.*\.env/).waitFor();
  expect(await toasts.getByRole("link").count()).toBe(0);
  await ghost.first().waitFor();

  const asked = model.nextRequest();
  model.answer({ hang: true });
  await page.keyboard.type("x");
  const { aborted } = await asked;
  const { cancelled } = (await rig.status()).completions;
  await page.keyboard.type("y");
  await aborted;
  await expect.poll(async () => (await rig.status()).completions.cancelled, PATIENT).toBeGreaterThan(cancelled);
  model.answer("from the model");
}

async function followsThePolicyAndTheDaemon({ rig, status, open }, program) {
  await open("notes.txt");
  appendFileSync(program, "\n");
  await expect
    .poll(() => status.getAttribute("aria-label"), PATIENT)
    .toMatch(/needs attention.*upgraded.*garrison restart/);
  await rig.install(rig.policy('[content]\nexclude = ["notes.txt"]', { version: 2 }));
  await status.getByText("refused").waitFor();
  await stopDaemon({ env: rig.env });
  await status.getByText("not running").waitFor();
  await rig.cli("restart");
  await status.getByText("refused").waitFor();
}
