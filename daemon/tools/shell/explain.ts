import { basename } from "node:path";
import { expandPath, isInside } from "../../../system/paths.ts";
import { resolveReachable, withinAny } from "../../../system/sandbox/paths.ts";
import type { SandboxPlan } from "../../../system/sandbox/plan.ts";
import type { SandboxSpec } from "../../sandbox/spec.ts";
import { NOTICE } from "../../sandbox/stand-ins.ts";

/** Errors come last, so only the end of the output is read, and only the start of each line. */
const MOST_LINES = 300;
const LINE_CHARACTERS = 500;
const MOST_NAMED = 3;

const DENIED = /Permission denied|EACCES|Device or resource busy|EBUSY|Read-only file system|EROFS/i;
/** This matches a word with a slash, or the word before the system's complaint. */
const PATH = /[^\s'"‘’`:,()]*\/[^\s'"‘’`:,()]+|[^\s'"‘’`:,()]+(?=['"’]?: Read-only)/g;
const READ_ONLY = /Read-only file system|EROFS:/i;
/** Maven and Gradle leave out the system's own words when they cannot make their folders. */
const NOT_CREATED = /Could not create (local repository at|parent directory for lock file) \//;
const NO_NETWORK =
  /getaddrinfo (ENOTFOUND|EAI_AGAIN)|Could not resolve host|failure in name resolution|Name or service not known|Network is unreachable|connect ENETUNREACH|UnknownHostException|dial tcp: lookup/i;
const NO_SERVER = /connect ECONNREFUSED|Connection refused|Failed to connect to (localhost|127\.)/i;
const NO_SOCKET =
  /(connect|listen) EPERM|(socket|\.sock|connect).*Operation not permitted|connect to the Docker daemon|Could not open a connection to your authentication agent/i;
const NO_SIGNATURE = /gpg failed to sign|failed to write commit object|unable to sign the tag/;
const NO_LOGIN = /\bE40[13]\b|ENEEDAUTH|ERR_PNPM_FETCH_40[13]|Permission denied \(publickey|could not read Username/;
/** This matches an `&` that puts something in the background, at the end of a line. */
const LEFT_RUNNING = /[^&]&[ \t]*$/m;

/** A note that tells the model what to do has another wording for the user. */
export type Note = string | { readonly text: string; readonly shown: string };

export interface Outcome {
  readonly command: string;
  readonly output: string;
  readonly failed: boolean;
  readonly spec: SandboxSpec;
  readonly plan: SandboxPlan;
}

/** `explainFailure` returns a sentence for each way in which the sandbox is a likely cause of an error, with the fix. */
export function explainFailure(outcome: Outcome): Note[] {
  const { command, output, failed, spec, plan } = outcome;
  // A pipe or a later command can hide a failure behind an exit code of 0.
  const lines =
    failed || /[|;\n]/.test(command)
      ? output
          .split("\n")
          .slice(-MOST_LINES)
          .map((line) => line.slice(0, LINE_CHARACTERS))
      : [];
  const says = (pattern: RegExp): boolean => lines.some((line) => pattern.test(line));
  const notes = [
    ...hiddenFiles(outcome, lines),
    ...readOnlyPaths(outcome, lines),
    says(NO_NETWORK) &&
      (spec.hosts.length === 0
        ? "The sandbox lets commands reach no host. The policy's [sandbox] hosts would allow one."
        : "The sandbox has no DNS. The hosts in the policy's [sandbox] hosts are reached only through $HTTPS_PROXY."),
    says(NO_SERVER) &&
      advising(
        "The sandbox has its own localhost. A server that runs outside needs its address in the policy's [sandbox] hosts, " +
          'such as "127.0.0.1:5432".',
        "Start a server there with background: true.",
      ),
    says(NO_SOCKET) &&
      "The sandbox refuses Unix sockets, and no key allows them. Use a TCP port, which the policy's [sandbox] hosts " +
        "must list if its server runs outside.",
    says(/listen EPERM.*\/tsx-/) && "The tsx command needs one, but `node --import tsx FILE` does not.",
    says(/can only add regular files/) &&
      plan.hidden.length > 0 &&
      "Git learns which files the sandbox hides only as a command starts. In a new repository, run `git add` again.",
    says(NO_SIGNATURE) &&
      advising(
        "The sandbox hides signing keys and their agents, and no key of the policy shows them.",
        "Ask the user to commit outside it, or whether to commit unsigned, with git's commit.gpgsign = false.",
      ),
    says(NO_LOGIN) &&
      "The sandbox hides the user's logins, such as ~/.ssh and the tokens in ~/.npmrc. The policy's [sandbox] env can " +
        "pass a variable that holds a token.",
    says(/ERR_PNPM_UNEXPECTED_STORE/) &&
      "The sandbox keeps pnpm from its usual store. The policy's [sandbox] writable would allow that folder.",
    LEFT_RUNNING.test(command) &&
      !/\b(wait|kill)\b/.test(command) &&
      advising(
        "The sandbox ends what & starts when the command ends.",
        "To keep it running, use background: true with no &.",
      ),
  ];
  return notes.filter((note) => note !== false);
}

function advising(shown: string, advice: string): Note {
  return { text: `${shown} ${advice}`, shown };
}

function hiddenFiles({ output, failed, spec, plan }: Outcome, lines: readonly string[]): string[] {
  const denials = lines.filter((line) => DENIED.test(line));
  const covered = new Set(plan.covers.map(({ path }) => path));
  // A bare name means the project's own file, if it has one, and not a neighbour's.
  const own = new Set(plan.hidden.filter((path) => isInside(spec.root, path)).map((path) => basename(path)));
  const shortestName = (path: string): string =>
    !isInside(spec.root, path) && own.has(basename(path)) ? path.split("/").slice(-2).join("/") : basename(path);
  // A tracked file's notice can be read, so a program that parses it fails in words of its own.
  const named = plan.hidden.filter((path) =>
    (failed && covered.has(path) ? lines : denials).some((line) => mentions(line, shortestName(path))),
  );
  const forbidden = spec.forbidden.map(resolveReachable);
  const closed = named.filter((path) => spec.neighbours?.(path)?.closed);
  const [stores, excluded] = [true, false].map((kind) =>
    named.filter((path) => !closed.includes(path) && withinAny(forbidden, path) === kind),
  );
  const notes: string[] = [];
  if (closed.length > 0)
    notes.push(
      `The sandbox hides ${listed(closed, spec)}, because the policy's [[repositories]] do not approve this endpoint there.`,
    );
  if (excluded?.length || (failed && output.includes(NOTICE)))
    notes.push(
      `The sandbox hides ${listed(excluded, spec) || "a file"}, because the policy's [content] exclude names it.`,
    );
  if (stores?.length)
    notes.push(
      `The sandbox hides ${listed(stores, spec)}, as it does all credentials, and no key of the policy shows it.`,
    );
  return notes;
}

function readOnlyPaths({ spec, plan }: Outcome, lines: readonly string[]): Note[] {
  const pathsIn = (pattern: RegExp): string[] =>
    lines
      .filter((line) => pattern.test(line))
      // The first word is often the program's own path.
      .flatMap((line) => line.replace(/^\/\S*bin\/\S+: /, "").match(PATH) ?? [])
      .map((path) => expandPath(path, spec.root, spec.home));
  const ofGit = pathsIn(DENIED).filter((path) => withinAny(plan.readOnly, path));
  const outside = [...pathsIn(READ_ONLY), ...pathsIn(NOT_CREATED)].filter(
    (path) => !withinAny([...plan.view.writable, ...plan.hidden], path),
  );
  const notes: Note[] = [];
  if (ofGit.length > 0) {
    notes.push(
      advising(
        `The sandbox keeps ${listed(ofGit, spec)} read-only, because git would run what it names outside.`,
        "No key of the policy allows that, so ask the user to make the change.",
      ),
    );
  }
  const unnamed =
    lines.some((line) => READ_ONLY.test(line)) &&
    ofGit.length === 0 &&
    !lines.some((line) => plan.hidden.some((path) => mentions(line, basename(path))));
  if (outside.length > 0 || unnamed) {
    notes.push(
      "The sandbox lets commands write only to the project and $TMPDIR. The policy's [sandbox] writable would allow " +
        `${outside.length > 0 ? `a folder that holds ${listed(outside.slice(0, 1), spec)}` : "another folder"}.`,
    );
  }
  return notes;
}

/** `mentions` says whether a line holds a name as a whole part of a path. */
function mentions(line: string, name: string): boolean {
  const at = line.indexOf(name);
  return at >= 0 && !/[\w.-]/.test(line[at - 1] ?? "") && !/^[\w-]|^\.\w/.test(line.slice(at + name.length));
}

function listed(paths: readonly string[] = [], { root, home }: SandboxSpec): string {
  const short = (path: string): string =>
    isInside(root, path) ? path.slice(root.length + 1) : isInside(home, path) ? `~${path.slice(home.length)}` : path;
  return [...new Set(paths)].slice(0, MOST_NAMED).map(short).join(", ");
}
