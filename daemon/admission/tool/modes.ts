import type { Mode, ModeId } from "../../../protocol/methods/session.ts";
import type { Verdict } from "../../../protocol/policy/rules.ts";
import type { ActionInfo, Tool } from "../../conversation/tool.ts";

export const MODES: readonly Mode[] = [
  { id: "default", name: "Ask", description: "Asks before an edit or a command that the policy does not allow" },
  {
    id: "accept_edits",
    name: "Accept edits",
    description: "Edits files in the project unasked, unless a rule says otherwise",
  },
  {
    id: "read_only",
    name: "Read only",
    description: "Reads and searches, with no edits, MCP tools or commands, not even ls or git status",
  },
];

const READ_ONLY_SECTION = `# Read-only mode
The user lets you only read and search. Edits, commands and MCP tools are refused. Say what you would change instead.`;

/** Returns what the model is told of a mode. */
export function modeSection(mode: ModeId): string | undefined {
  return mode === "read_only" ? READ_ONLY_SECTION : undefined;
}

/** Says whether a mode keeps a tool from running. An MCP server's word that its tool only reads does not count. */
export function modeForbids(mode: ModeId, { kind, name }: Tool): boolean {
  return mode === "read_only" && !["read", "search", "think"].includes(kind) && name !== "stop_command";
}

/** Says whether a mode answers for the user. It does so only for a file tool's edit that no rule speaks of. */
export function modeAccepts(mode: ModeId, { changes }: ActionInfo, { decision, rule }: Verdict): boolean {
  return mode === "accept_edits" && changes !== undefined && decision === "ask" && rule === undefined;
}
