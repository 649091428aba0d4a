import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { promisify } from "node:util";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { stopDaemon } from "../../clients/sdk/stop.ts";
import { call, calling } from "../support/agent.ts";
import { launchChromium } from "../support/chromium.ts";
import { SALT } from "../support/excluded.ts";
import { GARRISON, makeRig, providerConfig } from "../support/rig.ts";

const run = promisify(execFile);
const PATIENT = { timeout: 60_000, interval: 100 };
const LONG = 300_000;
/** A folder to save screenshots in. */
const SHOTS = process.env.GARRISON_SCREENSHOTS;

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

const built = mkdtempSync(join(tmpdir(), "garrison-vsix-"));
const extensions = ["--extensions-dir", join(built, "extensions")];

/** conda-forge's wrapper takes the first `node` on PATH, where the editor needs its own and the daemon the user's. */
function codeServer() {
  const bin = process.env.PATH.split(delimiter).find((folder) => existsSync(join(folder, "code-server")));
  if (!bin) throw new Error("This test needs code-server on PATH.");
  const own = [join(bin, "node"), join(bin, "../share/code-server/out/node/entry.js")];
  return own.every(existsSync) ? own : [join(bin, "code-server")];
}

beforeAll(async () => {
  const vsix = join(built, "garrison.vsix");
  await run(process.execPath, ["--import", "tsx", "scripts/build-vsix.ts", vsix]);
  const env = { PATH: process.env.PATH, HOME: built, EXTENSIONS_GALLERY: "{}" };
  const [program, ...entry] = codeServer();
  await run(program, [...entry, ...extensions, "--install-extension", vsix], { env });
});
afterAll(() => rmSync(built, { recursive: true, force: true }));

function installGarrison(rig) {
  symlinkSync(GARRISON, join(rig.user, "bin/garrison"));
}

/** code-server on the rig's project, with `path` as its PATH. */
async function startCodeServer(rig, path) {
  // Extensions get the PATH of a login shell.
  rig.write("../.profile", `export PATH='${path.join(delimiter)}'\n`);
  const [program, ...entry] = codeServer();
  const flags =
    "--auth none --bind-addr 127.0.0.1:0 --disable-telemetry --disable-update-check --disable-workspace-trust";
  const server = spawn(
    program,
    [...entry, ...flags.split(" "), ...extensions, "--user-data-dir", join(rig.user, "editor")],
    {
      env: { ...rig.env, PATH: path.join(delimiter), SHELL: "/bin/sh", EXTENSIONS_GALLERY: "{}" },
      cwd: rig.project,
      detached: true,
    },
  );
  const exited = once(server, "exit");
  onTestFinished(async () => {
    process.kill(-server.pid, "SIGKILL");
    await exited;
    await stopDaemon({ env: rig.env });
  });
  let said = "";
  for (const stream of [server.stdout, server.stderr]) stream.on("data", (text) => (said += text));
  await expect.poll(() => said, PATIENT).toMatch(/listening on http:\S+\//);
  return /listening on (http:\S+\/)/.exec(said)[1];
}

async function openEditor(rig, firstOnPath = []) {
  const settings = {
    "workbench.startupEditor": "none",
    "workbench.colorTheme": "Default Dark Modern",
    "workbench.preferredDarkColorTheme": "Default Dark Modern",
    "workbench.preferredLightColorTheme": "Default Light Modern",
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "window.autoDetectColorScheme": true,
    "chat.disableAIFeatures": true,
    "editor.minimap.enabled": false,
    "editor.quickSuggestions": { other: "off" },
    "editor.parameterHints.enabled": false,
    "typescript.disableAutomaticTypeAcquisition": true,
    "typescript.validate.enable": false,
    "git.enabled": false,
    "remote.autoForwardPorts": false,
    "files.autoSave": "off",
    "editor.lightbulb.enabled": "off",
  };
  rig.write("../editor/User/settings.json", JSON.stringify(settings));
  // Only Node is linked, since a real garrison may be installed beside it.
  symlinkSync(process.execPath, join(rig.user, "bin/node"));
  const url = await startCodeServer(rig, [...firstOnPath, join(rig.user, "bin"), "/usr/bin", "/bin"]);
  const browser = await launchChromium();
  onTestFinished(() => browser.close());
  const page = await browser.newPage({ viewport: { width: 1220, height: 720 }, colorScheme: "dark" });
  page.setDefaultTimeout(PATIENT.timeout);
  await page.goto(`${url}?folder=${rig.project}`);
  const status = page.locator('[id="garrison.garrison.status"]');
  const chat = page.frameLocator("iframe.webview").frameLocator("#active-frame");
  const pick = async (text, shown) => {
    await page.locator(".command-center-center").click();
    await page.locator(".quick-input-box input").fill(text);
    await page.locator(".quick-input-list .monaco-list-row", { hasText: shown }).first().click();
  };
  const shoot = async (name) => {
    if (!SHOTS) return;
    for (const [colorScheme, theme] of [
      ["light", "vs"],
      ["dark", "vs-dark"],
    ]) {
      await page.emulateMedia({ colorScheme });
      await page.locator(`.monaco-workbench.${theme}`).waitFor();
      if (await page.locator("iframe.webview").count()) await chat.locator(`body.vscode-${colorScheme}`).waitFor();
      await page.screenshot({ path: join(SHOTS, `${name}-${colorScheme}.png`) });
    }
  };
  onTestFinished(
    ({ task }) => SHOTS && task.result.state === "fail" && page.screenshot({ path: join(SHOTS, "failure.png") }),
  );
  await status.waitFor();
  return {
    page,
    chat,
    status,
    shoot,
    ghost: page.locator(".ghost-text-decoration, .ghost-text-decoration-preview"),
    toasts: page.locator(".notification-toast"),
    command: (name) => pick(`>${name}`, name),
    open: async (name) => {
      await pick(name, name);
      await page.locator(`.monaco-editor.focused[data-uri$="${name}"]`).waitFor();
    },
    say: async (text) => {
      await chat.getByRole("button", { name: "Send" }).waitFor();
      await chat.getByLabel("Message").fill(text);
      await chat.getByLabel("Message").press("Enter");
    },
  };
}

async function governedRig() {
  // A busy machine would miss the usual deadline.
  const config = (url) =>
    'default_provider = "ollama"\n' +
    providerConfig(url).replace("mock", "ollama").replace("tiny", "qwen3-coder") +
    providerConfig(url).replace("mock", "vllm").replace("tiny", "devstral") +
    "[completion]\ndeadline_ms = 30000\n";
  const rig = await makeRig({ config });
  mkdirSync(join(rig.user, "bin"));
  rig.write("src/retry.ts", RETRY);
  rig.write("vault/keys.txt", "");
  await rig.start();
  await rig.install(rig.policy('usd_per_million = { input = 300, output = 1500 }\n[content]\nexclude = ["vault/"]'));
  await rig.stop();
  return rig;
}

const plain = async (locator) => (await locator.allTextContents()).join("").replaceAll("\u00a0", " ");

/** VS Code starts a new editor's inline suggestions in an idle callback, and ignores the keys typed before it. */
async function typeForGhost(page, ghost, word, expected) {
  await page.evaluate(() => new Promise((idle) => requestIdleCallback(() => idle())));
  await page.keyboard.type(`${word} `);
  await expect.poll(() => plain(ghost), PATIENT).toBe(expected);
}

test("it starts the user's garrison and never the workspace's, shows ghost text, and is quiet in an excluded file", {
  timeout: LONG,
}, async () => {
  const rig = await governedRig();
  const ran = join(rig.user, "ran");
  const notes = rig.write("notes.txt", "");
  const planted = rig.write("tools/garrison", `#!/bin/sh\ntouch ${ran}\n`);
  chmodSync(planted, 0o755);
  rig.write(".vscode/settings.json", JSON.stringify({ "garrison.executable": planted }));
  rig.model.answer("from the model");
  const { page, status, ghost, toasts, open, command, shoot } = await openEditor(rig, ["tools", dirname(planted)]);

  await status.getByText("not running").click();
  await toasts.getByText("npm install --global").waitFor();
  await shoot("missing");
  await command("Notifications: Clear All Notifications");
  installGarrison(rig);
  await expect
    .poll(
      async () => {
        await status.click();
        return (await status.innerText()).trim();
      },
      { ...PATIENT, interval: 1000 },
    )
    .toBe("Garrison");
  await toasts.getByText("Completions are admitted").waitFor();
  await command("Notifications: Clear All Notifications");

  await open("notes.txt");
  await typeForGhost(page, ghost, "Hello", "from the model");
  await page.keyboard.press("Tab");
  await page.keyboard.press("Control+s");
  await expect.poll(() => readFileSync(notes, "utf8"), PATIENT).toBe("Hello from the model");

  rig.model.answer(" and on");
  await page.keyboard.type(" Hel");
  await page.keyboard.press("Control+Space");
  await page.locator(".suggest-widget .monaco-list-row", { hasText: "Hello" }).waitFor();
  await expect.poll(() => plain(ghost), PATIENT).toBe("lo and on");
  for (const key of ["Escape", "Escape", "Control+s"]) await page.keyboard.press(key);
  rig.model.answer("from the model");

  await open("keys.txt");
  await status.getByText("refused").waitFor();
  expect(rig.trail("refusal")).toEqual([]);
  await page.keyboard.type("MARKER ");
  // Slower than the debounce, so that every key is a request.
  await page.keyboard.type("and a good deal more", { delay: 250 });
  expect(await ghost.count()).toBe(0);
  expect(await toasts.count()).toBe(0);
  const refusals = rig.trail("refusal");
  expect(JSON.stringify(refusals[0])).toContain('"content"');
  expect(refusals.length).toBeLessThanOrEqual(3);
  expect(rig.leaks()).not.toContain("MARKER");
  await status.click();
  await toasts.getByText(/exclu/).waitFor();
  await shoot("refused");

  await command("File: New Untitled Text File");
  await page.locator('.monaco-editor.focused[data-uri^="untitled"]').waitFor();
  await typeForGhost(page, ghost, "Greetings", "from the model");
  await expect.poll(async () => (await status.innerText()).trim(), PATIENT).toBe("Garrison");

  rig.write("vault/hook.env", `WEBHOOK_SALT=${SALT}\n`);
  await page.keyboard.type(` ${SALT} `);
  await toasts.getByText(/withheld from the model.*vault\/hook\.env/).waitFor();
  await ghost.first().waitFor();

  const asked = rig.model.nextRequest();
  rig.model.answer({ hang: true });
  await page.keyboard.type("x");
  const { aborted } = await asked;
  const { cancelled } = (await rig.status()).completions;
  await page.keyboard.type("y");
  await aborted;
  await expect.poll(async () => (await rig.status()).completions.cancelled, PATIENT).toBeGreaterThan(cancelled);
  rig.model.answer("from the model");
  await open("notes.txt");
  await rig.install(rig.policy('[content]\nexclude = ["notes.txt"]', { version: 2 }));
  await status.getByText("refused").waitFor();
  await stopDaemon({ env: rig.env });
  await status.getByText("not running").waitFor();
  await rig.cli("restart");
  await status.getByText("refused").waitFor();
  expect(existsSync(ran)).toBe(false);
});

test("the chat runs turns: an edit, a command, a question, a cancel and a crash", { timeout: LONG }, async () => {
  const rig = await governedRig();
  const { model } = rig;
  installGarrison(rig);
  model.answer("Math.min(BASE_MS * 2 ** attempt, MAX_MS);");
  const { page, chat, ghost, open, command, say, shoot } = await openEditor(rig);
  const button = (name) => chat.getByRole("button", { name });
  await open("retry.ts");
  await command("Garrison: Open Chat");
  await chat.getByText("Ask about this folder").waitFor();

  const path = "src/retry.ts";
  const entries = [
    { content: "Read the retry loop", status: "completed" },
    { content: "Wait longer after each failure", status: "in_progress" },
  ];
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
  expect(await chat.locator("#plan li").count()).toBe(2);
  expect(await chat.getByText("The delay is fixed.").isVisible()).toBe(false);
  expect(readFileSync(join(rig.project, path), "utf8")).toBe(RETRY);

  if (SHOTS) {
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

  const markup = '<img src="x"><b>bold</b> [link](command:garrison.newSession)';
  model.queue({ text: [`Done. ${markup}\n\n\`\`\`ts\nconst wait`, " = backoff(3);\n```\n"] });
  await chat.locator(".waiting button").first().press("Enter");
  await chat.locator("pre code", { hasText: "const wait = backoff(3);" }).waitFor();
  await chat.getByText('<img src="x"><b>bold</b> link (command:garrison.newSession)').waitFor();
  expect(await chat.locator("#items :is(img, b, a)").count()).toBe(0);
  expect(readFileSync(join(rig.project, path), "utf8")).toContain("await sleep(backoff(attempt));");

  const script = `echo ${"long ".repeat(30)}\ntouch made`;
  model.queue(
    calling(call("bash", { command: script })),
    calling(call("ask_user", { question: "Add jitter?", choices: ["Full jitter", "None"] })),
  );
  await say("Test it");
  expect(await chat.locator(".waiting .input").textContent()).toBe(script);
  await chat.locator(".waiting button").last().click();
  await button("Full jitter").waitFor();
  expect(existsSync(join(rig.project, "made"))).toBe(false);
  await shoot("question");

  model.queue({ text: "Adding jitter", hang: true });
  await button("Full jitter").click();
  await chat.getByText("Adding jitter").waitFor();
  expect(JSON.stringify(model.requests.at(-1).body.messages.at(-1))).toContain("Full jitter");
  await command("View: Show Explorer");
  await command("Garrison: Open Chat");
  await button("Cancel").click();
  await chat.getByText("Cancelled.").waitFor();

  model.queue({ text: "Half an answer", hang: true }, "The rest of it.", { status: 400 });
  await say("Once more");
  await chat.getByText("Half an answer").waitFor();
  process.kill((await rig.status()).pid, "SIGKILL");
  await button("Resume").waitFor();
  await shoot("interrupted");
  await button("Resume").click();
  await chat.getByText("The rest of it.").waitFor();
  await say("And fail");
  await chat.locator("#items .warning", { hasText: "400" }).waitFor();
  await shoot("error");

  await stopDaemon({ env: rig.env });
  model.queue("Nothing to save.");
  await command("Garrison: Save as a Context");
  await chat.getByText("Nothing to save.").waitFor();
  expect(model.requests.at(-1).raw).toContain("Call save_context now");
  expect(await chat.getByText("Make retry back off exponentially").count()).toBe(1);

  await command("Garrison: New Session");
  await chat.getByText("Ask about this folder").waitFor();
  model.queue("A fresh start.");
  await say("Hello");
  await chat.getByText("A fresh start.").waitFor();
  expect(model.requests.at(-1).raw).not.toContain("exponentially");

  await command("Garrison: Earlier Sessions");
  const earlier = page.locator(".quick-input-list .monaco-list-row", { hasText: "Make retry back off" });
  await earlier.waitFor();
  await shoot("sessions");
  await earlier.click();
  await chat.locator(".completed .added", { hasText: "sleep(backoff(attempt))" }).waitFor();
  expect(await chat.locator(".user .chip").allTextContents()).toEqual(["src/retry.ts"]);
  expect(await chat.locator(".denied .input").textContent()).toBe(script);
  await chat.locator("#items .warning", { hasText: "400" }).waitFor();
  expect(await chat.locator("#items").textContent()).not.toMatch(
    /_garrison|session\/|save_context|[0-9a-f]{8}-[0-9a-f]{4}-/,
  );
});

test("the chat has commands, modes, models, attachments and buffers, and outlives a takeover and a restart", {
  timeout: LONG,
}, async () => {
  const rig = await governedRig();
  const { model } = rig;
  installGarrison(rig);
  const notes = rig.write("notes.txt", "one\r\ntwo\r\nthree\r\n");
  rig.write("vault/keys.txt", "MARKER\n");
  rig.write(".vscode/settings.json", '{ "garrison.suggestions.enabled": false }');
  const { page, chat, open, command, say, shoot } = await openEditor(rig);
  const button = (name) => chat.getByRole("button", { name });
  const message = chat.getByLabel("Message");
  const sent = () => JSON.stringify(model.requests.at(-1).body.messages.at(-1));
  await open("notes.txt");
  await command("Garrison: Open Chat");

  await message.fill("/co");
  await chat.getByRole("option", { name: "/compact" }).waitFor();
  await shoot("commands");
  for (const key of ["Enter", "Enter"]) await message.press(key);
  await chat.locator(".answer li", { hasText: "Tokens:" }).waitFor();
  await say("/modell now");
  await chat.getByRole("alert").getByText("Did you mean /model?").waitFor();
  expect(await message.inputValue()).toBe("/modell now");
  await shoot("unknown");
  expect(model.requests).toEqual([]);

  await chat.getByLabel("Model", { exact: true }).selectOption("vllm/devstral");
  await open("notes.txt");
  for (const key of ["Control+Home", "ArrowDown", "Shift+ArrowDown"]) await page.keyboard.press(key);
  await button("Attach notes.txt:2").click();
  await open("keys.txt");
  await command("Garrison: Attach to Garrison's Chat");
  await button("Remove keys.txt").waitFor();
  model.queue(
    "## Findings\n\n| Attempt | Wait |\n|---|--:|\n| first | 200 ms |\n| <i>last</i> | 10 s |\n\n3. Read `__init__.py`\n   - *then* **this**\n4. ![a picture](http://127.0.0.1/x.png)\n\n> A quote",
  );
  await say("Explain these");
  await chat.locator("blockquote").waitFor();
  expect(await chat.locator(".answer :is(h2, td.right, ol[start='3'] ul strong)").allTextContents()).toEqual([
    "Findings",
    "200 ms",
    "10 s",
    "this",
  ]);
  expect(await chat.locator("#items :is(img, i, a)").count()).toBe(0);
  await chat.locator("#items .warning", { hasText: "vault/keys.txt" }).waitFor();
  expect(model.requests[0].body.model).toBe("devstral");
  expect(sent()).toMatch(/notes\.txt#L2.{1,8}two/);
  expect(sent()).not.toContain("three");
  expect(rig.leaks()).not.toContain("MARKER");
  await chat.locator("#usage", { hasText: /context \d+% of \d+k · \$\d/ }).waitFor();
  await shoot("markdown");

  await open("notes.txt");
  await page.keyboard.press("Control+End");
  await page.keyboard.type("unsaved");
  const edit = (old, to) => calling(call("edit_file", { path: "notes.txt", old, new: to }));
  model.queue(calling(call("read_file", { path: "notes.txt" })), edit("one", "1"), edit("one", "ONE"), "Edited.");
  await say("Change the first line");
  await chat.getByLabel("Reason to reject").fill("Use capitals");
  expect(sent()).toContain("unsaved");
  await chat.getByLabel("Reason to reject").press("Enter");
  await chat.locator(".waiting .added", { hasText: "ONE" }).waitFor();
  expect(sent()).toContain("Use capitals");
  await chat.locator(".waiting button").first().click();
  await chat.getByText("Edited.").waitFor();
  await open("notes.txt");
  await page.keyboard.type("!");
  await page.keyboard.press("Control+s");
  await expect.poll(() => readFileSync(notes, "utf8"), PATIENT).toBe("ONE\r\ntwo\r\nthree\r\nunsaved!");

  const mode = chat.getByLabel("Mode", { exact: true });
  await mode.selectOption("Accept edits");
  model.queue(
    calling(call("read_file", { path: "notes.txt" })),
    edit("two", "TWO"),
    calling(call("write_file", { path: "new.txt", content: "new\n" })),
    "Unasked.",
  );
  await say("And the second");
  await chat.getByText("Unasked.").waitFor();
  await page.locator(".view-line", { hasText: "TWO" }).waitFor();
  expect(readFileSync(join(rig.project, "new.txt"), "utf8")).toBe("new\n");
  await say("/diff");
  await chat.locator(".answer .added", { hasText: "TWO" }).waitFor();
  await shoot("diff");
  await say("/undo");
  await chat.getByText("is restored").waitFor();
  expect(readFileSync(notes, "utf8")).toBe("ONE\r\ntwo\r\nthree\r\nunsaved!");
  await say("/mode read only");
  await expect.poll(() => mode.inputValue(), PATIENT).toBe("read_only");

  model.queue("Said in the terminal.", "Back in the editor.");
  expect((await rig.cli("chat", "--continue", "-m", "Hello there")).code).toBe(0);
  await say("Still here?");
  await chat.getByText("Back in the editor.").waitFor();
  expect(await chat.getByText("Said in the terminal.").count()).toBe(1);

  model.queue({ hang: true }, "After the restart.");
  const asked = model.nextRequest();
  await say("Across a restart");
  await asked;
  await rig.cli("restart");
  await chat.getByText("After the restart.").waitFor();
  expect(sent()).toContain("Across a restart");
  expect(await mode.inputValue()).toBe("read_only");
  await shoot("restart");
});
