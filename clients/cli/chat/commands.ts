import { closest, distance } from "fastest-levenshtein";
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

/** Says why a message is held back, unless its command is one of these. */
export function unknownCommand(name: string, commands: readonly AvailableCommand[]): string | undefined {
  const names = commands.map((each) => each.name);
  if (names.includes(name)) return undefined;
  const nearest = closest(name, names);
  const advice = distance(name, nearest) <= 2 ? `Did you mean /${nearest}?` : "/help lists the commands.";
  return `There is no command /${name}, so nothing was sent. ${advice} To send it as a prompt, press Up and put a word before it.`;
}
