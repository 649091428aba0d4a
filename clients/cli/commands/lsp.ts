import { serveLsp } from "../../lsp/server.ts";

interface Options {
  readonly stdio?: boolean;
  /** vscode-languageserver reads this from the command line itself, and exits once that process has gone. */
  readonly clientProcessId?: string;
}

/** Never resolves: the connection ends the process, with the exit code that LSP prescribes. */
export function run(_options: Options): Promise<number> {
  serveLsp(process.stdin, process.stdout);
  return new Promise(() => {});
}
