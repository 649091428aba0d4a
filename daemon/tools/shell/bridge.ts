import type { ChildProcess } from "node:child_process";
import { Server, type Socket } from "node:net";
import type { HttpClientOptions } from "../../net/client.ts";
import { Egress } from "./egress.ts";
import { isLoopback, namesOf, parseHosts, type Target } from "./hosts.ts";
import { createProxy, splice } from "./proxy.ts";

/** Above the ports that Linux hands out, and unlikely to be one that a project's own server wants. */
const PROXY_PORT = 61_380;
const FIRST_UNPRIVILEGED_PORT = 1024;
const MOST_CONNECTIONS = 256;

/**
 * Runs in the sandbox before the command. It listens on the sandbox's loopback and hands the sockets to the daemon,
 * which accepts on them from outside. So no relay stays running, and no Unix socket needs to be reachable.
 */
const LISTEN = `
process.on("disconnect", () => process.exit(0));
(async () => {
  for (const [index, { host, port }] of JSON.parse(process.argv[1]).entries()) {
    await new Promise((next) => {
      const server = require("net").createServer().on("error", next);
      server.listen(port, host, () => process.send(index, server, next));
    });
  }
  process.send("done");
})();`;

/** The channel is closed at both ends before the command starts, so the command can say nothing on it. */
const LAUNCH =
  '(cd / && NODE_OPTIONS= exec "$1" -e "$2" "$3") || exit 126; shift 3; ' +
  'unset NODE_CHANNEL_FD NODE_CHANNEL_SERIALIZATION_MODE; exec "$@" 5<&-';

interface Door extends Target {
  /** Where a direct connection leads. Absent for the proxy. */
  readonly to?: Target;
}

/** One command's way out of its network namespace. */
export class Bridge {
  readonly #egress: Egress;
  readonly #doors: Door[];
  readonly #proxyPort: number;
  readonly #direct: string[];
  readonly #servers: Server[] = [];
  #closed = false;

  constructor(hosts: readonly string[], network: HttpClientOptions) {
    const rules = parseHosts(hosts);
    const loopback = rules.filter(({ host }) => isLoopback(host));
    let port = PROXY_PORT;
    while (loopback.some((rule) => rule.port === port)) port++;
    this.#proxyPort = port;
    this.#egress = new Egress(rules, network);
    this.#doors = [{ host: "127.0.0.1", port }];
    const proxied: string[] = [];
    for (const { host, port = 0 } of loopback) {
      // Nothing can listen on every port, or on a privileged one, so only the proxy reaches these.
      if (port < FIRST_UNPRIVILEGED_PORT) proxied.push(host);
      else {
        const addresses = namesOf(host).filter((name) => name !== "localhost");
        this.#doors.push(...addresses.map((address) => ({ host: address, port, to: { host, port } })));
      }
    }
    this.#direct = namesOf("localhost").filter((name) => !proxied.includes(name));
  }

  environment(): Record<string, string> {
    const url = `http://127.0.0.1:${this.#proxyPort}`;
    const lower = { http_proxy: url, https_proxy: url, all_proxy: url, no_proxy: this.#direct.join(",") };
    const upper = Object.entries(lower).map(([name, value]) => [name.toUpperCase(), value]);
    return { ...lower, ...Object.fromEntries(upper), NODE_USE_ENV_PROXY: "1" };
  }

  /** The process must have its IPC channel on descriptor 5. */
  wrap(command: readonly string[]): string[] {
    return ["/bin/sh", "-c", LAUNCH, "sh", process.execPath, LISTEN, JSON.stringify(this.#doors), ...command];
  }

  attach(child: ChildProcess): void {
    const proxy = createProxy(this.#egress);
    child.on("message", (index, server) => {
      if (!(server instanceof Server)) return void (child.connected && child.disconnect());
      if (this.#closed) return void server.close();
      const to = this.#doors[Number(index)]?.to;
      this.#servers.push(server);
      server.maxConnections = MOST_CONNECTIONS;
      server.on("error", () => {});
      server.on("connection", (client: Socket) => {
        this.#egress.track(client).setNoDelay().allowHalfOpen = true;
        if (!to) return void proxy.emit("connection", client);
        this.#egress.open(to, "https").then(
          ({ socket }) => splice(client, socket),
          () => client.destroy(),
        );
      });
    });
  }

  notes(): string[] {
    return [...this.#egress.notes];
  }

  close(): void {
    this.#closed = true;
    for (const server of this.#servers) server.close();
    this.#egress.close();
  }
}
