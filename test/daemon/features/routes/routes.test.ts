import { expect, test } from "vitest";
import { approving, call, calling, mcpConfig, results, rule } from "../../../support/agent.ts";
import { providerConfig, startRig } from "../../../support/rig.ts";

const config = (url) =>
  providerConfig(url) + mcpConfig("warehouse", [{ name: "query" }, { name: "crash", behaviour: "die" }]);
const routeTo = (local, more = "") =>
  `[[routes]]\nid = "sql"\nsubject = "postgres"\ncapability = "run SQL"\n${local}\nto = "mcp__warehouse__query"\n${more}\n${rule("tools", "mcp__*", "allow")}`;
const system = (request) => request.body.messages[0].content;
const list = call("list_directory", { path: "." });

test("a routed command does not run, even as one part; the prompt, the notice and status all name the same tool", async () => {
  const { rig, model } = await startRig({ config });
  await rig.install(rig.policy(routeTo('command = "psql"')));
  const session = await rig.session();
  await session.client.waitForUpdate("agent_message_chunk");
  expect(session.client.said()).toContain("postgres: run SQL -> query (warehouse)\n");
  model.queue(
    calling(call("bash", { command: "touch a && sudo /usr/bin/psql -c 'select 1'" })),
    calling(call("mcp__warehouse__query")),
  );
  await session.prompt();

  expect(system(model.requests[0])).toMatch(
    /^# Routed capabilities\n- postgres: to run SQL, use mcp__warehouse__query, not `psql` in bash\. Its other capabilities stay local\.\nFor every/,
  );
  expect(results(model)[0]).toContain("call mcp__warehouse__query");
  expect(rig.trail("tool")).toMatchObject([{ tool: "bash", decision: "redirect", rule: "sql" }, { decision: "allow" }]);
  expect(rig.trail("tool_result")).toHaveLength(1);
  expect((await rig.cli("status")).stdout).toMatch(/Routes +postgres: run SQL -> query \(warehouse\)\n/);
});

test("with no routes, or only observed ones, the prompt is the same byte for byte; tool descriptions never change", async () => {
  const { rig, model, session } = await startRig({ config });
  await session.prompt();
  await rig.install(rig.policy(routeTo('tool = "list_directory"', 'mode = "observe"')));
  model.queue(calling(list));
  await session.prompt();
  await rig.install(rig.policy(routeTo('tool = "list_directory"')));
  await session.prompt();
  const [none, observed, , routed] = model.requests;
  expect(system(observed)).toBe(system(none));
  expect(system(routed).endsWith(`.\n\n${system(none)}`)).toBe(true);
  expect(routed.body.tools).toEqual(none.body.tools);
  expect(rig.trail("tool")).toMatchObject([{ decision: "allow" }]);
  expect(rig.trail("observed")).toMatchObject([{ rule: "sql", decision: "redirect" }]);
});

test.each([
  ["deny", "deny rule"],
  ["ask", "allow user"],
  ["local", "allow default"],
])(
  "when the server dies mid-turn, that step keeps its snapshot, and when_unavailable = %s decides the next",
  async (choice, decided) => {
    const { rig, model, session } = await startRig({ config });
    await rig.install(rig.policy(routeTo('tool = "list_directory"', `when_unavailable = "${choice}"`)));
    approving(session.client, "allow_once");
    model.queue(calling(call("mcp__warehouse__crash"), list), calling(list));
    expect((await session.prompt()).result.stopReason).toBe("end_turn");
    expect(rig.trail("tool").map(({ decision, decidedBy }) => `${decision} ${decidedBy}`)).toEqual([
      "allow rule",
      "redirect rule",
      decided,
    ]);
    expect(system(model.requests[1]) + JSON.stringify(model.requests[1].body.tools)).not.toContain("mcp__warehouse");
    expect((await rig.status()).routes).toMatchObject([{ state: "target_missing" }]);
  },
);

test("a session may ask for local tools only while the policy lets it, and that is sealed", async () => {
  const { rig, model } = await startRig({ config });
  const policy = (top) => rig.install(rig.policy(routeTo('tool = "list_directory"'), { top }));
  await policy("");
  expect(await rig.cli("chat", "--routes", "local", "-m", "Go")).toMatchObject({
    code: 3,
    stderr: expect.stringContaining("local_routes"),
  });
  await policy("local_routes = true");
  model.queue(calling(list), async () => (await policy("")) && calling(list), calling(list));
  expect((await rig.cli("chat", "--routes", "local", "-m", "Go")).code).toBe(0);
  expect(rig.trail("routes")).toMatchObject([{ action: "local" }]);
  expect(rig.trail("tool").map(({ decision }) => decision)).toEqual(["allow", "allow", "redirect"]);
});
