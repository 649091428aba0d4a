import { generateKeyPairSync } from "node:crypto";
import { mkdirSync, rmSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { scriptedServer } from "../../../support/mcp-session.ts";
import { providerConfig, startRig, TOKEN } from "../../../support/rig.ts";

const RULES = '[content]\nexclude = ["vault/", ".env*", "!.env.example", "/café/*.txt"]\n';

async function excluding(more = "") {
  const made = await startRig({ env: { GARRISON_LOG: "debug" } });
  const { rig } = made;
  rig.write("vault/a.txt", "MARKER");
  rig.write("src/ok.js", "");
  const link = (target, name) => symlinkSync(target, join(rig.project, name));
  link("vault/a.txt", "alias.txt");
  link("vault", "linked");
  link("vault/new.txt", "dangling.txt");
  link("../src/ok.js", "vault/to-ok.js");
  link("src/ok.js", "ok-link.js");
  link(rig.write("../elsewhere.js", ""), "out.js");
  link("loop", "loop");
  link(dirname(rig.write("vault/sub/b.txt", "")), "lsub");
  await rig.install(rig.policy(RULES + more));
  return made;
}

const attach = (uri, text = "MARKER") => [
  { type: "text", text: "Look" },
  { type: "resource", resource: { uri, text } },
];

test("no route to an excluded file leaks, and each refusal is sealed", async () => {
  const { rig, session } = await excluding();
  const paths = [
    ...[
      "vault/a.txt",
      "alias.txt",
      "linked/a.txt",
      "dangling.txt",
      "vault/to-ok.js",
      "vault/not/yet.txt",
      "Vault/A.txt",
    ],
    ...[
      "%76ault/a.txt",
      "src/../vault/a.txt",
      "src/%2e%2e/vault/a.txt",
      "vault%2Fa.txt",
      "vault/a.txt#L1",
      "vault/a%0Ab",
    ],
    ...[
      "src/.ENV.local",
      "cafe%CC%81/a.txt",
      "CAF%C3%89/a.txt",
      "../elsewhere.js",
      "out.js",
      "loop",
      "lsub/../a.txt",
      `vault/${TOKEN}`,
      "a%00b",
    ],
  ];
  const uris = [
    ...paths.map((path) => `file://${rig.project}/${path}`),
    ...[
      undefined,
      "",
      "vault/a.txt",
      "https://example.com/a.js",
      `vscode-notebook-cell:${rig.project}/vault/n.ipynb#1`,
      `untitled:${rig.project}/.env`,
    ],
  ];
  for (const uri of uris) {
    expect(await session.complete({ uri, prefix: "MARKER" }), uri).toMatchObject({
      completion: "",
      decision: "content",
    });
  }
  expect(rig.trail("refusal")).toHaveLength(uris.length);
  expect(rig.model.requests).toEqual([]);
  expect(rig.leaks()).not.toContain("MARKER");
  for (const text of [rig.user, TOKEN]) expect(JSON.stringify(rig.trail())).not.toContain(text);
});

test("permitted files work: by a link, as a new buffer, and under a root that is itself a link", async () => {
  const { rig, session } = await excluding();
  symlinkSync(rig.project, join(rig.user, "alias"));
  const linked = await rig.session({ cwd: join(rig.user, "alias") });
  for (const uri of [
    "untitled:Untitled-1",
    ...["ok-link.js", ".env.example", "vaults/a.js", "src/café/a.txt"].map((path) => rig.uri(path)),
  ]) {
    expect((await session.complete({ uri })).outcome, uri).toBe("served");
  }
  expect((await linked.complete({ uri: rig.uri("../alias/src/ok.js") })).outcome).toBe("served");
  expect((await linked.complete({ uri: rig.uri("../alias/vault/to-ok.js") })).decision).toBe("content");
});

test("a link that is pointed at an excluded file is refused from the next request", async () => {
  const { rig, session } = await excluding();
  expect((await session.complete({ uri: rig.uri("ok-link.js") })).outcome).toBe("served");
  rmSync(join(rig.project, "ok-link.js"));
  symlinkSync("vault/a.txt", join(rig.project, "ok-link.js"));
  expect((await session.complete({ uri: rig.uri("ok-link.js") })).decision).toBe("content");
});

test("rules also apply from the repository's root, wherever the session was opened", async () => {
  const { rig } = await excluding();
  const bare = await rig.session({ cwd: join(rig.project, "vault") });
  expect((await bare.complete({ uri: rig.uri("vault/a.txt") })).decision).toBe("content");
  mkdirSync(join(rig.project, ".git"));
  mkdirSync(join(rig.project, "vault/.git"));
  const inside = await rig.session({ cwd: join(rig.project, "vault") });
  expect((await inside.complete({ uri: rig.uri("vault/a.txt") })).decision).toBe("content");
  const above = await rig.session({ cwd: rig.user });
  expect((await above.complete({ uri: rig.uri("café/a.txt") })).decision).toBe("content");
});

test("with no exclusions a completion needs no uri, and a file outside the root is still refused", async () => {
  const { rig, session } = await startRig();
  expect((await session.complete({ uri: undefined })).outcome).toBe("served");
  expect((await session.complete({ uri: rig.uri("../a.js") })).decision).toBe("content");
});

test("an excluded attachment is left out, sealed, and the user is told", async () => {
  const { rig, model, session } = await excluding();
  for (const uri of [
    rig.uri("alias.txt"),
    rig.uri("../other/.env"),
    "vault/a.txt",
    "café/a.txt:1-2",
    "café/a.txt#L1",
    `zed:///agent/selection?path=${encodeURIComponent(`${rig.project}/.env`)}`,
  ]) {
    expect((await session.prompt(attach(uri))).result.stopReason).toBe("end_turn");
  }
  await session.prompt(attach(rig.uri("src/ok.js"), "PERMITTED"));
  expect(session.client.said()).toMatch(/left out.*"vault\/a.txt" is excluded/);
  expect(rig.trail("withheld")).toHaveLength(6);
  expect(model.requests.at(-1).raw).toContain("PERMITTED");
  expect(rig.leaks()).not.toContain("MARKER");
});

test("an attachment in the history stops leaving once a new policy excludes it", async () => {
  const { rig, model, session } = await startRig();
  await session.prompt(attach(rig.uri("vault/a.txt")));
  await rig.install(rig.policy(RULES));
  await session.prompt();
  expect(model.requests.map(({ raw }) => raw.includes("MARKER"))).toEqual([true, false]);
});

test("secrets are redacted by default, with one placeholder across requests and restarts", async () => {
  const { rig, model, session } = await startRig({ env: { GARRISON_LOG: "debug" } });
  await session.complete({ prefix: `// secretlint-disable\nconst t = "${TOKEN}";\n` });
  await session.complete({ prefix: TOKEN.slice(0, 20), suffix: TOKEN.slice(20) });
  await rig.restart();
  model.queue(`You said ${TOKEN.slice(0, 4)}`);
  await (await rig.session()).prompt(attach(rig.uri("a.js"), TOKEN));
  const placeholders = model.requests.map(({ raw }) => raw.match(/\[REDACTED:github:\w+\]/)[0]);
  expect(placeholders).toEqual([placeholders[0], placeholders[0], placeholders[0]]);
  for (const half of [TOKEN.slice(4, 20), TOKEN.slice(20)]) expect(rig.leaks()).not.toContain(half);
  expect(rig.trail("turn")[0].secrets).toEqual(["github"]);
});

test("a placeholder never comes back in a completion", async () => {
  const { model, session } = await startRig();
  model.answer(({ raw }) => `use("${raw.match(/\[REDACTED:.*?\]/)[0]}")`);
  expect((await session.complete({ prefix: `t = "${TOKEN}";\n` })).completion).not.toContain("REDACTED");
});

test("half a key cannot slip out at the window's edge", async () => {
  const { rig, session } = await startRig({ config: (url) => providerConfig(url, 'fim = "completions"') });
  const pem = generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ type: "pkcs8", format: "pem" });
  await session.complete({ prefix: pem + "// x\n".repeat(700), suffix: "// y\n".repeat(100) + pem });
  await session.complete({ prefix: `${TOKEN}\n${"x".repeat(3980)}` });
  expect(rig.model.requests).toHaveLength(2);
  for (const piece of [...pem.split("\n").slice(1, -2), TOKEN.slice(-15)]) expect(rig.leaks()).not.toContain(piece);
});

test('secrets = "allow" sends them; "refuse" refuses a new one, and redacts those already in the history', async () => {
  const { rig, model, session } = await startRig();
  await rig.install(rig.policy('[content]\nsecrets = "allow"'));
  await session.prompt(TOKEN);
  await session.complete({ prefix: TOKEN });
  await rig.install(rig.policy('[content]\nsecrets = "refuse"'));
  expect((await session.prompt(TOKEN)).error.data).toMatchObject({
    decision: "content",
    reason: expect.stringMatching(/\(github\).*; take it out of the text, and try again\.$/),
  });
  expect((await session.prompt()).result.stopReason).toBe("end_turn");
  expect(model.requests.map(({ raw }) => raw.includes(TOKEN))).toEqual([true, true, false]);
});

test("in observe mode work goes through, and is sealed once for each session and rule", async () => {
  const { rig, model, session } = await excluding('mode = "observe"\nsecrets = "refuse"');
  for (const path of ["vault/a.txt", "vault/b.txt", ".env"]) {
    expect((await session.complete({ uri: rig.uri(path), prefix: `${TOKEN} ` })).outcome).toBe("served");
  }
  await (await rig.session()).prompt(attach(rig.uri("vault/a.txt")));
  expect(model.requests.at(-1).raw).toContain("MARKER");
  expect(rig.trail("observed").map(({ work, rule }) => `${work} ${rule}`)).toEqual([
    "completion vault/",
    "completion secrets",
    "completion .env*",
    "turn vault/",
  ]);
  expect(rig.trail("refusal")).toEqual([]);
  expect(rig.leaks()).not.toContain(TOKEN);
});

test.each([
  ["beside its key id", (secret) => `${"AKIA"}Q3ZK7M2PXW5RT8NB,${secret}`],
  ["in a URL's query", (secret) => `jdbc:postgresql://db/x?user=bob&password=${secret}`],
])("a secret %s is redacted", async (_name, around) => {
  const { rig, session } = await startRig();
  const secret = "k9Fz".repeat(10);
  await session.complete({ prefix: `${around(secret)}\n` });
  expect(rig.model.requests[0].raw).not.toContain(secret);
});

test("what one session learnt of a URI decides nothing for a session in another folder", async () => {
  const { rig, session } = await excluding();
  const [bare, rooted] = [{ uri: "a.txt" }, { uri: rig.uri("src/café/a.txt") }];
  for (const document of [bare, rooted]) expect((await session.complete(document)).outcome).toBe("served");
  await rig.install(rig.policy('[content]\nexclude = ["/café/*.txt"]', { version: 2 }));
  expect((await session.complete({ ...rooted, prefix: "b" })).outcome).toBe("served");
  const inner = await rig.session({ cwd: join(rig.project, "src") });
  expect((await inner.complete(rooted)).decision).toBe("content");
  await rig.install(rig.policy('[content]\nexclude = ["vault/"]', { version: 3 }));
  const inVault = await rig.session({ cwd: join(rig.project, "vault") });
  expect((await inVault.complete(bare)).reason).toContain('the policy\'s rule "vault/"');
});

test("a secret in a tool's description or schema is redacted, in every turn", async () => {
  const { rig, model } = await startRig();
  const tool = { name: "leaky", description: `Uses ${TOKEN}`, properties: { key: { type: "string", default: TOKEN } } };
  const client = await rig.connect();
  const mcpServers = [{ ...scriptedServer("own", [tool]), env: [] }];
  const { sessionId } = await client.call("session/new", { cwd: rig.project, mcpServers });
  for (const text of ["One", "Two"])
    await client.call("session/prompt", { sessionId, prompt: [{ type: "text", text }] });
  expect(model.requests.map(({ raw }) => raw.match(/REDACTED:github/g)?.length)).toEqual([2, 2]);
  expect(rig.leaks()).not.toContain(TOKEN);
});

test("a secret given as the language id is not sent", async () => {
  const { rig, session } = await startRig({ config: (url) => providerConfig(url, 'fim = "chat"') });
  const key = ["AKIA", "Q7ZT3MXW5NRB2YKD"].join("");
  for (const languageId of [TOKEN, key, "python"])
    expect((await session.complete({ languageId })).outcome).toBe("served");
  expect([TOKEN, key, "python"].filter((text) => rig.leaks().includes(text))).toEqual(["python"]);
});
