import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { addressOf, type UrlParts } from "../../protocol/hub/api/address.ts";
import type { JsonRoute, ReplyOf, RequestTo } from "../../protocol/hub/api/index.ts";
import { LISTENING } from "../../system/exit.ts";
import { createHttpClient, type HttpClient } from "../../system/net/client.ts";
import { freePort } from "../postgres.ts";
import { GARRISON, ScratchHome } from "../scratch-home.ts";

export interface HubProcess {
  readonly address: string;
  residentMb(): number;
  stop(): Promise<void>;
}

/** This class runs the built hub in processes of its own, and acts as its admin. */
export class HubStand {
  readonly home = new ScratchHome();
  readonly http: HttpClient = createHttpClient({ env: {} });
  readonly url: string;
  readonly key: string;
  readonly fingerprint: string;
  readonly #token: string;
  readonly #children: ChildProcess[] = [];

  private constructor(port: number) {
    const { home } = this;
    this.url = `http://127.0.0.1:${port}`;
    home.garrison(["policy", "keygen", "--out", "root"]);
    const made = JSON.parse(
      home.garrison(["hub", "init", "--dir", "hub", "--url", this.url, "--trust", "root.pub", "--json"]).stdout,
    );
    [this.key, this.#token, this.fingerprint] = [made.key, made.adminToken, made.rootFingerprints[0]];
    // One process stands for the whole fleet here, from one address and as fast as it can.
    home.write(
      made.config,
      `url = "${this.url}"\ntrust = ["root-1.pub"]\nlimits = { per_address = 10_000_000, per_caller = 10_000_000 }`,
    );
  }

  static async with<Result>(use: (stand: HubStand) => Promise<Result>): Promise<Result> {
    const stand = new HubStand(await freePort());
    try {
      return await use(stand);
    } finally {
      await stand.http.close();
      for (const child of stand.#children) await stop(child);
      stand.home.remove();
    }
  }

  /** Starts a hub at the URL's own port, or one with a copy of the folder at another. */
  async serve(
    databaseUrl: string | undefined,
    { elsewhere = false }: { elsewhere?: boolean } = {},
  ): Promise<HubProcess> {
    const address = elsewhere ? `http://127.0.0.1:${await freePort()}` : this.url;
    const dir = join(this.home.folder, elsewhere ? `hub-${this.#children.length}` : "hub");
    if (elsewhere) cpSync(join(this.home.folder, "hub"), dir, { recursive: true });
    const args = [GARRISON, "hub", "serve", "--dir", dir, "--listen", new URL(address).host];
    const child = spawn(process.execPath, args, { env: { ...this.home.env, GARRISON_HUB_DATABASE_URL: databaseUrl } });
    this.#children.push(child);
    const [said] = await once(child.stderr, "data");
    if (!String(said).includes(LISTENING)) throw new Error(`The hub did not start: ${said}`);
    child.stderr.pipe(process.stderr);
    const residentMb = (): number => (Number(execFileSync("ps", ["-o", "rss=", "-p", String(child.pid)])) * 1024) / 1e6;
    return { address, residentMb, stop: () => stop(child) };
  }

  /** Signs and publishes a policy, to which it adds this hub. */
  async publish(policy: string): Promise<void> {
    const file = this.home.write(
      "policy.toml",
      `expires = 2099-01-01\n${policy}\n[hub]\nurl = "${this.url}"\nkeys = ["${this.key}"]`,
    );
    const bundle = join(this.home.folder, "policy.bundle");
    this.home.garrison(["policy", "sign", file, "--key", "root.key", "--out", bundle]);
    await this.call("POST /api/policies", { body: { bundle: readFileSync(bundle, "utf8") } });
  }

  async call<Name extends JsonRoute>(
    name: Name,
    request: RequestTo<Name>,
    address: string = this.url,
  ): Promise<ReplyOf<Name>> {
    const { body, ...parts } = request as UrlParts & { body?: unknown };
    const { method, path } = addressOf(name, parts);
    const headers = {
      authorization: `Bearer ${this.#token}`,
      ...(body !== undefined && { "content-type": "application/json" }),
    };
    const sent = { method, headers, body: JSON.stringify(body), signal: new AbortController().signal };
    const reply = await this.http.endpoint(address + path).send(sent);
    if (reply.status !== 200) throw new Error(`${name} failed: ${reply.body}`);
    return JSON.parse(reply.body.toString());
  }
}

async function stop(child: ChildProcess): Promise<void> {
  if (child.kill()) await once(child, "exit");
}
