import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readConfigFiles } from "../../../protocol/config/files.ts";
import { loadConfig } from "../../../protocol/config/load.ts";
import { findPaths } from "../../../protocol/config/paths.ts";
import { configSchema } from "../../../protocol/config/schema.ts";
import { scratchFolder } from "../../support/rig.ts";

function load(content) {
  const home = scratchFolder();
  if (content !== undefined) writeFileSync(join(home, "garrison.toml"), content);
  return { home, ...loadConfig(findPaths({ GARRISON_HOME: home, HOME: "/users/me" }), {}) };
}

const OLLAMA = '[providers.local]\ntype = "ollama"\nmodel = "qwén"\n';

test("with no file, completions use builtin and sessions open under the home folder", () => {
  expect(load()).toMatchObject({
    roots: ["/users/me"],
    completion: { provider: { type: "builtin" }, maxInFlight: 8, deadlineMs: 2000 },
  });
});

test("a lone provider is the default, and paths start at the file or the home folder", () => {
  const config = load(`${OLLAMA}api_key_file = "key"\n[workspace]\nroots = ["~/src", "work"]\n`);
  expect(config.completion.provider).toMatchObject({ fim: "completions", apiKeyFile: join(config.home, "key") });
  expect(config.roots).toEqual(["/users/me/src", join(config.home, "work")]);
});

test.each([
  ['type = "openai"', ["responses", "chat"]],
  ['type = "openai"\nbase_url = "https://api.openai.com/v1/"', ["responses", "chat"]],
  ['type = "openai"\nbase_url = "https://acme.example/v1"', ["chat", "responses"]],
  ['type = "llama.cpp"', ["chat", "responses", "messages"]],
  ['type = "gemini"', ["gemini"]],
  ['type = "ollama"\ndialects = ["messages"]', ["messages"]],
])("%j speaks %j, and with no model is not the default", (table, dialects) => {
  const config = load(`[providers.a]\n${table}\n${OLLAMA}`);
  expect(config.providers[0].dialects).toEqual(dialects);
  expect(config.turnProvider.name).toBe("local");
});

test("a key command's own files are kept from tools, and its interpreter is not", () => {
  const config = load(`${OLLAMA}headers_file = "h"\napi_key_command = ["/bin/sh", "./token.sh", "~/seed", "a.b", "/"]`);
  const files = [join(config.home, "token.sh"), "/users/me/seed"];
  expect(config.turnProvider.apiKeyCommand).toEqual(["/bin/sh", ...files, "a.b", "/"]);
  expect(config).toMatchObject({ keyCommandFiles: files, secretFiles: [join(config.home, "h")] });
});

test("a vendor's usual key goes only to that vendor", () => {
  const openai = '[providers.a]\ntype = "openai"\nmodel = "m"\n';
  expect(load(openai).turnProvider.apiKeyEnv).toBe("OPENAI_API_KEY");
  expect(load(`${openai}base_url = "https://other.example/v1"`).turnProvider.apiKeyEnv).toBeUndefined();
});

test.each([
  ["a BOM and CRLF", `\ufeff${OLLAMA.replaceAll("\n", "\r\n")}`],
  ["UTF-16", Buffer.from(`\ufeff${OLLAMA}`, "utf16le")],
  ["big-endian UTF-16 with no BOM", Buffer.from(OLLAMA, "utf16le").swap16()],
])("a file saved with %s reads the same", (_name, content) => {
  expect(load(content).turnProvider.model).toBe("qwén");
});

test.each([
  [
    `${OLLAMA}\n# note\nbase_ulr = "x"`,
    ':6: unknown key "providers.local.base_ulr". The nearest known key is "base_url".',
  ],
  ["[completon]", ':1: unknown key "completon". The nearest known key is "completion".'],
  ['\ncompletion = { deadline_ms = "2s" }', ':2: "completion.deadline_ms" must be a number'],
  ["[completion]\nmax_in_flight = 0", ':2: "completion.max_in_flight" must be at least 1.'],
  ['default_provider = "a"\n[providers.a]\ntype = "ollama"', "only the gateway can use, because it has no model"],
  ['[completion]\nprovider = "a"\n[providers.a]\ntype = "gemini"\nmodel = "m"', 'of type "openai-compatible" at'],
  [`${OLLAMA}api_key_file = "k"\napi_key_command = ["k"]`, "cannot be set together with api_key_file"],
  [`${OLLAMA}api_key_header = "api-key: x"`, "must be the name of a header"],
  ['[providers.a]\ntype = "gpt"', ':2: "providers.a.type" must be one of "openai"'],
  [`${OLLAMA}base_url = "localhost:11434"`, ':4: "providers.local.base_url" must be a URL'],
  [`${OLLAMA}base_url = "http://me:pw@host"`, "must not hold a user name or a password"],
  [`${OLLAMA}api_key_env = "sk-123"`, "the name of an environment variable, not the key"],
  [`default_provider = "locl"\n${OLLAMA}`, ':1: "default_provider" must name a provider: one of "local", "builtin"'],
  [`${OLLAMA}[providers.b]\ntype = "builtin"`, '"default_provider" must name a provider'],
  ["\ndefault_provider = “a”", /:2: this is not valid TOML.*curly quotes/],
  [Buffer.from(OLLAMA, "latin1"), ":3: this line is not UTF-8"],
  [`#${"x".repeat(4 * 1024 * 1024)}`, "larger than the limit of 4 MiB"],
])("mistake %# is named with its place", (content, message) => {
  expect(() => load(content)).toThrow(message);
});

test("the system's file outranks the user's for trust and workspace, and gives defaults for the rest", () => {
  const [system, home] = [scratchFolder(), scratchFolder()];
  const shared = (name) => `[trust]\nkeys = ["${name}.pub"]\n[workspace]\nroots = ["~/${name}"]\n[completion]\n`;
  writeFileSync(join(system, "g.toml"), `${OLLAMA}${shared("it")}deadline_ms = 5\nmax_in_flight = 3`);
  writeFileSync(join(home, "garrison.toml"), `default_provider = "local"\n${shared("me")}deadline_ms = 9`);
  const paths = { ...findPaths({ GARRISON_HOME: home, HOME: "/users/me" }), systemConfig: join(system, "g.toml") };
  const config = loadConfig(paths, {});
  expect(config).toMatchObject({
    trust: { keys: [join(system, "it.pub")] },
    roots: ["/users/me/it"],
    completion: { deadlineMs: 9, maxInFlight: 3, provider: { name: "local" } },
    warnings: [expect.stringContaining("[trust]"), expect.stringContaining("[workspace]")],
  });
  writeFileSync(paths.systemConfig, "[trsut]");
  expect(config.changed()).toBe(true);
  expect(() => loadConfig(paths, {})).toThrow(`${paths.systemConfig}:1`);
});

test.each([
  ...["model", "models", "fallbacks", "messages", "input", "system", "tools", "max_tokens", "max_output_tokens"],
  ...["n", "stream", "store", "previous_response_id", "MODEL", "maxTokens", "extra_body.model", "options.num_predict"],
])("extra_body may not set %s", (key) => {
  expect(() => load(`${OLLAMA}extra_body.${key} = 1\n`)).toThrow(
    /extra_body.*may not be set, because Garrison decides/,
  );
});

test("no table of the config is lost when the two files are merged", () => {
  const { file } = readConfigFiles(findPaths({ GARRISON_HOME: scratchFolder() }));
  expect(Object.keys(file).sort()).toEqual(Object.keys(configSchema.shape).sort());
});

test("reasoning and extra_body are read", () => {
  const { turnProvider } = load(`${OLLAMA}reasoning = "low"\nextra_body = { top_k = 20, provider = { zdr = true } }\n`);
  expect(turnProvider).toMatchObject({ reasoning: "low", extraBody: { top_k: 20, provider: { zdr: true } } });
});
