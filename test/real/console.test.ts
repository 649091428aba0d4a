import { readFileSync } from "node:fs";
import axe from "axe-core";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { launchChromium } from "../support/chromium.ts";
import { startTestHub } from "../support/hub.ts";
import { makeRig } from "../support/rig.ts";

const HOSTILE = `<img src=x onerror=alert(1)>\u202e${"W".repeat(150)}`;

let browser: Awaited<ReturnType<typeof launchChromium>>;
beforeAll(async () => {
  browser = await launchChromium();
});
afterAll(() => browser?.close());

/** Opens a tab. The test fails on a CSP violation, a script's error, or a request to anywhere else. */
async function openTab(hub, subject = undefined) {
  const page = await browser.newPage({ baseURL: hub.url });
  page.setDefaultTimeout(15_000);
  const trouble = [];
  page.on("console", (message) => message.text().includes("Content Security") && trouble.push(message.text()));
  page.on("pageerror", (error) => trouble.push(error.message));
  page.on(
    "request",
    (request) => [hub.url, hub.provider?.issuer].includes(new URL(request.url()).origin) || trouble.push(request.url()),
  );
  onTestFinished(async () => {
    await page.close();
    expect(trouble).toEqual([]);
  });
  const settled = () =>
    page.waitForFunction(() => document.querySelector("h1") && !document.querySelector("[aria-busy=true]"));
  const visit = (path) => page.goto(path).then(settled);
  const check = async () => {
    await settled();
    if (await page.evaluate(() => !window.axe)) await page.evaluate(axe.source);
    const found = await page.evaluate(async () => [
      ...(await window.axe.run({ resultTypes: ["violations"] })).violations.map(
        ({ id, nodes }) => `${id}: ${nodes[0].html.slice(0, 150)}`,
      ),
      ...(document.documentElement.scrollWidth > innerWidth ? ["too wide"] : []),
      ...(document.querySelector("img[src=x]") || document.body.textContent.includes("\u202e") ? ["unescaped"] : []),
    ]);
    expect.soft(found, page.url()).toEqual([]);
  };
  const press = (name, within = page) => within.getByRole("button", { name, exact: true }).press("Enter");
  const confirm = async (name) => {
    await press(name);
    await press(name, page.getByRole("dialog"));
    await page.getByRole("dialog").waitFor({ state: "detached" });
  };
  if (subject) {
    await visit("/installs?sort=team");
    await check();
    await page.getByRole("link", { name: "Sign in with" }).click();
    await page.getByRole("link", { name: subject, exact: true }).click();
    await page.waitForURL("/installs?sort=team");
  }
  return { page, visit, check, press, confirm, see: (text) => page.getByText(text).first().waitFor() };
}

async function hostileFleet() {
  const hub = await startTestHub({ oidc: true, policy: { staff: "pool = { usd_per_month = 10 }" } });
  await hub.publish({ version: 2, percent: 50, staff: "pool = { usd_per_month = 11 }" });
  const own = await hub.install({ person: "dev", host: HOSTILE });
  await hub.install({ host: "somebody-elses" });
  own.seal({ kind: "turn", team: "staff", model: HOSTILE, remote: HOSTILE, usd: 9.5, tokens: 5 });
  own.seal({ kind: "refusal", team: "staff", rule: HOSTILE, reason: { a: HOSTILE } });
  own.seal({ kind: "observed", rule: "no-curl" });
  await own.sync({ asks: [{ id: own.id, rule: "no-publish", secs: 7200, reason: HOSTILE }] });
  const everyones = {
    "/": "$9.50",
    "/installs": "<img src=x",
    [`/installs/${own.id}`]: "was refused by <img",
    [`/people/${own.grant.person}`]: "dev@acme.example",
    "/spend?by=model": "<img src=x",
    "/activity": "would have been stopped by no-curl",
    "/rules": "no-curl",
    "/exceptions": "Lift no-publish for 2 hours",
    "/recorded": "Tool calls",
  };
  const readers = {
    "/people": "Developer",
    "/tokens": "hub init",
    "/log": "Policy version 2 was published",
    "/policy": "Rolling out to 50%",
    "/policy/2": "Loosens",
    "/evidence": "2 trails from 2 installs",
  };
  return { hub, own, everyones, readers };
}

test("every page is accessible and keeps hostile text as text: wide and light, and narrow and dark", async () => {
  const { hub, everyones, readers } = await hostileFleet();
  const { page, visit, check, see } = await openTab(hub, "admin");
  for (const [path, text] of Object.entries({ ...everyones, ...readers, "/publish": "The signed bundle" })) {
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
      if (path === "/") await check();
    }
  }
});

test("an admin searches, decides, rolls out and revokes by keyboard, and is told of failures", async () => {
  const { hub, own } = await hostileFleet();
  const { page, visit, check, press, confirm, see } = await openTab(hub, "admin");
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
  const [download] = await Promise.all([page.waitForEvent("download"), page.getByText("Export CSV").press("Enter")]);
  expect(readFileSync(await download.path(), "utf8")).toContain('"staff",9.5');
  const held = new Promise((resolve) => page.route("**/api/people?*", resolve, { times: 1 }));
  await page.getByRole("link", { name: "People" }).press("Enter");
  await page.locator(".loading").waitFor();
  await (await held).abort();
  await see("The hub did not answer");
  await check();
  await press("Try again");
  await see("Admin One");
  await visit("/installs?state=nonsense");
  await see("Clear the filters");
  hub.skewMs = 9 * 3_600_000;
  await page.getByRole("link", { name: "Overview" }).press("Enter");
  await see("your session has ended");
});

test("a new hub leads to the first policy, and real daemons enrol by token and by signing in", async () => {
  const hub = await startTestHub({ oidc: true, policy: false });
  const { page, visit, check, press, confirm, see } = await openTab(hub);
  for (const [path, text] of Object.entries({
    [hub.adminLink]: "Set up this hub",
    "/installs": "No installs yet",
    "/spend": "No spend in",
    "/activity": "No activity yet",
    "/exceptions": "No request waits",
    "/evidence": "No trails",
    "/publish": "The signed bundle",
  })) {
    await visit(path);
    await see(text);
    if (text === "Set up this hub") await check();
  }
  const upload = (text) =>
    page
      .getByLabel("The signed bundle")
      .setInputFiles({ name: "f", mimeType: "text/plain", buffer: Buffer.from(text) });
  await upload(hub.root.privateKey.export({ type: "pkcs8", format: "pem" }));
  await see("it was not sent");
  await upload(hub.sign(hub.policy()));
  await see("Nothing is published yet");
  await check();
  await confirm("Publish");
  await press("Add an install");
  await check();
  await press("Make a token");
  await see("Copy this token now");
  const [token, command] = await page.getByRole("dialog").locator("pre").allTextContents();
  const [machine, laptop] = [await makeRig(), await makeRig()];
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
});
