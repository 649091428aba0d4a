import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { basename, delimiter, join } from "node:path";
import { promisify } from "node:util";
import { expect, onTestFinished } from "vitest";
import { stopDaemon } from "../../../clients/sdk/stop.ts";
import { gitIn } from "../../support/agent.ts";
import { launchChromium } from "../../support/chromium.ts";
import { makeRig } from "../../support/rig.ts";

const run = promisify(execFile);
export const PATIENT = { timeout: 60_000, interval: 100 };
export const LONG = { timeout: 600_000 };
/** A folder to save screenshots in. */
export const SHOTS = process.env.GARRISON_SCREENSHOTS;

/** conda-forge's wrapper takes the first `node` on PATH, where the editor needs its own and the daemon the user's. */
function codeServer() {
  const bin = process.env.PATH.split(delimiter).find((folder) => existsSync(join(folder, "code-server")));
  if (!bin) throw new Error("This test needs code-server on PATH.");
  const own = [join(bin, "node"), join(bin, "../share/code-server/out/node/entry.js")];
  return own.every(existsSync) ? own : [join(bin, "code-server")];
}

/** Builds the extension and installs it for the rig's user. It returns the flags that name its folder. */
async function installExtension(rig) {
  const vsix = join(rig.user, "garrison.vsix");
  const extensions = ["--extensions-dir", join(rig.user, "extensions")];
  await run(process.execPath, ["--import", "tsx", "scripts/build-vsix.ts", vsix]);
  const env = { PATH: process.env.PATH, HOME: rig.user, EXTENSIONS_GALLERY: "{}" };
  const [program, ...entry] = codeServer();
  await run(program, [...entry, ...extensions, "--install-extension", vsix], { env });
  return extensions;
}

/** code-server on the rig's project, with `path` as its PATH. */
async function startCodeServer(rig, path) {
  // Extensions get the PATH of a login shell.
  rig.write("../.profile", `export PATH='${path.join(delimiter)}'\n`);
  const extensions = await installExtension(rig);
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

/** Opens the rig's project in code-server. The editor finds `garrison` in the user's `bin`, once a test has put it there. */
export async function openEditor(rig, firstOnPath = []) {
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
  const message = chat.getByLabel("Message", { exact: true });
  const button = (name) => chat.getByRole("button", { name });
  const command = (name) => pick(`>${name}`, name);
  const type = async (text) => {
    await message.fill(text);
    await message.press("Enter");
  };
  return {
    rig,
    model: rig.model,
    url,
    page,
    chat,
    status,
    message,
    button,
    command,
    shoot,
    type,
    ghost: page.locator(".ghost-text-decoration, .ghost-text-decoration-preview"),
    toasts: page.locator(".notification-toast"),
    /** A whole path is found even if the file is newer than the editor's list of files. */
    open: async (path) => {
      const name = basename(path);
      await pick(join(rig.project, path), name);
      await page.locator(`.monaco-editor.focused[data-uri$="${name}"]`).waitFor();
    },
    /** The command ends by giving the message box the focus, which would close a palette that was opened sooner. */
    chatCommand: async (name) => {
      await command(`Garrison: ${name}`);
      await expect.poll(() => message.evaluate((box) => box.matches(":focus")), PATIENT).toBe(true);
    },
    /** Sends a message once no turn runs, and waits for the chat to show `shown`. */
    say: async (text, shown) => {
      await button("Send").waitFor();
      await type(text);
      if (shown) await chat.locator("#items").getByText(shown).waitFor();
    },
    /** Returns the last message that the model was sent, as JSON. */
    sent: () => JSON.stringify(rig.model.requests.at(-1).body.messages.at(-1)),
  };
}

/** Returns the text of the editor's own elements, which hold no-break spaces. */
export async function plain(locator) {
  return (await locator.allTextContents()).join("").replaceAll("\u00a0", " ");
}

/** A git repository under the files that `garrison init` writes, with no daemon running. `adjust` edits the policy. */
export async function starterRig(adjust = (policy) => policy) {
  const rig = await makeRig({ config: () => "" });
  rmSync(rig.paths.config);
  mkdirSync(join(rig.user, "bin"));
  gitIn(rig)("init");
  const { policy } = (await rig.cli("init", "--provider", "ollama", "--base-url", rig.model.url, "--json")).json;
  // A busy machine would miss the usual deadline.
  rig.configure(readFileSync(rig.paths.config, "utf8").replace("# deadline_ms = 2000", "deadline_ms = 30000"));
  await rig.start();
  await rig.install(adjust(readFileSync(policy.path, "utf8")));
  await rig.stop();
  return rig;
}
