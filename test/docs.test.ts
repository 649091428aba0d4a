import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { buildProgram } from "../clients/cli/program.ts";
import { CODE, DECISION_CODE } from "../protocol/rpc/errors.ts";
import { KINDS } from "../protocol/trail/entries.ts";

const PAGES = [
  "README.md",
  "SECURITY.md",
  "CONTRIBUTING.md",
  ...readdirSync("docs")
    .filter((name) => name.endsWith(".md"))
    .map((name) => `docs/${name}`),
];
const read = (path) => readFileSync(path, "utf8");
const missingFrom = (text, names) => names.filter((name) => !text.includes(name));

function commandsOf(command, path = "garrison") {
  const children = command
    .createHelp()
    .visibleCommands(command)
    .filter((child) => child.name() !== "help");
  return [{ path, command }, ...children.flatMap((child) => commandsOf(child, `${path} ${child.name()}`))];
}

function keysOf(schema) {
  const nested = [
    schema.items,
    schema.additionalProperties,
    ...Object.values(schema.properties ?? {}),
    ...(schema.anyOf ?? []),
  ];
  return [
    ...Object.keys(schema.properties ?? {}),
    ...nested.filter((each) => typeof each === "object").flatMap(keysOf),
  ];
}

test("every command is in the reference, and every flag in the docs", async () => {
  const commands = commandsOf(await buildProgram());
  expect(
    missingFrom(
      read("docs/commands.md"),
      commands.map(({ path }) => path),
    ),
  ).toEqual([]);
  const flags = commands.flatMap(({ command }) =>
    command.options.filter(({ hidden }) => !hidden).map(({ long }) => long),
  );
  expect(missingFrom(PAGES.map(read).join(), flags)).toEqual([]);
});

test("every command's help has an example", async () => {
  const without = commandsOf(await buildProgram()).filter(({ command, path }) => {
    let help = "";
    command.configureOutput({ writeOut: (text) => (help += text) }).outputHelp();
    return !help.includes(`Example:\n  ${path}`);
  });
  expect(without.map(({ path }) => path)).toEqual([]);
});

test.each([
  ["garrison", ["configuration", "providers"]],
  ["policy", ["policy", "content", "rules", "sandbox", "steering"]],
  ["hub", ["hub"]],
])("every key of the %s schema is in %s", (name, pages) => {
  const text = pages.map((page) => read(`docs/${page}.md`)).join();
  const keys = keysOf(JSON.parse(read(`schemas/${name}.schema.json`)));
  expect(keys.length).toBeGreaterThan(15);
  expect(keys.filter((key) => !new RegExp(`[\`.[]${key}[\`.\\]]`).test(text))).toEqual([]);
});

test("every method and error code is in the reference", async () => {
  const families = await Promise.all(
    readdirSync("protocol/methods").map((name) => import(`../protocol/methods/${name.replace(".ts", "")}.ts`)),
  );
  const methods = families.flatMap(Object.values).flatMap((each) => (each?.params ? `\`${each.name}\`` : []));
  expect(methods.length).toBeGreaterThan(20);
  const codes = [...Object.values(CODE), ...Object.entries(DECISION_CODE).flat()].map(String);
  expect(missingFrom(read("docs/protocol.md"), [...methods, ...codes])).toEqual([]);
});

test.each(Object.entries(KINDS))("the trail's page gives every field of a %s entry", (kind, fields) => {
  const ofHub = kind.startsWith("hub_");
  const page = read(ofHub ? "docs/hub.md" : "docs/trail.md");
  // A kind has a section of its own, or else a row.
  const section = page.split(/^##+ /m).find((part) => part.split("\n")[0].includes(`\`${kind}\``));
  const row = section ?? page.split("\n").find((line) => line.startsWith(`| \`${kind}\` |`));
  expect(row).toBeDefined();
  // The pages give these once, for all kinds.
  const shared = ofHub ? ["action", "by", "token"] : ["session", "policy", "team", "remote", "repositories"];
  const own = fields.filter((field) => !shared.includes(field));
  expect(own.filter((field) => !new RegExp(`\`${field}[\`:]`).test(row))).toEqual([]);
});

test("every source file that a page names exists", () => {
  const named = PAGES.flatMap(
    (page) => read(page).match(/(?<=`)(system|protocol|daemon|hub|clients|scripts|test)\/[\w./-]*(?=`)/g) ?? [],
  );
  expect(named.length).toBeGreaterThan(20);
  expect(named.filter((path) => !existsSync(path))).toEqual([]);
});

test("every link leads somewhere, and the README reaches every page", () => {
  const anchors = (path) =>
    [...read(path).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    );
  const broken = PAGES.flatMap((page) =>
    [...read(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)].flatMap(([link, file, anchor]) => {
      const target = file ? join(dirname(page), file) : page;
      return existsSync(target) && (!anchor || anchors(target).includes(anchor)) ? [] : `${page} ${link}`;
    }),
  );
  expect(broken).toEqual([]);
  expect(missingFrom(read("README.md"), PAGES.slice(1))).toEqual([]);
});
