import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { acpViolations } from "../support/acp-schema.ts";
import { startLlamaServer, startOllama } from "../support/real-servers.ts";
import { GARRISON, makeRig } from "../support/rig.ts";
import { SCRIPTED_FILL_IN, SCRIPTED_GREETING } from "../support/scripted-gguf.ts";

describe.each([
  ["ollama", startOllama],
  ["llama.cpp", startLlamaServer],
])("through the daemon to real %s", (type, start) => {
  let server = { url: "", model: "", close: async () => {} };
  beforeAll(async () => {
    server = await start();
  });
  afterAll(() => server.close());
  const config = () =>
    `[providers.local]\ntype = "${type}"\nbase_url = "${server.url}"\nmodel = "${server.model}"\n[completion]\ndeadline_ms = 60000\n`;

  test("garrison complete gets a completion", async () => {
    const rig = await makeRig({ config });
    rig.write("add.js", "function add(a, b) {\n  \n}\n");
    expect(await rig.cli("complete", "add.js:2:3")).toMatchObject({ code: 0, stdout: `${SCRIPTED_FILL_IN}\n` });
  });

  test("a turn streams, and is sealed with the server's own count of tokens", async () => {
    const rig = await makeRig({ config });
    await rig.serve();
    const session = await rig.session();
    expect((await session.prompt()).result.stopReason).toBe("end_turn");
    expect(session.client.said()).toBe(SCRIPTED_GREETING);
    expect(rig.trail("turn")).toMatchObject([{ outcome: "end_turn", estimated: false }]);
  });

  test("the acpx client takes a turn through garrison acp", async () => {
    const rig = await makeRig({ config });
    await rig.serve();
    const agent = `"${process.execPath}" "${GARRISON}" acp`;
    const args = ["--cwd", rig.project, "--approve-all", "--format", "json", "--agent", agent, "exec", "Hello"];
    const { stdout } = await promisify(execFile)("acpx", args, { env: rig.env });

    const messages = stdout
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
    const asked = (id) => messages.find((message) => message.method && message.id === id)?.method;
    expect(messages.flatMap((message) => acpViolations(message, asked(message.id)))).toEqual([]);
    expect(messages.map(({ params }) => params?.update?.content?.text ?? "").join("")).toBe(SCRIPTED_GREETING);
    expect(messages.at(-1).result.stopReason).toBe("end_turn");
  });
});
