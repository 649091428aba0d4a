import { createHash, hash } from "node:crypto";
import { createReadStream, lstatSync, readdirSync, readFileSync, readlinkSync, type Stats } from "node:fs";
import { join, relative } from "node:path";
import ignore, { type Ignore } from "ignore";
import { attempt } from "../../../system/errors.ts";
import { isSettled } from "../../../system/files/settled.ts";
import { Git } from "../../../system/git/git.ts";
import { pacer } from "../../../system/pace.ts";

const PER_PAUSE = 100;
const GIT_MS = 5000;
const SMALL_BYTES = 128 * 1024;
/** A larger file is known by its size and times. */
const HASHED_BYTES = 32 * 1024 * 1024;
const CACHES = /^(\.git|node_modules|__pycache__|\.(pytest|mypy|ruff)_cache|\.nyc_output|\.coverage|\.venv|\.tox)$/;

/**
 * The scope says which files are watched. It is stored, so that editing a .gitignore cannot hide a change afterwards.
 */
export interface Scope {
  /** This holds each folder's .gitignore, as it was at the first snapshot. */
  ignores?: Record<string, string>;
  /** These paths are watched even if ignored. */
  named: string[];
}

export interface FileState extends Pick<Stats, "ino" | "size" | "mtimeMs" | "ctimeMs"> {
  readonly digest: string;
  readonly settled: boolean;
}

/** A listing holds the paths in one folder that its ignore rules leave, as they were at its `stamp`. */
interface Listing {
  readonly stamp: string;
  readonly rules: string;
  readonly paths: readonly string[];
}

/** This cache holds the listings of earlier snapshots, by the folder's path from the root. */
export type Listings = Map<string, Listing>;

/** A snapshot holds each file's state, by its path from the root. */
export type Snapshot = ReadonlyMap<string, FileState>;

export interface SnapshotOptions {
  readonly root: string;
  /** These are Garrison's own files, absolute, which change with every call. */
  readonly skip: readonly string[];
  readonly scope: Scope;
  /** Only files whose stamps differ from these are read. */
  readonly earlier: Snapshot | undefined;
  readonly listings?: Listings;
  readonly signal: AbortSignal | undefined;
}

type Rules = readonly {
  readonly prefix: string;
  /** The key identifies these rules, and those of the folders above. */
  readonly key: string;
  readonly matcher: () => Ignore | undefined;
}[];

/** Returns the digest of every watched file. It follows no link, and fills in the scope's `ignores` if it has none. */
export async function takeSnapshot(options: SnapshotOptions): Promise<Snapshot> {
  const { root, skip, scope, earlier, listings = new Map(), signal } = options;
  const files = new Map<string, FileState>();
  const folders = new Set<string>();
  const ignores = new Map(Object.entries(scope.ignores ?? {}));
  if (!scope.ignores) scope.named = [...new Set([...scope.named, ...(await trackedYetIgnored(root))])];
  const skipped = new Set(skip.map((path) => relative(root, path)));
  const pace = pacer(signal);

  const visit = async (paths: readonly string[], rules: Rules): Promise<void> => {
    let count = 0;
    for (const path of paths) {
      if (count++ % PER_PAUSE === 0) await pace();
      const stats = skipped.has(path) ? undefined : attempt(() => lstatSync(`${root}/${path}`));
      if (stats?.isDirectory()) await enter(`${path}/`, stats, rules);
      else if (stats?.isFile() || stats?.isSymbolicLink()) {
        const known = earlier?.get(path);
        if (known?.settled && sameStamp(known, stats)) files.set(path, known);
        else files.set(path, await pace().then(() => stateOf(join(root, path), stats)));
      }
    }
  };
  const enter = async (prefix: string, stats: Stats, outer: Rules): Promise<void> => {
    folders.add(prefix);
    const own = scope.ignores ? "" : readRules(join(root, prefix, ".gitignore"));
    if (own) ignores.set(prefix, own);
    const text = ignores.get(prefix);
    const rules = text
      ? [{ prefix, key: hash("sha256", `${outer[0]?.key}\0${prefix}\0${text}`), matcher: lazyMatcher(text) }, ...outer]
      : outer;
    const state = { stamp: `${stats.ino} ${stats.ctimeMs}`, rules: rules[0]?.key ?? "" };
    const known = listings.get(prefix);
    const paths =
      known?.stamp === state.stamp && known.rules === state.rules ? known.paths : await list(root, prefix, rules, pace);
    if (isSettled(stats.ctimeMs)) listings.set(prefix, { ...state, paths });
    await visit(paths, rules);
  };

  const top = attempt(() => lstatSync(root));
  if (top) await enter("", top, []);
  for (const path of scope.named) if (!files.has(path) && !folders.has(`${path}/`)) await visit([path], []);
  for (const prefix of listings.keys()) if (!folders.has(prefix)) listings.delete(prefix);
  scope.ignores ??= Object.fromEntries(ignores);
  return files;
}

/** Returns the digest that a snapshot would hold for one file, or null if it would hold none. */
export async function digestAt(path: string): Promise<string | null> {
  const stats = attempt(() => lstatSync(path));
  return stats?.isFile() || stats?.isSymbolicLink() ? (await stateOf(path, stats)).digest : null;
}

export function sameStamp(one: FileState, other: FileState | Stats | undefined): boolean {
  return (
    one.ino === other?.ino && one.size === other.size && one.mtimeMs === other.mtimeMs && one.ctimeMs === other.ctimeMs
  );
}

async function list(root: string, prefix: string, rules: Rules, pace: () => Promise<void>): Promise<string[]> {
  const paths: string[] = [];
  for (const entry of attempt(() => readdirSync(join(root, prefix), { withFileTypes: true })) ?? []) {
    const path = prefix + entry.name;
    if (!CACHES.test(entry.name) && !isIgnored(entry.isDirectory() ? `${path}/` : path, rules)) paths.push(path);
    await pace();
  }
  return paths.sort();
}

function lazyMatcher(text: string): () => Ignore | undefined {
  let matcher: Ignore | undefined;
  return () => (matcher ??= attempt(() => ignore({ ignorecase: false, allowRelativePaths: true }).add(text)));
}

/** The nearest .gitignore with something to say decides. */
function isIgnored(path: string, rules: Rules): boolean {
  for (const { prefix, matcher } of rules) {
    const { ignored, unignored } = matcher()?.test(path.slice(prefix.length)) ?? {};
    if (ignored || unignored) return ignored === true;
  }
  return false;
}

function readRules(path: string): string {
  const stats = attempt(() => lstatSync(path, { throwIfNoEntry: false }));
  return (stats?.isFile() && stats.size <= SMALL_BYTES && attempt(() => readFileSync(path, "utf8"))) || "";
}

async function stateOf(path: string, stats: Stats): Promise<FileState> {
  const { ino, size, mtimeMs, ctimeMs } = stats;
  const settled = isSettled(ctimeMs);
  const digest = await digestOf(path, stats).catch(() => `${ino} ${size} ${mtimeMs} ${ctimeMs}`);
  return { ino, size, mtimeMs, ctimeMs, settled, digest };
}

async function digestOf(path: string, stats: Stats): Promise<string> {
  if (stats.isSymbolicLink()) return `link ${readlinkSync(path)}`;
  if (stats.size > HASHED_BYTES) return `${stats.ino} ${stats.size} ${stats.mtimeMs}`;
  if (stats.size <= SMALL_BYTES) return hash("sha256", readFileSync(path), "base64");
  const digest = createHash("sha256");
  for await (const chunk of createReadStream(path)) digest.update(chunk as Buffer);
  return digest.digest("base64");
}

function trackedYetIgnored(root: string): Promise<string[]> {
  const git = new Git(root, { PATH: process.env.PATH }, AbortSignal.timeout(GIT_MS));
  return git.trackedFiles("--ignored", "--exclude-standard").catch(() => []);
}
