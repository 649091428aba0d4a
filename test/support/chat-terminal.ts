import { spawn } from "node:child_process";
import { expect } from "vitest";
import { GARRISON, makeRig } from "./rig.ts";
import { openTerminal } from "./run.ts";

/** A shell in tmux, in a project whose daemon is a process of its own. `chat` starts the chat there. */
export async function chatTerminal(options = {}) {
  const rig = await makeRig(options);
  const daemon = await rig.serve();
  const env = { ...rig.env, LANG: "C.UTF-8" };
  const terminal = await openTerminal(rig, ([program, ...args]) => spawn(program, args, { env, stdio: "ignore" }));
  const chat = async (words = "", prefix = "") => {
    terminal.type(`clear; ${prefix} "${process.execPath}" "${GARRISON}" chat ${words}; echo "exit $?"`);
    await terminal.shows(/^(?!.*\nexit \d).*(─\n.*Ask ·|Ctrl-D leaves)/s);
  };
  /** The footer is the two rules and the status line, with no sign of work above them. */
  const idle = (pattern) =>
    expect
      .poll(terminal.screen, { timeout: 30_000, interval: 50 })
      .toSatisfy((text) => pattern.test(text) && /\n\n─+\n>/.test(text));
  const leave = async () => {
    terminal.press("C-d");
    await terminal.shows(/--session \S+\nexit 0/);
    return /--session (\S+)\nexit/.exec(terminal.screen())[1];
  };
  const paste = (text, ...flags) => {
    terminal.send("set-buffer", text);
    terminal.send("paste-buffer", ...flags);
  };
  const history = (...flags) => terminal.send("capture-pane", "-p", "-S", "-", ...flags);
  return { rig, daemon, model: rig.model, ...terminal, chat, idle, leave, paste, history };
}
