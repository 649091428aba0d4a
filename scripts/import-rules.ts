import { posix } from "node:path";

/** Each top folder may import itself and those listed. */
const TOPS: Readonly<Record<string, readonly string[]>> = {
  system: [],
  protocol: ["system"],
  daemon: ["protocol", "system"],
  hub: ["protocol", "system"],
  clients: ["protocol", "system"],
};

/** Each of the daemon's layers may import those after it. Folders that share a layer may not import each other. */
const LAYERS: readonly (readonly string[])[] = [
  ["main.ts"],
  ["compose"],
  ["server"],
  ["sessions", "completion", "gateway", "hub"],
  ["admission"],
  ["models", "tools", "budget", "features"],
  ["sandbox", "policy"],
  ["trail"],
  ["store"],
  ["conversation"],
];

/** These imports cross the lines above on purpose. */
const EXCEPTIONS: readonly (readonly [from: string, to: string])[] = [
  ["clients/cli/commands/serve.ts", "daemon/main.ts"],
  ["clients/cli/hub/load.ts", "hub/main.ts"],
  ["clients/cli/commands/lsp.ts", "clients/lsp/server.ts"],
  ["daemon/features/", "daemon/tools/define.ts"],
];

/** A file under a key may be imported only from under that key or from the places listed. */
const GUARDED: Readonly<Record<string, readonly string[]>> = {
  // Only admission reaches a model, and it hands out none.
  "daemon/models/": ["daemon/admission/model/"],
  "daemon/admission/model/upstream.ts": ["daemon/admission/model/"],
  "daemon/admission/model/meter.ts": ["daemon/admission/model/"],
  // Only admission runs a tool. The composition lists them for it.
  "daemon/tools/": ["daemon/admission/tool/", "daemon/compose/sessions.ts"],
  "daemon/admission/tool/catalogue.ts": ["daemon/admission/tool/"],
  "daemon/sandbox/": ["daemon/tools/", "daemon/admission/", "daemon/compose/"],
  // Everything else reads the policy through its work or its session.
  "daemon/policy/policies.ts": ["daemon/policy/", "daemon/hub/", "daemon/compose/"],
  "daemon/policy/state.ts": ["daemon/policy/"],
  "system/net/client.ts": [
    "system/net/",
    "daemon/compose/storage.ts",
    "daemon/admission/model/index.ts",
    "daemon/hub/",
    "daemon/models/",
    "daemon/policy/poller.ts",
    "daemon/sandbox/",
    "daemon/tools/mcp/",
    "daemon/trail/shipping/",
    "clients/cli/hub/",
    "hub/demo/",
  ],
  "system/net/connector.ts": ["system/net/", "daemon/sandbox/"],
  // The verifier's fast path stays behind the one check that falls back on the plain one.
  "protocol/trail/fast-line.ts": ["protocol/trail/chain.ts"],
  "protocol/trail/plain-json.ts": ["protocol/trail/fast-line.ts"],
};

/** The folders under a key may import nothing under the places listed. */
const BARRED: Readonly<Record<string, readonly string[]>> = {
  "daemon/sandbox/": ["daemon/conversation/", "daemon/store/", "daemon/trail/"],
};

/** Only the places listed may use these packages. */
const PACKAGES: readonly (readonly [name: RegExp, users: readonly string[]])[] = [
  [/^(undici|(node:)?(https?|http2|tls))$/, ["system/net/", "daemon/sandbox/proxy.ts", "daemon/gateway/"]],
  [/^better-sqlite3$/, ["daemon/store/", "system/sqlite/", "hub/store/"]],
  [/^(fastify|@fastify\/.*|fastify-type-provider-zod)$/, ["hub/http/"]],
  [/^(kysely|pg|openid-client)$/, ["hub/"]],
  [/^(preact|uplot)(\/|$)/, ["clients/console/"]],
  [/^vscode-jsonrpc(\/node)?$/, ["protocol/rpc/"]],
  [/^@modelcontextprotocol\//, ["daemon/tools/mcp/", "clients/cli/"]],
  // These are private files of their packages. uPlot's style sheet is public, though it lies in dist/.
  [/^undici\/|\/(lib|dist|src)\/(?!uPlot\.min\.css$)/, []],
];

/** This file runs in a browser, which has no other way to call the hub. */
const BROWSER_CLIENT = "clients/console/api.ts";
const GLOBAL_FETCH = /(?<![\w#.]|function |async )fetch\(|\bglobalThis\.fetch\b/;

/** This maps each source file's path from the project's root to its text. */
export type Sources = ReadonlyMap<string, string>;

export function importViolations(sources: Sources): string[] {
  const graph = new Map([...sources].map(([file, text]) => [file, localImports(file, text)]));
  const broken = [...sources].flatMap(([file, text]) =>
    [
      ...(graph.get(file) ?? []).filter((target) => !mayImport(file, target)),
      ...specifiersOf(text).filter((name) => !name.startsWith(".") && !mayUse(file, name)),
      ...(GLOBAL_FETCH.test(text) && file !== BROWSER_CLIENT ? ["the global fetch"] : []),
    ].map((target) => `${file} may not import ${target}`),
  );
  return [...broken, ...cycles(graph)];
}

/** Type imports count too: a layer must not know what lies above it. */
function specifiersOf(text: string): string[] {
  return [...text.matchAll(/\b(?:from|import|require)\s*\(?\s*"([^"\s]+)"/g)].map(([, specifier = ""]) => specifier);
}

function localImports(file: string, text: string): string[] {
  return specifiersOf(text)
    .filter((specifier) => /^\..*\.tsx?$/.test(specifier))
    .map((specifier) => posix.join(posix.dirname(file), specifier));
}

function mayUse(file: string, name: string): boolean {
  return PACKAGES.every(([pattern, users]) => !pattern.test(name) || isUnder(file, users));
}

function mayImport(file: string, target: string): boolean {
  if (EXCEPTIONS.some(([from, to]) => file.startsWith(from) && target === to)) return true;
  for (const [guarded, users] of Object.entries(GUARDED)) {
    if (target.startsWith(guarded) && !isUnder(file, [guarded, ...users])) return false;
  }
  for (const [folder, barred] of Object.entries(BARRED)) {
    if (file.startsWith(folder) && isUnder(target, barred)) return false;
  }
  const [fromTop = "", fromFolder = "", fromFeature] = file.split("/");
  const [toTop = "", toFolder = "", toFeature] = target.split("/");
  if (fromTop !== toTop) return TOPS[fromTop]?.includes(toTop) ?? false;
  if (fromTop === "clients") return toFolder === fromFolder || toFolder === "sdk";
  if (fromTop !== "daemon") return true;
  if (fromFolder === toFolder) return fromFolder !== "features" || fromFeature === toFeature;
  return layerOf(fromFolder) >= 0 && layerOf(fromFolder) < layerOf(toFolder);
}

function isUnder(file: string, places: readonly string[]): boolean {
  return places.some((place) => file.startsWith(place));
}

function layerOf(folder: string): number {
  return LAYERS.findIndex((layer) => layer.includes(folder));
}

function cycles(graph: ReadonlyMap<string, readonly string[]>): string[] {
  const found: string[] = [];
  const done = new Set<string>();
  const visit = (file: string, path: readonly string[]): void => {
    if (path.includes(file)) found.push(`cycle: ${[...path.slice(path.indexOf(file)), file].join(" -> ")}`);
    if (path.includes(file) || done.has(file)) return;
    for (const target of graph.get(file) ?? []) visit(target, [...path, file]);
    done.add(file);
  };
  for (const file of graph.keys()) visit(file, []);
  return found;
}
