import { type ChildProcess, fork } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { buildSync } from "esbuild";
import type { CompleteResult } from "../../protocol/rpc/completion.ts";
import { pinnedCorpus } from "../quality/corpus.ts";
import { ScratchHome } from "../scratch-home.ts";
import { benchPolicy } from "./policy.ts";
import { Wire } from "./wire.ts";

/** Sends the `index`th request, and gives its time in milliseconds. */
export type Contender = (index: number) => Promise<number>;

/** The mock model, the bare relay and a daemon, each in its own process. */
export class Stand {
  readonly home = new ScratchHome();
  readonly #children: ChildProcess[] = [];
  readonly #wires: Wire[] = [];
  readonly #code = pinnedCorpus()
    .javascript.map(({ text }) => text.replaceAll("\r", "").replace(/[\ud800-\udfff]/g, ""))
    .join("\n");
  #mock: ChildProcess | undefined;

  async start(): Promise<{ relay: Contender; governed: Contender }> {
    const { home } = this;
    this.#mock = this.#fork("mock", []);
    const [port] = await once(this.#mock, "message");
    const relaySocket = join(home.folder, "relay.sock");
    await once(this.#fork("relay", [relaySocket, port]), "message");

    const endpoint = `base_url = "http://127.0.0.1:${port}/v1"\n`;
    home.write(
      home.places.config,
      `[providers.mock]\ntype = "openai-compatible"\n${endpoint}model = "mock"\nfim = "completions"\n`,
    );
    home.garrison([
      "policy",
      "install",
      home.write("policy.toml", benchPolicy(endpoint, home.garrison(["enrol", "--json"]).stdout)),
    ]);

    const file = home.write("project/src/billing/invoice.js", "");
    const daemon = await this.#connect(home.places.socket);
    await daemon.call("initialize", { protocolVersion: 1 });
    const opened = await daemon.call<{ sessionId: string }>("session/new", {
      cwd: join(home.folder, "project"),
      mcpServers: [],
    });
    const params = { sessionId: opened.result.sessionId, uri: pathToFileURL(file).href, languageId: "javascript" };
    return {
      relay: this.#contender(await this.#connect(relaySocket), params),
      governed: this.#contender(daemon, params),
    };
  }

  /** The body of the last request that reached the model. */
  async lastBody(): Promise<string> {
    this.#mock?.send("last");
    return (await once(this.#mock as ChildProcess, "message"))[0];
  }

  close(): void {
    for (const wire of this.#wires) wire.close();
    for (const child of this.#children) child.kill();
    this.home.remove();
  }

  // Every request is another 5 KB of real code, so none can come from the cache.
  #contender(wire: Wire, params: object): Contender {
    return async (index) => {
      const cursor = 4000 + ((index * 7919) % (this.#code.length - 5000));
      const text = { prefix: this.#code.slice(cursor - 4000, cursor), suffix: this.#code.slice(cursor, cursor + 1000) };
      const { result, ms } = await wire.call<CompleteResult>("_garrison/complete", { ...params, ...text });
      const { outcome, reason } = result._meta.garrison;
      if (outcome !== "served") throw new Error(`A completion was ${outcome}, not served. ${reason ?? ""}`);
      return ms;
    };
  }

  // Compiled first, so that no loader runs in the process.
  #fork(name: string, args: readonly string[]): ChildProcess {
    const outfile = join(this.home.folder, `${name}.mjs`);
    buildSync({ entryPoints: [`scripts/bench/${name}.ts`], outfile, format: "esm" });
    const child = fork(outfile, args, { execArgv: [], env: this.home.env });
    this.#children.push(child);
    return child;
  }

  async #connect(path: string): Promise<Wire> {
    const wire = await Wire.connect(path);
    this.#wires.push(wire);
    return wire;
  }
}
