import { spawn } from "node:child_process";
import { generateKeyPairSync } from "node:crypto";
import { once } from "node:events";
import { appendFileSync, copyFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setImmediate } from "node:timers/promises";
import { expect, inject, onTestFinished } from "vitest";
import { SimulatedInstall } from "../../hub/demo/simulated-install.ts";
import { initHub } from "../../hub/folder/init.ts";
import { startHub } from "../../hub/start.ts";
import { addressOf } from "../../protocol/hub/api/address.ts";
import { signBundle } from "../../protocol/policy/bundle.ts";
import { createHttpClient } from "../../system/net/client.ts";
import { browserOf, startIdentityProvider } from "./oidc.ts";
import { freePort, newDatabase } from "./postgres.ts";
import { GARRISON, scratchFolder } from "./rig.ts";

const MIGRATIONS = "migrations/hub";

/** These made-up accounts are the identity provider's. */
export const ACCOUNTS = {
  admin: { name: "Admin One", email: "admin@acme.example", groups: ["security", "eng"] },
  admin2: { name: "Admin Two", email: "admin2@acme.example", groups: ["security"] },
  auditor: { name: "Auditor", email: "auditor@acme.example", groups: ["audit"] },
  dev: { name: "Developer", email: "dev@acme.example", groups: ["everyone", "eng"] },
  contractor: { name: "Contractor", email: "contractor@acme.example", groups: ["eng", "eng-contractors"] },
  visitor: { name: "Visitor", email: "visitor@acme.example", groups: ["sales"] },
};

/**
 * Makes a hub, which is not running yet. It is on PostgreSQL in the project that provides one, and otherwise on SQLite.
 * With `oidc`, which is true or more keys of that table, people sign in at a real provider.
 */
export async function makeHub({ oidc = false, config = "", scheme = "http", cluster = inject("postgres") } = {}) {
  const hub = new TestHub(scratchFolder(), `${scheme}://127.0.0.1:${await freePort()}`, cluster);
  onTestFinished(() => hub.dispose());
  writeFileSync(hub.rootFile, hub.root.publicKey.export({ type: "spki", format: "pem" }));
  Object.assign(hub, await initHub({ dir: hub.dir, url: hub.url, trust: [hub.rootFile], migrations: MIGRATIONS }));
  if (cluster) hub.databaseUrl = await newDatabase(cluster);
  if (oidc) {
    hub.provider = await startIdentityProvider(hub.url, structuredClone(ACCOUNTS));
    writeFileSync(join(hub.dir, "oidc.secret"), "made-up-secret\n");
    const table = `[oidc]\nissuer = "${hub.provider.issuer}"\nclient_id = "garrison"\nclient_secret_file = "oidc.secret"\n${oidc === true ? "" : oidc}\n`;
    appendFileSync(hub.config, `${table}[roles]\nadmin = ["security"]\nauditor = ["audit"]\n`);
  }
  appendFileSync(hub.config, config);
  return hub;
}

/** The same, running in this process, with a policy published unless `policy` is false. */
export async function startTestHub({ policy = {}, ...options } = {}) {
  const hub = await makeHub(options);
  await hub.start();
  if (policy) await hub.publish(policy);
  return hub;
}

class TestHub {
  /** This is added to the clock of a hub in this process. */
  skewMs = 0;
  root = generateKeyPairSync("ed25519");
  http = createHttpClient({ env: {} });
  #running = [];
  #children = [];
  #bugs = [];

  constructor(folder, url, cluster) {
    Object.assign(this, { folder, url, cluster, dir: join(folder, "hub"), rootFile: join(folder, "acme.pub") });
  }

  get db() {
    return this.#running[0].hub.db;
  }

  /** Starts a hub in this process, and returns it. On PostgreSQL, more can run at other addresses. */
  async start(options = {}) {
    const log = { error: (fields) => this.#bugs.push(fields), warn() {}, info() {}, debug() {} };
    const clock = () => Date.now() + this.skewMs;
    const { dir, databaseUrl } = this;
    this.#running.push(
      await startHub({
        dir,
        databaseUrl,
        migrations: MIGRATIONS,
        consoleFolder: "dist/console",
        clock,
        log,
        ...options,
      }),
    );
    return this.#running.at(-1);
  }

  async stop() {
    for (const running of this.#running.splice(0)) await running.close();
    // Clients in this process must see their kept connections close, before a hub starts at the same address.
    for (const _ of [1, 2, 3]) await setImmediate();
  }

  /** Starts `garrison hub serve` in a process of its own, with `crash()` to kill it. */
  async serve(...args) {
    const child = this.#spawn(["hub", "serve", "--dir", this.dir, ...args]);
    const [said] = await once(child.stderr, "data");
    if (!String(said).includes("listening")) throw new Error(String(said));
    child.stderr.on("data", (text) => String(text).includes('"msg":"bug"') && this.#bugs.push(String(text)));
    const exited = once(child, "exit");
    return Object.assign(child, { exited, crash: () => child.kill("SIGKILL") && exited });
  }

  /** Copies the database as an operator's own tools would, and returns the function that puts the copy back. */
  async snapshot() {
    await this.stop();
    const [file, copy] = [join(this.dir, "hub.db"), join(this.folder, "snapshot.db")];
    const copyUrl = this.cluster && (await newDatabase(this.cluster, this.databaseUrl));
    if (!copyUrl) copyFileSync(file, copy);
    await this.start();
    return async ({ withoutLoans = false, ...options } = {}) => {
      await this.stop();
      if (copyUrl) this.databaseUrl = copyUrl;
      else copyFileSync(copy, file);
      if (withoutLoans) rmSync(join(this.dir, "loans"), { force: true });
      await this.start(options);
    };
  }

  /** Returns a policy with the teams contractors and staff, whose one endpoint costs a micro-dollar for a token. */
  policy({
    version = 1,
    endpoint = "http://127.0.0.1:9/v1",
    top = "",
    inHub = "",
    staff = "",
    more = "",
    keys = [this.key],
  } = {}) {
    return `name = "acme"\nversion = ${version}\nexpires = 2099-01-01T00:00:00Z\n${top}
[[endpoints]]\nbase_url = "${endpoint}"\nusd_per_million = { input = 1, output = 1 }
[hub]\nurl = "${this.url}"\nkeys = ${JSON.stringify(keys)}\n${inHub}
[gateway]
[[commands]]\nid = "no-publish"\nmatch = "npm publish"\ndecision = "deny"\nexception_secs = 7200
[[commands]]\nid = "no-force"\nmatch = "git push --force"\ndecision = "deny"
[[teams]]\nname = "contractors"\ngroups = ["eng-contractors"]
[[teams]]\nname = "staff"\ngroups = ["eng"]\n${staff}\n${more}`;
  }

  sign(text) {
    return signBundle(Buffer.from(text), [this.root.privateKey]);
  }

  publish({ percent, ...tables } = {}) {
    return this.api("POST /api/policies", { body: { bundle: this.sign(this.policy(tables)), percent } });
  }

  /** Calls the API with a token, or in a browser's session, and gives the status with the reply. */
  async request(name, { body, as = this.adminToken, ...parts } = {}) {
    const { method, path } = addressOf(name, parts);
    const init = {
      method,
      body: body && JSON.stringify(body),
      headers: body ? { "content-type": "application/json" } : {},
    };
    let response = {};
    if (as?.open) response = await as[method === "GET" ? "open" : "post"](this.url + path, init);
    else {
      const headers = { ...init.headers, ...(as && { authorization: `Bearer ${as}` }), connection: "close" };
      const sent = await this.http
        .endpoint(this.url + path)
        .send({ ...init, headers, signal: new AbortController().signal });
      response = { status: sent.status, text: sent.body.toString(), headers: new Headers(sent.headers) };
    }
    const isJson = response.headers.get("content-type")?.startsWith("application/json;");
    return { ...response, json: isJson ? JSON.parse(response.text) : undefined };
  }

  /** The same, but it gives the reply alone, and throws a failure's message. */
  async api(name, options) {
    const { status, json, text } = await this.request(name, options);
    if (status !== 200) throw new Error(`${status}: ${json?.error.message ?? text}`);
    return json ?? text;
  }

  async token(team = "staff", uses = 1) {
    return (await this.api("POST /api/tokens/enrolment", { body: { team, uses } })).token;
  }

  simulate(options = {}) {
    return new SimulatedInstall({ http: this.http, url: this.url, ...options });
  }

  /** Returns a simulated install that has enrolled, by token or as a person, and whose policy entry the hub has. */
  async install({ team = "staff", person = undefined, ...options } = {}) {
    const install = this.simulate(options);
    if (person) await this.confirm((await install.enrol()).link, person);
    else await install.enrol({ enrolmentToken: await this.token(team) });
    await install.sync();
    await install.sync();
    return install;
  }

  /** Opens an enrolment's link as a person, and presses the button. */
  async confirm(link, subject) {
    const browser = browserOf(subject);
    const page = await browser.open(link);
    return page.status === 200 ? browser.post(page.url) : page;
  }

  async signIn(subject) {
    const browser = browserOf(subject);
    await browser.open(`${this.url}/signin?next=/healthz`);
    return browser;
  }

  async stateOf({ id }) {
    return (await this.api("GET /api/installs/:id", { params: { id } })).state;
  }

  /** Returns the entries of the hub's own log, the oldest first. */
  async log() {
    const { entries } = await this.api("GET /api/activity", { query: { install: "hub", limit: 500 } });
    return entries.map(({ entry }) => entry).reverse();
  }

  #spawn(args, env = {}) {
    const own = {
      GARRISON_HUB_URL: this.url,
      GARRISON_HUB_TOKEN: this.adminToken,
      GARRISON_HUB_DATABASE_URL: this.databaseUrl,
    };
    const child = spawn(process.execPath, [GARRISON, ...args], {
      cwd: this.folder,
      env: { HOME: this.folder, ...own, ...env },
    });
    this.#children.push(child);
    return child;
  }

  /** Runs `garrison` in the hub's scratch folder, as its admin. A last argument that is an object adds variables. */
  async cli(...args) {
    const env = typeof args.at(-1) === "object" ? args.pop() : {};
    const child = this.#spawn(args, env);
    const text = async (stream) => Buffer.concat(await stream.toArray()).toString();
    const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "exit")]);
    return { code, stdout, stderr, json: args.includes("--json") ? JSON.parse(stdout) : undefined };
  }

  async dispose() {
    const alive = this.#children.filter(({ exitCode, signalCode }) => exitCode === null && signalCode === null);
    await Promise.all(alive.map((child) => child.kill("SIGKILL") && once(child, "exit")));
    await this.http.close();
    await this.stop();
    expect(this.#bugs).toEqual([]);
  }
}
