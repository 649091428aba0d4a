import { spawn } from "node:child_process";
import { relative } from "node:path";
import { causeOf } from "../../../system/errors.ts";
import { isInside, repositoryRoot } from "../../../system/paths.ts";
import { type ToolContext, ToolFailure } from "../../conversation/tool.ts";

const SEARCH_MS = 60_000;

export class InvalidPattern extends ToolFailure {}

/**
 * `ripgrep` runs ripgrep in the session's root and yields its output, split at `separator`. Leaving the loop ends it.
 * It follows no link, but knows nothing of exclusions: every path that it names must still pass the fence.
 */
export async function* ripgrep(
  { session, bounds, signal }: ToolContext,
  search: { readonly options: readonly string[]; readonly path: string; readonly separator: string },
): AsyncGenerator<string> {
  const { rgPath } = await import("@vscode/ripgrep").catch(() => {
    throw new ToolFailure(
      "ripgrep is missing. Ask the user to reinstall Garrison with its optional dependencies.",
    ).showing("ripgrep is missing. Reinstall Garrison with its optional dependencies.");
  });
  signal.throwIfAborted();
  const skipped = bounds.forbidden
    .filter((path) => isInside(session.root, path))
    .map((path) => `--iglob=!/${relative(session.root, path).replace(/[\\*?[\]{} ]/g, "\\$&")}`);
  const options = [
    ...["--no-config", "--hidden", "--null", "--no-messages", "--no-ignore-messages"],
    ...(repositoryRoot(session.root) ? [] : ["--no-require-git"]),
    // The last glob wins, so the model's goes first.
    ...search.options,
    ...["--iglob=!.git", ...skipped],
  ];
  if (options.some((option) => option.includes("\0")))
    throw new ToolFailure("The pattern holds a NUL. Take the NUL out of the pattern.");
  const child = spawn(rgPath, [...options, "--", `./${relative(session.root, search.path)}`], {
    cwd: session.root,
    env: { HOME: bounds.home },
    stdio: ["ignore", "pipe", "pipe"],
    signal,
    timeout: Math.min(SEARCH_MS, bounds.commandMs),
    killSignal: "SIGKILL",
  });
  let complaint = "";
  child.stderr.setEncoding("utf8").on("data", (text: string) => {
    complaint = (complaint + text).slice(0, 1000);
  });
  const ended = new Promise<Error | number | null>((resolve) => child.on("error", resolve).on("close", resolve));
  try {
    let rest = "";
    for await (const chunk of child.stdout.setEncoding("utf8")) {
      const records = (rest + chunk).split(search.separator);
      rest = records.pop() ?? "";
      yield* records;
    }
    const end = await ended;
    signal.throwIfAborted();
    if (end instanceof Error) throw new ToolFailure(`The search could not start: ${causeOf(end)}. Tell the user.`);
    if (end === null) throw new ToolFailure("The search took too long. Search a smaller folder.");
    if (end === 2 && /regex|glob|not allowed/.test(complaint)) {
      throw new InvalidPattern(`The pattern is not valid. Fix it and search again.\n${complaint.trim()}`);
    }
  } finally {
    child.kill("SIGKILL");
  }
}
