import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { whyPersonal } from "../../../../daemon/features/contexts/filter.ts";
import { formatContext, parseContext } from "../../../../protocol/contexts/file.ts";
import { saveContext } from "../../../../protocol/methods/context.ts";
import { approving, call, calling, gitIn, results, rule } from "../../../support/agent.ts";
import { startRig, TOKEN } from "../../../support/rig.ts";

const BILLING = {
  name: "Billing job stalls",
  description: "Why the nightly run hangs",
  body: "It waits on a lock in staging; see /home/someone/notes.",
  routingQuestions: ["why are the invoices late QUESTIONMARK", "nightly billing run never finishes"],
  routingEntities: ["ledger-sync"],
};

async function started() {
  const made = await startRig();
  const { client, id: sessionId } = made.session;
  const rpc = (method, params) => client.call(`_garrison/context/${method}`, { sessionId, ...params });
  return { ...made, rpc, stored: async () => (await rpc("export")).contexts };
}

const byTool =
  (prompt) =>
  async ({ model, session }, draft) => {
    approving(session.client, "allow_once");
    model.queue(calling(call("save_context", draft)));
    await session.prompt(prompt);
    return results(model).at(-1);
  };

/** Each saves a draft, and gives what it reported. */
const SURFACES = {
  "the method": async ({ rpc }, draft) => JSON.stringify(await rpc("save", draft)),
  "the tool": byTool("Remember this"),
  "/save": byTool("/save"),
  "the command": async ({ rig }, { name, description, body, routingQuestions = [], routingEntities = [] }) => {
    const lists = [
      ...routingQuestions.flatMap((each) => ["--question", each]),
      ...routingEntities.flatMap((each) => ["--entity", each]),
    ];
    return (await rig.cli("context", "save", name, "--description", description, "--body", body, ...lists)).stderr;
  },
  "an import": async ({ rig }, draft) =>
    (await rig.cli("context", "import", rig.write("c.md", formatContext(draft)))).stderr,
};

test.each(Object.keys(SURFACES))(
  "%s stores both lists, keeps them when left out or emptied, filters and redacts",
  async (surface) => {
    const made = await started();
    const save = (draft) => SURFACES[surface](made, draft);
    await save(BILLING);
    const [{ id }] = await made.stored();
    expect(await made.stored()).toMatchObject([BILLING]);

    const reported = await save({
      name: BILLING.name,
      description: "New",
      body: `Use ${TOKEN}`,
      routingQuestions: ["ask ann@example.com"],
    });
    expect(reported).toMatch(/ann@example.com.*email address/);
    expect(await made.stored()).toMatchObject([
      { ...BILLING, id, description: "New", body: expect.stringMatching(/^Use \[REDACTED:github/) },
    ]);
    await save({ ...BILLING, routingQuestions: [], routingEntities: ["BILL-", TOKEN] });
    expect(await made.stored()).toMatchObject([
      { ...BILLING, routingEntities: ["BILL-", expect.stringContaining("REDACTED")] },
    ]);
    expect(
      JSON.stringify(made.session.client.received.filter(({ method }) => method)) + made.rig.leaks(),
    ).not.toContain("QUESTIONMARK");
  },
);

test("every surface that instructs gives both lists and all their rules", async () => {
  const { rig, model, session } = await started();
  expect(
    (await session.client.waitForUpdate("available_commands_update")).params.update.availableCommands,
  ).toContainEqual(expect.objectContaining({ name: "save" }));
  await session.prompt("/save the billing fix");
  const { tools, messages } = model.requests[0].body;
  const help = (await rig.cli("context", "save", "--help")).stdout;
  for (const text of [
    tools.find((tool) => tool.function.name === "save_context").function.description,
    messages.at(-1).content,
    help,
    saveContext.params.description,
  ]) {
    for (const words of [
      "routingQuestions",
      "10 to 15",
      "routingEntities",
      "never shown",
      "left out is kept",
      "paths, host names, user names, personal names, email addresses",
    ]) {
      expect(text.replace(/\s+/g, " ")).toContain(words);
    }
  }
});

test.each([
  ...[
    "mail Ann.Lee+x@corp.example",
    "/home/ann/src",
    "in /Users/ann",
    "~/src/app",
    "~ann/notes",
    "/root/.bashrc",
    "$HOME/bin",
    "file:///home/ann/a",
    "文件在/home/ann/a",
  ],
  ...[
    "/mnt/c/Users/ann",
    "/mnt/c/users/ann",
    "-I/home/ann/inc",
    "vscode://file/home/ann/a",
    "../../home/ann/a",
    "/Volumes/HD/Users/ann",
    "/srv/people/me/src",
    "C:\\src\\app",
    "d:/work",
    "\\\\server\\share",
    "//nas/share",
    "%USERPROFILE%\\a",
  ],
])("%s is dropped", (entry) => {
  expect(whyPersonal(entry, "/srv/people/me")).toBeDefined();
});

test.each([
  ...[
    "@scope/pkg",
    "/api/v2/orders",
    "std::io",
    "root cause",
    "react@18.2.0",
    "git@github.com:acme/app",
    "icon@2x.png",
    "getty@tty1.service",
    "/api/home/feed",
  ],
  ...[
    "src/home/Page.tsx",
    "/users/42",
    "/Users/{id}",
    "//src/app:main",
    "pkg@1.0.0-beta.rc",
    "/home",
    "/rootfs",
    "https://a.example/home/x",
    "takes ~5 min",
    "\\d+",
    "Error: a",
    "HEAD~1/x",
  ],
])("%s is kept", (entry) => {
  expect(whyPersonal(entry, "/root")).toBeUndefined();
});

test("only an explicit option clears a list; limits are refused; list and show leave the lists out", async () => {
  const { rig, rpc, stored } = await started();
  await rpc("save", BILLING);
  await expect(rpc("save", { ...BILLING, body: "x".repeat(32_001) })).rejects.toMatchObject({
    code: -32602,
    message: expect.stringContaining("32000"),
  });
  for (const args of [["list"], ["show", BILLING.name], ["search", "invoices", "late"]]) {
    for (const json of [[], ["--json"]])
      expect((await rig.cli("context", ...args, ...json)).stdout).toMatch(
        /^(?!.*(QUESTIONMARK|ledger-sync)).*Billing job/s,
      );
  }
  await rig.cli("context", "save", BILLING.name, "--clear-questions");
  expect(await stored()).toMatchObject([{ ...BILLING, routingQuestions: [] }]);
  await rig.cli(
    "context",
    "save",
    BILLING.name,
    "--clear-entities",
    "--body-file",
    rig.write("b.md", "\ufeffInvoices wait."),
  );
  expect(await stored()).toMatchObject([{ body: "Invoices wait.", routingEntities: [] }]);
  await rig.cli("context", "save", "Billing export", "--body", "Invoices wait too.");
  const matches = async (...flags) => (await rig.cli("context", "search", "billing", "--json", ...flags)).json.matches;
  expect([(await matches()).length, (await matches("--limit", "1")).length]).toEqual([2, 1]);
  expect((await rig.cli("context", "remove", BILLING.name)).code).toBe(0);
  expect((await rig.cli("context", "remove", BILLING.name)).code).toBe(2);
  expect(await rpc("search", { query: "ledger-sync" })).toEqual({ verdict: "none", matches: [] });
});

test("contexts belong to a project, its worktrees and subfolders included, and outlive a restart", async () => {
  const { rig, rpc } = await started();
  await rpc("save", { name: "Before git", description: "", body: "" });
  const git = gitIn(rig);
  for (const args of [
    ["init", "-q"],
    ["commit", "-qm", "a", "--allow-empty"],
    ["worktree", "add", "-q", "../tree"],
  ])
    git(...args);
  for (let number = 0; number < 30; number++) await rpc("save", { name: `Other ${number}`, description: "", body: "" });
  await rpc("save", { ...BILLING, name: "Zed billing" });
  expect(await rpc("show", { name: "Before git" })).toMatchObject({ name: "Before git" });
  await rig.restart();
  const found = async (folder) => {
    mkdirSync(join(rig.user, folder), { recursive: true });
    const { client, id } = await rig.session({ cwd: join(rig.user, folder) });
    return (await client.call("_garrison/context/search", { sessionId: id, query: "ledger-sync" })).matches.length;
  };
  expect([await found("tree"), await found("project/sub"), await found("other")]).toEqual([1, 1, 0]);
});

test("an export imports as it was, whatever the names, also after a CRLF checkout; one bad file imports none", async () => {
  const { rig, rpc, stored } = await started();
  const odd = [
    BILLING,
    ...['../../a "b"\n+++', "账单", "A", "a"].map((name) => ({ ...BILLING, name, body: "+++\nline\n" })),
  ];
  for (const draft of odd) await rpc("save", draft);
  const contents = async () => (await stored()).map(({ id, updatedAt, ...rest }) => rest);
  const before = await contents();
  await rig.cli("context", "export", "out");
  const files = readdirSync(join(rig.project, "out")).map((name) => join(rig.project, "out", name));
  expect(files).toHaveLength(5);
  for (const file of files) writeFileSync(file, `\ufeff${readFileSync(file, "utf8").replaceAll("\n", "\r\n")}`);
  for (const { name } of odd) await rpc("remove", { name });
  expect((await rig.cli("context", "import", "out", rig.write("bad.md", "# No header"))).code).toBe(2);
  expect(await contents()).toEqual([]);
  expect((await rig.cli("context", "export", "out")).stderr).toContain("5 files");
  await rig.cli("context", "import", "out");
  expect(await contents()).toEqual(before);
  expect(() => parseContext(Buffer.from('+++\nname = "a"\nroutingQuestion = []\n+++\n'), "c.md")).toThrow(
    /c.md:3: unknown key.*routingQuestions/,
  );
});

test("a clear winner is attached once, named to the user and sealed by id, and is never the user's own words", async () => {
  const { rig, model, session, rpc } = await started();
  const { id } = await rpc("save", BILLING);
  await rig.install(
    rig.policy(`${rule("tools", "glob", "allow")}[[arguments]]\nid = "a"\ntool = "glob"\nname = "pattern"`),
  );
  await session.prompt("Thanks, that is all");
  expect(rig.leaks()).not.toContain("waits on a lock");
  await session.prompt("The nightly billing run never finishes");
  expect(session.client.said()).toContain('Using the saved context "Billing job stalls"');
  model.queue(calling(call("glob", { pattern: "staging" })));
  expect((await session.prompt("nightly billing run never finishes")).result._meta.garrison.question).toBeDefined();
  expect(model.requests.at(-1).raw.split("waits on a lock")).toHaveLength(2);
  expect(rig.trail("turn").map(({ context }) => context)).toEqual([undefined, id, id]);
  expect(rig.leaks()).not.toContain("QUESTIONMARK");
});

test("close matches are offered by name, and search_contexts reads one", async () => {
  const { model, session, rpc } = await started();
  for (const name of ["Billing in Europe", "Billing in Asia"])
    await rpc("save", { ...BILLING, name, body: `BODY of ${name}` });
  model.queue(calling(call("search_contexts", { query: "Billing in Asia" })));
  await session.prompt("The nightly billing run never finishes");
  expect(session.client.said()).toMatch(/may help.*Billing in .*Billing in /);
  expect(model.requests[0].raw).not.toContain("BODY");
  expect(results(model)[0]).toMatch(/BODY of Billing in Asia.*"Billing in Europe"/s);
});

test("an offered name attaches its context, even when another name holds it", async () => {
  const { model, session, rpc } = await started();
  for (const name of ["Release", "Release EU"]) await rpc("save", { ...BILLING, name, body: `BODY of ${name}.` });
  await session.prompt('use "Release"');
  expect(model.requests[0].raw).toContain("BODY of Release.");
});
