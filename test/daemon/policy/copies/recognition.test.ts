import { expect, test } from "vitest";
import { copyFigures } from "../../../../scripts/quality/copy-figures.ts";
import { pinnedCorpus } from "../../../../scripts/quality/corpus.ts";
import { ENV, lines, prose, SALT, startExcluding } from "../../../support/excluded.ts";

const LICENCE = `/*
 * Copyright 2024 Acme. Licensed under the Apache License, Version 2.0 (the "License");
 * you may not use this file except in compliance with the License.
 *
 * Unless required by applicable law or agreed to in writing, software
 * distributed under the License is distributed on an "AS IS" BASIS,
 * WITHOUT WARRANTIES OR CONDITIONS OF ANY KIND, either express or implied.
 */
`;

test("a paste is recognised in every form that tools give it", async () => {
  const { rig, session, sent } = await startExcluding();
  const text = lines("zebra <é> Ж");
  rig.write("vault/windows.txt", Buffer.from(`\ufeff${text.join("\r\n")}`, "utf16le"));
  const json = JSON.stringify({ text: text.join("\r\n\t"), isError: false });
  const forms = [
    ...["+", "-", "  12\t", "12→", "old/a.txt:3:", "^1a2b3c4 (Test 2024-01-01 10:00:00 +0000  1) ", "\t\t", "> "].map(
      (prefix) => text.map((line) => prefix + line).join("\n"),
    ),
    text.map((line) => `\u001b[32m+${line}\u001b[m`).join("\n"),
    text.join("\r"),
    `Explain this: ${text.join("\r\n")} and tell me if it is fair`,
    json,
    JSON.stringify(json),
    json.replace(/[<>\u0080-\uffff]/g, (each) => `\\u${each.charCodeAt(0).toString(16).padStart(4, "0")}`),
  ];
  for (const form of forms) {
    await session.prompt(form);
    expect(sent(), form).not.toContain("zebra");
  }
  expect(sent()).toContain("and tell me if it is fair");
});

test("one line is withheld in a traceback's frame of its own file, and of no other", async () => {
  const { session, sent } = await startExcluding();
  const line = lines("zebra")[4];
  const python = (file) =>
    `Traceback (most recent call last):\n  File "${file}", line 5, in <module>\n    ${line}\nError`;
  const own = python("/srv/app/terms.txt");
  const node = `file:///srv/app/terms.txt:5\n${line}\n    ^\n\nSyntaxError`;
  for (const form of [own, own.replaceAll("\n", "\r\n"), JSON.stringify({ stderr: own }), node]) {
    await session.prompt(form);
    expect(sent(), form).not.toContain("zebra");
  }
  await session.prompt(python("/srv/app/public_terms.txt"));
  expect(sent()).toContain("zebra");
});

test("a small file of settings is withheld, and its secret value also alone and in a completion", async () => {
  const { rig, session, sent, use } = await startExcluding();
  await session.prompt(ENV);
  expect(sent()).not.toContain("orders-primary");
  rig.write("src/hook.js", `verify(body, "${SALT}");\n`);
  expect(await use("read_file", { path: "src/hook.js" })).toMatch(/verify\(body, "\[REDACTED:excluded:\w{8}\]"\)/);
  expect(await (await rig.session()).complete({ prefix: `verify(body, "${SALT}");\n` })).toMatchObject({
    outcome: "served",
    withheld: [expect.stringContaining('".env"')],
  });
  expect(rig.leaks()).not.toContain(SALT);
});

test("a value is found at any offset, and at either end of a text", async () => {
  const { rig, session, model } = await startExcluding();
  rig.write(".env.local", "SALT=pim3nto4\n");
  for (const before of ["", "(", "f(", "Жf(", "use(", "used("]) {
    await session.prompt(`${before}pim3nto4`);
    expect(model.requests.at(-1).body.messages.at(-1).content).toMatch(/\[REDACTED:excluded:\w{8}\]$/);
  }
});

test("a row of marks goes with the copy that it stands beside, and any other stays", async () => {
  const { rig, session, sent } = await startExcluding();
  const [dashes, stars] = ["-", "*"].map((mark) => mark.repeat(70));
  rig.write("vault/banner.txt", `#${dashes}\n${prose("heron")}#${dashes}\n`);
  await session.prompt(`#${dashes}\n${prose("heron")}#${dashes}\n${"These words are mine.\n".repeat(9)}${stars}`);
  expect([sent().includes(dashes), sent().includes(stars)]).toEqual([false, true]);
});

test("a copy on the edge of a completion's window is withheld", async () => {
  const { rig, session } = await startExcluding();
  const [prefix, suffix] = [prose("zebra") + "x\n".repeat(1950), "y\n".repeat(460) + prose("zebra")];
  expect((await session.complete({ prefix, suffix })).outcome).toBe("served");
  expect(rig.leaks()).not.toContain("zebra");
});

test("ordinary values, a template's text, licence headers and imports pass", async () => {
  const { rig, session, model } = await startExcluding();
  const template = "API_URL=https://api.sandbox.acme.example/v1/orders\nAPI_KEY=sample4Key9For2Local7Use\n";
  const imports = ["fs", "path", "crypto", "events"]
    .map((name) => `import * as ${name} from "node:${name}";\n`)
    .join("");
  rig.write(".env.example", template);
  rig.write(".env.local", template);
  rig.write(".env.test", "PORT=3000\nNODE_ENV=development\n");
  rig.write("vault/price.js", `${LICENCE}${imports}export const margin = 0.4;\n`);
  for (const text of ["PORT=3000\nNODE_ENV=development\n", template, `${LICENCE}${imports}export const open = 1;\n`]) {
    await session.prompt(text);
    expect(model.requests.at(-1).body.messages.at(-1).content).toBe(text);
  }
  expect(rig.trail("withheld")).toEqual([]);
});

test.each([
  ["import {", '} from "./errors.js";'],
  ["const {", '} = require("./errors");'],
  ["from .errors import (", ")"],
  ["use crate::errors::{", "};"],
])("an import that is spread over lines after %s passes, and the code below it does not", async (opening, closing) => {
  const { rig, use } = await startExcluding();
  const names = ["Declined", "Expired", "Disputed", "Refunded"].map(
    (name) => `  PaymentWas${name}ByTheCardIssuerError,\n`,
  );
  const imports = `${opening}\n${names.join("")}${closing}\n`;
  rig.write("vault/price.js", imports + prose("heron"));
  rig.write("src/open.js", imports);
  expect((await use("read_file", { path: "src/open.js" })).trim()).toBe(imports.trim());
  rig.write("src/copy.js", prose("heron"));
  expect(await use("read_file", { path: "src/copy.js" })).not.toContain("heron");
});

test("an excluded dist/ or dependency does not withhold src/", async () => {
  const { rig, use } = await startExcluding();
  for (const folder of ["src", "dist", "vault/node_modules/a"]) rig.write(`${folder}/a.js`, prose("heron"));
  expect((await use("read_file", { path: "src/a.js" })).match(/heron/g)).toHaveLength(10);
});

test.each([
  ["javascript", "undici/lib/dispatcher/"],
  ["python", "logging/"],
])("real %s meets the targets", async (language, folder) => {
  const sources = pinnedCorpus()[language];
  const excluded = sources.filter(({ name }) => name.includes(folder));
  const permitted = sources.filter((source) => !excluded.includes(source));
  const { withheld, permittedLines, permittedWithheld } = await copyFigures(excluded, permitted);
  expect(Math.min(...Object.values(withheld))).toBeGreaterThanOrEqual(96);
  expect(permittedWithheld / permittedLines).toBeLessThanOrEqual(100 / 100_000);
});

test("code that repeats the ordinary settings of .env passes, and its chosen passwords do not", async () => {
  const { rig, use } = await startExcluding();
  const settings = [
    "DJANGO_SETTINGS_MODULE=shop.settings.local",
    "EMAIL_BACKEND=django.core.mail.backends.console.EmailBackend",
    "ALLOWED_HOSTS=localhost,127.0.0.1,0.0.0.0,localhost:8000",
    "DATABASE_URL=postgres://shop:shop_dev@localhost:5432/shop",
    "CACHE_KEY=products_v2",
    "SSH_KEY=id_ed25519",
    "MAX_TOKEN=10000000",
    "JWT_SECRET=change-me-in-production",
    "ADMIN_PASSWORD=12345678",
    "DB_PASSWORD=SuperSecret123!",
    "SMTP_PASS=correct-horse-battery-staple",
    "SALT=pimento42",
  ];
  rig.write(".env", settings.join("\n"));
  const ordinary = [
    'os.environ.setdefault("DJANGO_SETTINGS_MODULE", "shop.settings.local")',
    'EMAIL_BACKEND = "django.core.mail.backends.console.EmailBackend"',
    'ALLOWED_HOSTS = ["localhost", "127.0.0.1", "0.0.0.0", "localhost:8000"]',
    'use("shop_dev", "products_v2", "id_ed25519", 10000000, 1234567890, "change-me-in-production")',
  ].join("\n");
  rig.write("app.py", ordinary);
  expect(await use("read_file", { path: "app.py" })).toBe(ordinary);
  rig.write("login.py", 'use("SuperSecret123!", "correct-horse-battery-staple", "pimento42", 12345678)');
  expect((await use("read_file", { path: "login.py" })).match(/REDACTED:excluded/g)).toHaveLength(4);
});

test("one short line is withheld behind the name of its own file, and not behind another's", async () => {
  const { rig, session, sent } = await startExcluding();
  rig.write("vault/cards.txt", `${prose("heron")}door code 88213377\n`);
  for (const prefix of ["HEAD:vault/cards.txt:11:", "./vault/cards.txt:", "stash@{0}:cards.txt:"])
    await session.prompt(`${prefix}door code 88213377`);
  expect(rig.leaks()).not.toContain("88213377");
  await session.prompt("src/cards.txt:11:door code 88213377");
  expect(sent()).toContain("88213377");
});
