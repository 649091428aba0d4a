import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type IncomingMessage, request } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { type AddressInfo, connect, type Socket } from "node:net";
import { pipeline } from "node:stream";

export interface TestProxy {
  /** Without credentials. */
  readonly url: string;
  /** The target is `host:port` for a CONNECT, and otherwise a whole URL. */
  readonly requests: { method: string; target: string; headers: IncomingHttpHeaders }[];
  close(): Promise<void>;
}

export interface ProxyOptions {
  /** `user:password`. Any other login gets 407. */
  readonly login?: string;
  readonly tls?: { key: string; cert: string };
}

/** Tunnels and forwards. It takes only the port from a target, so nothing can leave 127.0.0.1. */
export async function startProxy({ login, tls }: ProxyOptions = {}): Promise<TestProxy> {
  const requests: TestProxy["requests"] = [];
  const sockets = new Set<Socket>();
  const server = tls ? createTlsServer(tls) : createServer();

  function admits({ method = "", url = "", headers }: IncomingMessage): boolean {
    requests.push({ method, target: url, headers });
    return !login || headers["proxy-authorization"] === `Basic ${Buffer.from(login).toString("base64")}`;
  }

  server.on("connection", (socket: Socket) => sockets.add(socket));
  server.on("connect", (incoming: IncomingMessage, client: Socket) => {
    client.on("error", () => client.destroy());
    if (!admits(incoming)) return void client.end("HTTP/1.1 407 Proxy Authentication Required\r\n\r\n");
    const upstream = connect(Number(incoming.url?.split(":").at(-1)), "127.0.0.1", () => {
      client.write("HTTP/1.1 200 Connection Established\r\n\r\n");
      pipeline(client, upstream, client, () => upstream.destroy());
    });
    upstream.once("error", () => client.end("HTTP/1.1 502 Bad Gateway\r\n\r\n"));
  });
  server.on("request", (incoming: IncomingMessage, response) => {
    if (!admits(incoming)) return void response.writeHead(407).end();
    const { port, pathname, search } = new URL(incoming.url ?? "");
    const { "proxy-authorization": _, ...headers } = incoming.headers;
    const options = {
      host: "127.0.0.1",
      port,
      path: pathname + search,
      method: incoming.method,
      headers,
      agent: false,
    };
    const upstream = request(options, (answer) => {
      pipeline(answer, response.writeHead(answer.statusCode ?? 502, answer.headers), () => upstream.destroy());
    });
    upstream.on("error", () => (response.headersSent ? response.destroy() : response.writeHead(502).end()));
    response.on("close", () => upstream.destroy());
    incoming.pipe(upstream);
  });

  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `${tls ? "https" : "http"}://127.0.0.1:${(server.address() as AddressInfo).port}`,
    requests,
    close: () =>
      new Promise((resolve) => {
        server.close(() => resolve());
        for (const socket of sockets) socket.destroy();
      }),
  };
}
