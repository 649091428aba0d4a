import type { AvailableCommand } from "../../../protocol/methods/update.ts";

/** The terminal answers this by itself. The daemon lists the rest. */
const EXIT: AvailableCommand = { name: "exit", description: "Leave the chat" };

export const KEYS_HELP = `| Key | Does |
|---|---|
| Enter | Sends the message. During a turn, it is sent next |
| Alt-Enter, or \`\\\` and Enter | Starts a new line |
| Esc, Ctrl-C | Interrupts the turn |
| \`@\` | Attaches a file. Tab completes its name |
| Shift-Tab | Changes the mode |
| Up, Down | Brings back earlier messages |
| Ctrl-D, \`/exit\` | Leaves |`;

export function allCommands(listed: readonly AvailableCommand[] = []): AvailableCommand[] {
  return [...listed, EXIT];
}
