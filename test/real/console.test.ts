import { execFile } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { CONSOLE_PAGES } from "../../protocol/hub/console.ts";
import { hostileFleet, openTab, useChromium } from "../support/console-tab.ts";
import { startTestHub } from "../support/hub.ts";
import { GARRISON, makeRig } from "../support/rig.ts";

useChromium();

test("every page is accessible and keeps hostile text as text: wide and light, and narrow and dark", async () => {
  const { hub, everyones, readers } = await hostileFleet();
  const { page, visit, check, see } = await openTab(hub, "admin");
  const pages = { ...everyones, ...readers, "/publish": "The signed bundle" };
  const routes = Object.keys(pages).map((path) => path.replace(/\?.*/, "").replace(/(?<=.)\/.+/, "/:id"));
  expect(new Set(routes)).toEqual(new Set(CONSOLE_PAGES));
  for (const [path, text] of Object.entries(pages)) {
    await visit(path);
    await see(text);
    for (const [width, colorScheme] of [
      [390, "dark"],
      [1200, "light"],
    ]) {
      await page.setViewportSize({ width, height: 800 });
      await page.emulateMedia({ colorScheme });
      await check();
    }
  }
});

test("an auditor is offered no change, and a member sees only their own", async () => {
  const { hub, everyones, readers } = await hostileFleet();
  for (const subject of ["auditor", "dev"]) {
    const { page, visit, see, check } = await openTab(hub, subject);
    for (const [path, text] of Object.entries({ ...everyones, ...readers })) {
      await visit(path);
      await see(subject === "dev" && path in readers ? "Not for your role" : text);
      expect(await page.locator("[aria-haspopup], [role=alert]").count(), path).toBe(0);
      if (subject === "dev") expect(await page.content()).not.toContain("somebody-elses");
      if (subject === "dev" ? path in everyones : path === "/") await check();
    }
    await visit("/publish");
    await see("Not for your role");
  }
});

test("figures lead to the rows behind them, and long lists come a page at a time", async () => {
  const { hub, own } = await hostileFleet();
  for (let count = 0; count < 60; count++) own.seal({ kind: "observed", rule: "no-curl" });
  await own.sync();
  const { page, visit, follow, see } = await openTab(hub, "auditor");
  const table = (name) => page.getByRole("table", { name, exact: true });
  const entries = () => expect.poll(() => page.locator(".entries li").count(), { timeout: 15_000 });
  await visit("/");
  await follow("Only observed 61");
  await entries().toBe(50);
  await follow("Older");
  await entries().toBe(11);
  await page.reload();
  await entries().toBe(11);

  await visit("/rules");
  await follow(/^1$/, table("Refusals by rule").getByRole("row", { name: "no-curl" }));
  await page.locator("h2:focus").waitFor();
  await follow("61", table("Refusals by install"));
  expect(Object.fromEntries(new URL(page.url()).searchParams)).toMatchObject({ rule: "no-curl", install: own.id });
  await entries().toBe(50);

  await visit("/");
  await follow("The pool of staff");
  await table("Pools").locator("a.lent").press("Enter");
  await follow("$9.50", table("Loans"));
  await table("Spend by model").getByText("$9.50").waitFor();
  await visit("/policy");
  const held = await table("What installs hold").getByRole("link").first().textContent();
  await follow(held);
  await page.locator(".tally", { hasText: held }).waitFor();
  await visit("/");
  await page.getByText("Show as a table").first().press("Enter");
  await follow("$9.50", table("Spend by day"));
  await follow("<img", table("Spend by install"));
  await see("A turn with <img");
  await entries().toBe(1);
});

test("the overview leads to a forked install and its proof, and an admin clears the mark", async () => {
  const { hub, own } = await hostileFleet();
  const rewriter = Object.assign(hub.simulate({ privateKey: own.privateKey, since: 0 }), { grant: own.grant });
  for (const _ of own.lines) rewriter.seal({ kind: "refusal" });
  await rewriter.sync();
  const { page, visit, follow, confirm } = await openTab(hub, "admin");
  await visit("/");
  expect(await page.locator(".attention strong").first().textContent()).toBe("1 install has a forked trail");
  await follow("1 install has a forked trail");
  await page.locator(".tally", { hasText: "1 install" }).waitFor();
  await follow(/./, page.locator("tbody"));
  await page.getByText("Show the signed proof").press("Enter");
  await page.locator("details pre", { hasText: own.id }).first().waitFor();
  await confirm("Clear the mark");
  await page.getByText("It gets its seat at its next sync").waitFor();
});

test("an admin makes and revokes tokens, rejects a request, and sees what a policy loosens before it goes out", async () => {
  const { hub } = await hostileFleet();
  const { page, visit, check, press, confirm, upload, see } = await openTab(hub, "admin");
  await page.setViewportSize({ width: 390, height: 700 });
  await visit("/tokens");
  for (const [button, use, refusal] of [
    ["Add an API token", (as) => hub.api("GET /api/me", { as }), "401"],
    ["Add an install", (enrolmentToken) => hub.simulate().enrol({ enrolmentToken }), "revoked"],
  ]) {
    await press(button);
    await check();
    await page.getByRole("textbox", { name: "Label" }).fill(button.slice(4));
    if (button === "Add an install") await page.getByLabel("Machines that may use it").fill("2");
    await press("Make a token");
    await see("Copy this token now");
    await check();
    const token = await page.getByRole("dialog").locator("pre").first().textContent();
    await page.keyboard.press("Escape");
    await use(token);
    await confirm("Revoke", page.getByRole("row", { name: button.slice(4) }));
    await expect(use(token)).rejects.toThrow(refusal);
    expect(await page.content()).not.toContain(token);
  }

  await visit("/exceptions?past=rejected");
  await confirm("Reject");
  await see("Rejected by admin@acme.example");
  expect(await page.locator(":focus").textContent()).toBe("Waiting");

  await visit("/publish");
  await upload(hub.sign(hub.policy({ version: 4 }).replace("git push --force", "terraform destroy")));
  const loosened = page.getByRole("list", { name: "Loosens" }).getByText("git push --force");
  const bar = page.locator(".decide");
  await expect
    .poll(async () => (await bar.boundingBox()).y - (await loosened.boundingBox()).y, { timeout: 15_000 })
    .toBeGreaterThan(20);
  await page.getByRole("list", { name: "Tightens" }).getByText("terraform destroy").waitFor();
  await hub.publish({ version: 3 });
  await press("Publish");
  await press("Publish", page.getByRole("dialog"));
  await see("The newest version is now 3");
  await check();
  await visit("/publish");
  await upload(hub.sign(hub.policy({ version: 4 })));
  await press("Publish");
  await page.getByLabel("Percent of installs").fill("25");
  await page.keyboard.press("Enter");
  await see("Rolling out to 25%");
  await press("Sign out");
  await see("You are not signed in");
  await visit("/policy");
  await see("You are not signed in");
});

test("an admin searches, decides, rolls out and revokes by keyboard, and is told of failures", async () => {
  const { hub, own } = await hostileFleet();
  const { page, visit, check, press, confirm, download, see } = await openTab(hub, "admin");
  await page.getByRole("searchbox").pressSequentially("dev@");
  await page.getByText("1 install", { exact: true }).waitFor();
  expect(page.url()).toContain("q=dev%40");
  await page.getByRole("link", { name: "<img" }).press("Enter");
  await page.locator("h1:focus").waitFor();
  await press("Revoke");
  await check();
  await page.keyboard.press("Enter");
  expect([await page.locator(":focus").textContent(), await hub.stateOf(own)]).toEqual(["Revoke", "ok"]);
  await page.getByRole("dialog").waitFor({ state: "detached" });
  await confirm("Revoke");
  expect(await hub.stateOf(own)).toBe("revoked");
  await confirm("Reinstate");
  await visit("/exceptions");
  for (const verb of ["Approve", "End now"]) await confirm(verb);
  await visit("/policy");
  for (const verb of ["Widen", "Halt", "Resume"]) await confirm(verb);
  await visit(`/people/${own.grant.person}`);
  for (const verb of ["Revoke", "Erase"]) await confirm(verb);
  expect(
    (await hub.log())
      .slice(-9)
      .map(({ action }) => action)
      .join(" "),
  ).toBe("revoked cleared approved rejected widened halted widened revoked erased");

  await visit("/spend");
  expect(readFileSync(await (await download("Export CSV")).path(), "utf8")).toContain('"staff",9.5');
  const held = new Promise((resolve) => page.route("**/api/people?*", resolve, { times: 1 }));
  await page.getByRole("link", { name: "People" }).press("Enter");
  await page.locator(".loading").waitFor();
  await (await held).abort();
  await see("The hub did not answer");
  await check();
  await press("Try again");
  await see("Admin One");
  await visit("/installs/?state=nonsense");
  await see("Clear the filters");
  await visit("/spend?to=2020-01-15");
  await see("Nothing to break down");
  hub.skewMs = 9 * 3_600_000;
  await page.getByRole("link", { name: "Overview" }).press("Enter");
  await see("your session has ended");
});

test("a new hub has helpful empty pages, and its first steps make a policy of the one that `garrison init` writes", async () => {
  const hub = await startTestHub({ oidc: true, policy: false });
  const { page, visit, check, press, confirm, follow, upload, see } = await openTab(hub);
  for (const [path, text] of Object.entries({
    [hub.adminLink]: "Set up this hub",
    "/installs": "No installs yet",
    "/spend": "No spend in",
    "/activity": "No activity yet",
    "/exceptions": "No request waits",
    "/evidence": "No trails",
    "/rules": "Nothing was refused",
    "/loans?team=staff": "Nothing is lent",
    "/tokens": "None yet",
    "/policy": "Upload the bundle",
    "/nowhere": "no such address",
    "/publish": "The signed bundle",
  })) {
    await visit(path);
    await see(text);
    await check();
  }
  await upload(hub.root.privateKey.export({ type: "pkcs8", format: "pem" }));
  await see("it was not sent");

  const lead = await makeRig();
  const starter = readFileSync(/\S+policy\.toml/.exec((await lead.cli("init")).stdout)[0], "utf8");
  await visit("/");
  const [end, table] = await page.locator("pre").allTextContents();
  await follow("Upload the bundle");
  await upload(hub.sign(`${starter.replace(/^version.*/m, `$&\n${end}`)}\n${table}`));
  await see("Nothing is published yet");
  await check();
  await confirm("Publish");
  await press("Add an install");
  await press("Make a token");
  await see("Copy this token now");
});

test("real daemons enrol by token and by code, and their evidence verifies as the page says", async () => {
  const hub = await startTestHub({ oidc: true });
  const [machine, laptop] = [await makeRig(), await makeRig()];
  const { page, visit, check, press, confirm, see } = await openTab(hub);
  await visit(hub.adminLink);
  await press("Add an install");
  await check();
  await press("Make a token");
  await see("Copy this token now");
  const [token, command] = await page.getByRole("dialog").locator("pre").allTextContents();
  machine.write("token.txt", token);
  expect(await machine.cli(...command.split(" ").slice(1))).toMatchObject({ code: 0 });
  await press("Done");
  await see("Nothing needs attention");

  const enrolling = laptop.spawn(command.split(" ").slice(1, -2));
  const exited = new Promise((resolve) => enrolling.once("exit", resolve));
  const code = await new Promise((resolve) =>
    enrolling.stdout.on("data", (text) => String(text).replace(/code=([A-Z-]{9})/, (_, found) => resolve(found))),
  );
  const member = await openTab(hub, "dev");
  await member.visit("/enrol");
  await member.check();
  await member.page.getByRole("textbox").fill("mistyped");
  await member.press("Continue");
  await member.see("That code is unknown");
  await member.check();
  await member.page.getByRole("textbox").fill(code);
  await member.press("Continue");
  await member.see("Is this your machine?");
  await member.check();
  await member.press("Enrol this machine");
  await member.see("You can close this page");
  expect(await exited).toBe(0);
  expect(
    (await laptop.cli("exception", "request", "--rule", "no-publish", "--for", "1h", "--reason", "The job is down."))
      .code,
  ).toBe(0);
  await visit("/exceptions");
  await see("The job is down.");
  await confirm("Approve");
  await member.visit("/exceptions");
  await member.see("Approved by First admin");

  const auditor = await openTab(hub, "auditor");
  await auditor.visit("/evidence");
  const commands = await auditor.page.locator("pre").textContent();
  const archive = await auditor.download("Download the evidence");
  await archive.saveAs(join(hub.folder, archive.suggestedFilename()));
  await hub.stop();
  writeFileSync(join(hub.folder, "garrison"), `#!/bin/sh\nexec "${process.execPath}" "${GARRISON}" "$@"\n`, {
    mode: 0o755,
  });
  const env = { HOME: hub.folder, PATH: `${hub.folder}:${process.env.PATH}` };
  const { stdout } = await promisify(execFile)("sh", ["-ec", commands], { cwd: hub.folder, env });
  expect(stdout).toContain("Verified 3 trails and 1 policy.");
});
