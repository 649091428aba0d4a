import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { GARRISON } from "./rig.ts";

/** Runs a page's shell blocks as written, in `folder`, with `garrison` on the PATH. */
export async function runRecipe(page, folder, { env = {}, section = "" } = {}) {
  const text = readFileSync(page, "utf8");
  const script = [...text.slice(text.indexOf(section)).matchAll(/^```sh\n(.*?)^```$/gms)]
    .map(([, block]) => block)
    .join("");
  const bin = join(folder, ".bin");
  if (mkdirSync(bin, { recursive: true })) symlinkSync(GARRISON, join(bin, "garrison"));
  const PATH = `${bin}:${dirname(process.execPath)}:${process.env.PATH}`;
  const child = spawn("bash", ["-e", "-c", `exec 2>&1\n${script}`], {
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
