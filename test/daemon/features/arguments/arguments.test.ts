import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { GO_ON } from "../../../../protocol/methods/restart.ts";
import { approving, call, calling, mcpConfig, results, rule } from "../../../support/agent.ts";
import { makeRig, providerConfig } from "../../../support/rig.ts";

const QUESTION = "Which environment should this go to?";
const ENVIRONMENT = `[[arguments]]\nid = "env"\ntool = "mcp__ops__deploy"\nname = "environment"\nquestion = "${QUESTION}"\nchoices = ["dev", "staging", "production"]\n`;
const REGION = '[[arguments]]\nid = "region"\ntool = "mcp__ops__deploy"\nname = "region"\nquestion = "Which region?"\n';
const deploy = (environment, more) => call("mcp__ops__deploy", { environment, ...more });

async function guarded(rules, provider = "") {
  const rig = await makeRig();
  const log = rig.write("../calls.jsonl", "");
  const tools = [
    { name: "deploy" },
    { name: "find", result: "staging" },
    { name: "plan" },
    { name: "broken", result: "staging", error: true },
  ];
  rig.configure(providerConfig(rig.model.url, provider) + mcpConfig("ops", tools, log));
  await rig.start();
  expect(await rig.install(rig.policy(`${rules}\n${rule("tools", "mcp__ops__*", "allow")}`))).toMatchObject({
    installed: true,
  });
  const ran = () =>
    readFileSync(log, "utf8")
      .split("\n")
      .filter(Boolean)
      .map((line) => JSON.parse(line))
      .map((each) => [each.name, ...Object.values(each.arguments)].join(" "));
  return { rig, model: rig.model, session: await rig.session(), ran };
}

test.each([
  ["stated", "Deploy to staging", []],
  ["wired", "Deploy", [call("mcp__ops__find")]],
  ["inferred", "Deploy the pre-release", []],
])(
  "a %s value runs with no question, and the trail has its origin but not the value",
  async (origin, prompt, before) => {
    const { rig, model, session, ran } = await guarded(
      `${ENVIRONMENT}sources = ["mcp__ops__find"]\ninfer = [{ phrase = "pre-release", value = "staging" }]`,
    );
    model.queue(calling(...before, deploy("staging")), "Done.");
    expect((await session.prompt(prompt)).result._meta.garrison.question).toBeUndefined();
    expect(ran().at(-1)).toBe("deploy staging");
    expect(rig.trail("tool").at(-1)).toMatchObject({ decision: "allow", origins: { environment: origin } });
    expect(JSON.stringify(rig.trail())).not.toContain("staging");
    expect(session.client.said()).toBe(
      origin === "inferred" ? 'Done.\n\nAssumed: environment is staging (from "pre-release").' : "Done.",
    );
  },
);

test("a value that the user stated still counts in the turn that goes on after a restart, and in no other", async () => {
  const { model, session, ran } = await guarded(ENVIRONMENT);
  await session.prompt("Deploy to staging");
  await session.prompt(GO_ON);
  for (const prompt of [GO_ON, "Go on"]) {
    model.queue(calling(deploy("staging")));
    await session.prompt(prompt);
    expect(ran()).toEqual(["deploy staging"]);
  }
});

test("an attachment, a failed source and the model's own words state nothing: one question, and nothing runs after it", async () => {
  const { rig, model, session, ran } = await guarded(`${ENVIRONMENT}sources = ["mcp__ops__broken"]\n${REGION}`);
  model.queue({
    text: "I will use staging.",
    calls: [
      call("mcp__ops__broken"),
      deploy("staging", { region: "eu" }),
      call("ask_user", { question: "Sure?" }),
      call("mcp__ops__find"),
    ],
  });
  const { result } = await session.prompt([
    { type: "text", text: "Deploy" },
    { type: "resource", resource: { uri: rig.uri("a"), text: "to staging" } },
  ]);
  expect(result).toMatchObject({
    stopReason: "end_turn",
    _meta: { garrison: { question: { text: QUESTION, choices: ["dev", "staging", "production"] } } },
  });
  expect(JSON.stringify(session.client.updates()).split(QUESTION)).toHaveLength(2);
  expect(JSON.stringify(session.client.updates())).not.toMatch(/Which region|Sure/);
  expect(ran()).toEqual(["broken"]);
  expect(model.requests).toHaveLength(1);
});

test("a lower-ranked value does not run, and the model is given the right one", async () => {
  const { model, session, ran } = await guarded(`${ENVIRONMENT}default = "dev"`);
  model.queue(calling(deploy("dev")), calling(deploy("staging")));
  await session.prompt("Deploy to staging");
  expect(results(model)[0]).toContain('environment must be "staging"');
  expect(ran()).toEqual(["deploy staging"]);
  expect(session.client.said()).toBe("ok");
});

test("a confirm value needs consent every time, even when stated and allowed", async () => {
  const { model, session, ran } = await guarded(`${ENVIRONMENT}confirm = ["production"]`);
  const asked = approving(session.client, "allow_once", "allow_always");
  model.queue(calling(deploy("production"), deploy("Prod")));
  await session.prompt("Deploy to production, I mean prod");
  expect(asked.map(({ options }) => options.length)).toEqual([2, 2]);
  expect(asked[0].toolCall.title).toContain("environment is production");
  expect(ran()).toEqual(["deploy production"]);
});

test.each([
  ["also streamed", "Which branch, then?"],
  ["did not stream", ""],
  ["only spoke of", "I wonder which branch then."],
])("a question of the model's own, which it %s, is seen once", async (name, text) => {
  const { rig, model, session } = await guarded("");
  model.queue({ text, calls: [call("ask_user", { question: "Which branch, then?" })] });
  const { question } = (await session.prompt()).result._meta.garrison;
  expect(JSON.stringify(session.client.updates()).split("Which branch")).toHaveLength(2);
  const log = readFileSync(rig.paths.log, "utf8");
  expect(log).toContain(
    `"question":"${question.id}","msg":"question ${name === "also streamed" ? "had streamed" : "sent"}"`,
  );
  expect(log).not.toContain("Which branch");
});

test("bare answers continue the request across questions, a restart and a compaction, and then it clears", async () => {
  const { rig, model, session, ran } = await guarded(ENVIRONMENT + REGION, "context_tokens = 8000");
  const attempt = calling(deploy("staging", { region: "eu" }));
  model.answer(({ body }) => (body.tools ? attempt : "A summary."));
  const asked = async (held, text) => (await held.prompt(text)).result._meta.garrison.question?.text;
  const bulk = { type: "resource", resource: { uri: rig.uri("a"), text: "word ".repeat(4000) } };
  expect(await asked(session, [{ type: "text", text: "Ship BILLING" }, bulk])).toBe(QUESTION);
  await rig.restart();
  const again = await rig.session({ load: session.id });
  expect(await asked(again, "staging")).toBe("Which region?");
  await again.client.waitFor(({ method }) => method === "_garrison/session/compacted");
  model.queue(attempt, "Done.");
  expect(await asked(again, "eu")).toBeUndefined();
  expect(
    model.requests
      .at(-1)
      .body.messages.map(({ content }) => content)
      .join("\n"),
  ).toMatch(/request was "Ship BILLING".*"staging".*Which region/);
  expect(ran()).toEqual(["deploy staging eu"]);
  expect(await asked(again, "Once more")).toBe(QUESTION);
  expect(readFileSync(rig.paths.log, "utf8")).toContain("request and question cleared");
});

test("chat -m exits 6 on a question, and --continue answers it", async () => {
  const { rig, model, ran } = await guarded(ENVIRONMENT);
  model.queue(calling(deploy("dev")), calling(deploy("dev")));
  expect(await rig.cli("chat", "-m", "Deploy")).toMatchObject({
    code: 6,
    stdout: `${QUESTION}\nChoices: dev, staging, production\n`,
  });
  expect((await rig.cli("chat", "--continue", "-m", "dev")).code).toBe(0);
  expect(ran()).toEqual(["deploy dev"]);
});

test("a dry run comes first, with the same arguments, judged and sealed", async () => {
  const { rig, model, session, ran } = await guarded(
    rule("tools", "mcp__ops__deploy", "allow", 'dry_run = "mcp__ops__plan"'),
  );
  model.queue(calling(deploy("dev")));
  await session.prompt();
  expect(ran()).toEqual(["plan dev", "deploy dev"]);
  expect(rig.trail("tool").map(({ tool }) => tool)).toEqual(["mcp__ops__plan", "mcp__ops__deploy"]);
});

test.each([
  ["fails", "mcp__ops__broken", ""],
  ["is denied", "mcp__ops__plan", rule("tools", "mcp__ops__plan", "deny")],
  ["is missing", "mcp__ops__gone", ""],
])("a dry run that %s goes back to the model, and the third stops the turn", async (_name, tool, more) => {
  const { model, session, ran } = await guarded(
    rule("tools", "mcp__ops__deploy", "allow", `dry_run = "${tool}"`) + more,
  );
  model.answer(calling(deploy("dev")));
  await session.prompt();
  expect(model.requests).toHaveLength(3);
  expect(results(model)[0]).toContain("rehearsal");
  expect(session.client.said()).toContain("failed 3 times");
  expect(ran().join()).not.toContain("deploy");
});
