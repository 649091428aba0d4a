import { dirname, extname } from "node:path";
import { repositoryRoot } from "../../protocol/paths.ts";
import { CODE, RpcError } from "../../protocol/rpc/errors.ts";
import type { GarrisonClient } from "./client.ts";

/** Opens a session for completions in `file`: at its repository if that is an approved place, else at its folder. */
export async function openSessionFor(client: GarrisonClient, file: string): Promise<string> {
  const open = async (cwd: string): Promise<string> =>
    (await client.call("session/new", { cwd, mcpServers: [], _meta: { garrison: { ephemeral: true } } })).sessionId;
  const folder = dirname(file);
  const repository = repositoryRoot(folder) ?? folder;
  try {
    return await open(repository);
  } catch (error) {
    if (repository !== folder && error instanceof RpcError && error.code === CODE.outsideRoots) return open(folder);
    throw error;
  }
}

/** The extensions whose LSP language id is not the extension itself. */
const LANGUAGES: Readonly<Record<string, readonly string[]>> = {
  c: ["h"],
  cpp: ["cc", "cxx", "hpp"],
  csharp: ["cs"],
  javascript: ["js", "mjs", "cjs"],
  javascriptreact: ["jsx"],
  kotlin: ["kt"],
  markdown: ["md", "mdx"],
  plaintext: ["txt"],
  python: ["py", "pyi"],
  ruby: ["rb"],
  rust: ["rs"],
  shellscript: ["sh", "bash", "zsh"],
  typescript: ["ts", "mts", "cts"],
  typescriptreact: ["tsx"],
  yaml: ["yml"],
};

export function languageOf(file: string): string | undefined {
  const extension = extname(file).slice(1, 21).toLowerCase();
  return Object.keys(LANGUAGES).find((id) => LANGUAGES[id]?.includes(extension)) ?? (extension || undefined);
}
