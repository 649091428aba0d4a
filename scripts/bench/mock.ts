// An instant model server, in a process of its own. It tells its parent its port, and on request its last body.
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";

const ANSWER = JSON.stringify({
  choices: [{ index: 0, text: "compute(total, rate);", finish_reason: "stop" }],
  usage: { prompt_tokens: 1400, completion_tokens: 6 },
});

let last: Buffer[] = [];
const server = createServer({ keepAliveTimeout: 600_000 }, (request, response) => {
  const chunks: Buffer[] = [];
  request.on("data", (chunk: Buffer) => chunks.push(chunk));
  request.on("end", () => {
    last = chunks;
    response.writeHead(200, { "content-type": "application/json", "content-length": ANSWER.length }).end(ANSWER);
  });
});
server.listen(0, "127.0.0.1", () => process.send?.((server.address() as AddressInfo).port));
process.on("message", () => process.send?.(Buffer.concat(last).toString()));
process.on("disconnect", () => process.exit());
