import { spawn } from "node:child_process";
import { once } from "node:events";
import type { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { type Environment, findProgram, SYSTEM_PATH } from "../programs.ts";

const GIT_MS = 20_000;
const LF = 0x0a;
const PATCH_BATCH = 500;
/** These options give the same patch under any config. A binary file's patch is the ids of its two versions. */
const DIFF = ["diff-tree", "--stdin", "--root", "-p", "-M", "--full-index", "--no-ext-diff", "--no-textconv"];

type Input = string | AsyncIterable<Buffer>;

/**
 * This class runs git's plumbing in a repository that nobody vouches for. Plumbing runs no hook, filter, pager or diff
 * program. The file monitor and every transport, by which a partial clone would fetch, are switched off.
 */
export class Git {
  readonly #top: string;
  readonly #env: Environment;
  readonly #signal: AbortSignal;

  constructor(top: string, env: Environment, signal: AbortSignal) {
    this.#top = top;
    this.#env = env;
    this.#signal = signal;
  }

  /** Yields the output's records, a batch at a time. It throws if git fails. */
  async *records(args: readonly string[], separator: string, input: Input = ""): AsyncGenerator<string[]> {
    let rest = "";
    for await (const text of this.#output<string>(args, input, (stream) => stream.setEncoding("utf8"))) {
      const records = (rest + text).split(separator);
      rest = records.pop() ?? "";
      yield records;
    }
  }

  lines(args: readonly string[], input: Input = ""): Promise<string[]> {
    return all(this.records(args, "\n", input));
  }

  /** Returns the paths in the index, or those that the options of `ls-files` pick. */
  trackedFiles(...options: readonly string[]): Promise<string[]> {
    return all(this.records(["ls-files", "-z", "--cached", ...options], "\0"));
  }

  /** Returns the stable patch id of each of these commits that has one. A merge or an empty commit has none. */
  async patchIds(commits: readonly string[]): Promise<Map<string, string>> {
    const ids = new Map<string, string>();
    for (let from = 0; from < commits.length; from += PATCH_BATCH) {
      const input = `${commits.slice(from, from + PATCH_BATCH).join("\n")}\n`;
      const patches = this.#output<Buffer>(DIFF, input, (stream) => stream);
      for (const line of await this.lines(["patch-id", "--stable"], patches)) {
        const [patchId = "", commit = ""] = line.split(" ");
        ids.set(commit, patchId);
      }
    }
    return ids;
  }

  /** Yields the content of each of these blobs, which must exist. */
  async *blobs(ids: readonly string[]): AsyncGenerator<{ id: string; bytes: Buffer }> {
    if (ids.length === 0) return;
    let held: Buffer[] = [];
    let [length, needed] = [0, 0];
    for await (const chunk of this.#output<Buffer>(["cat-file", "--batch"], `${ids.join("\n")}\n`, (each) => each)) {
      held.push(chunk);
      length += chunk.length;
      if (length < needed) continue;
      let bytes = Buffer.concat(held);
      needed = 0;
      for (let end = bytes.indexOf(LF); end >= 0; end = bytes.indexOf(LF)) {
        const [id = "", , size] = bytes.toString("latin1", 0, end).split(" ");
        if (size === undefined) throw new Error(`the object ${id} is missing`);
        needed = end + Number(size) + 2;
        if (bytes.length < needed) break;
        yield { id, bytes: bytes.subarray(end + 1, needed - 1) };
        [bytes, needed] = [bytes.subarray(needed), 0];
      }
      [held, length] = [[bytes], bytes.length];
    }
  }

  async *#output<Chunk>(
    args: readonly string[],
    input: Input,
    read: (stream: Readable) => AsyncIterable<Chunk>,
  ): AsyncGenerator<Chunk> {
    const { PATH = SYSTEM_PATH, HOME } = this.#env;
    const program = findProgram("git", PATH);
    if (program === undefined) throw new Error("git is not on the daemon's PATH");
    const env = { PATH, HOME, GIT_ALLOW_PROTOCOL: "none", GIT_NO_LAZY_FETCH: "1", GIT_OPTIONAL_LOCKS: "0" };
    const child = spawn(program, ["--no-pager", "--no-replace-objects", "-c", "core.fsmonitor=false", ...args], {
      cwd: this.#top,
      env,
      stdio: ["pipe", "pipe", "ignore"],
      timeout: GIT_MS,
      killSignal: "SIGKILL",
      signal: this.#signal,
    });
    const ended = once(child, "close").catch(() => [undefined]);
    child.stdin.on("error", () => {});
    const fed = typeof input === "string" ? void child.stdin.end(input) : pipeline(input, child.stdin);
    fed?.catch(() => {});
    try {
      yield* read(child.stdout);
      const [code] = await ended;
      if (code !== 0) throw new Error(`\`git ${args[0]}\` ${code === null ? "took too long" : "failed"}`);
      await fed;
    } finally {
      child.kill("SIGKILL");
    }
  }
}

async function all(records: AsyncIterable<string[]>): Promise<string[]> {
  const batches: string[][] = [];
  for await (const batch of records) batches.push(batch);
  return batches.flat();
}
