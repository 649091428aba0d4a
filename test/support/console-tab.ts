import axe from "axe-core";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import { launchChromium } from "./chromium.ts";
import { startTestHub } from "./hub.ts";

const HOSTILE = `<img src=x onerror=alert(1)>\u202e${"W".repeat(150)}`;

let browser: Awaited<ReturnType<typeof launchChromium>>;

/** Runs one Chromium for all the tests of a file. */
export function useChromium(): void {
  beforeAll(async () => {
    browser = await launchChromium();
  });
  afterAll(() => browser?.close());
}

/** Opens a tab. The test fails on a CSP violation, a script's error, or a request to anywhere else. */
export async function openTab(hub, subject = undefined) {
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
  const confirm = async (name, within = page) => {
    await press(name, within);
    await check();
    await press(name, page.getByRole("dialog"));
    await page.getByRole("dialog").waitFor({ state: "detached" });
  };
  const follow = (name, within = page) => within.getByRole("link", { name }).first().press("Enter");
  const download = async (name) => (await Promise.all([page.waitForEvent("download"), follow(name)]))[0];
  const upload = (text) =>
    page
      .getByLabel("The signed bundle")
      .setInputFiles({ name: "f", mimeType: "text/plain", buffer: Buffer.from(text) });
  const see = (text) => page.getByText(text).first().waitFor();
  if (subject) {
    await visit("/installs?sort=team");
    await check();
    await page.getByRole("link", { name: "Sign in with" }).click();
    await page.getByRole("link", { name: subject, exact: true }).click();
    await page.waitForURL("/installs?sort=team");
  }
  return { page, visit, check, press, confirm, follow, download, upload, see };
}

/** Starts a hub with text from installs that would do harm as markup, and says what each page must show, by role. */
export async function hostileFleet() {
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
    "/rules?rule=no-curl": "<img src=x",
    "/exceptions": "Lift no-publish for 2 hours",
    "/recorded": "Tool calls",
  };
  const readers = {
    "/people": "Developer",
    "/tokens": "hub init",
    "/loans?team=staff": /\$[\d.]+ over/,
    "/log": "Policy version 2 was published",
    "/policy": "Rolling out to 50%",
    "/policy/2": "Loosens",
    "/evidence": "2 trails from 2 installs",
  };
  return { hub, own, everyones, readers };
}
