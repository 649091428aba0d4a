import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { GARRISON } from "./rig.ts";

/** These are a page's blocks in one language, from the heading `section` up to the heading `until`. */
export function blocksOf(page, { language = "sh", section = "", until } = {}) {
  const text = readFileSync(page, "utf8");
  const [start, end] = [text.indexOf(section), until ? text.indexOf(until) : text.length];
  if (start < 0 || end < 0) throw new Error(`${page} has no heading ${start < 0 ? section : until}`);
  return [...text.slice(start, end).matchAll(/^```(\w+)\n(.*?)^```$/gms)].flatMap(([, tag, block]) =>
    tag === language ? block : [],
  );
}

/** Runs a page's shell blocks as written. */
export const runRecipe = (page, folder, { env, ...part } = {}) => runScript(blocksOf(page, part).join(""), folder, env);

/** Runs a script in `folder`, with `garrison` on the PATH, until its first failure. */
export async function runScript(script, folder, env = {}) {
  const bin = join(folder, ".bin");
  if (mkdirSync(bin, { recursive: true })) symlinkSync(GARRISON, join(bin, "garrison"));
  const PATH = `${bin}:${dirname(process.execPath)}:${process.env.PATH}`;
  const child = spawn("bash", ["-e", "-c", `exec 2>&1 </dev/null\n${script}`], {
    cwd: folder,
    env: { HOME: folder, ...env, PATH },
  });
  let output = "";
  child.stdout.on("data", (chunk) => {
    output += chunk;
  });
  const [code] = await once(child, "close");
  return { code, output };
}
