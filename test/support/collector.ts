import { once } from "node:events";
import { createServer } from "node:http";
import { onTestFinished } from "vitest";

/** An OTLP/HTTP collector. `answers` are used first, one for each request; only what it answers with 200 is `held`. */
export async function startCollector() {
  const collector = { url: "", requests: [], held: [], answers: [], standing: {} };
  const server = createServer(async (request, response) => {
    const raw = Buffer.concat(await request.toArray().catch(() => [])).toString();
    if (!request.complete) return;
    const { status = 200, headers = {}, body = "{}", lost, hang } = collector.answers.shift() ?? collector.standing;
    collector.requests.push({ raw, headers: request.headers });
    if (status === 200 && body.startsWith("{") && !hang) collector.held.push(raw);
    if (lost) response.destroy();
    else if (!hang) response.writeHead(status, { "content-type": "application/json", ...headers }).end(body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  collector.url = `http://127.0.0.1:${server.address().port}/v1/logs`;
  const bodies = () =>
    collector.held.flatMap((raw) =>
      JSON.parse(raw).resourceLogs[0].scopeLogs[0].logRecords.map(({ body }) => body.stringValue),
    );
  return Object.assign(collector, { bodies, lines: () => bodies().filter((text) => text.startsWith("{")) });
}
