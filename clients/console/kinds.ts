import type { HubEntry } from "../../protocol/hub/log.ts";
import type { EntryKind } from "../../protocol/trail/entries.ts";

/** This names each kind of entry in a trail, and says what it holds. A new kind does not compile until it is here. */
export const KINDS: Record<EntryKind, readonly [name: string, holds: string]> = {
  turn_started: ["Turns started", "The folder, remote and commit, and the provider and model."],
  turn: [
    "Turns ended",
    "The same, with the outcome, the prompt's size, tokens, cost, and the kinds of any secrets found.",
  ],
  request: [
    "Agents' requests",
    "The agent, the provider and model, the prompt's size, and the kinds of any secrets found.",
  ],
  request_result: ["Agents' results", "The outcome, tokens and cost."],
  spend: ["Completions", "Only totals for a stretch of time: the model, how many, tokens and cost."],
  tool: [
    "Tool calls",
    "The tool, the paths, a command's leading words, programs and digest, the decision, and who or which rule made it.",
  ],
  tool_result: ["Tool results", "The outcome, exit code, size and duration."],
  refusal: ["Refusals", "What was refused, by which rule, and why."],
  observed: ["Observed rules", "What a rule in observe mode would have stopped."],
  withheld: ["Withheld text", "That something was left out of a request, by which rule, and the excluded file's path."],
  commit: ["Commits", "The id of a commit that an agent made, with its folder."],
  run: ["Agents started", "Which agent, and whether it was in the sandbox."],
  run_result: ["Agents ended", "The exit code."],
  host_refused: ["Refused hosts", "A host that an agent was kept from reaching."],
  mcp_server: ["MCP servers", "The name of a server that a rule kept from starting."],
  directive: ["Commitments", "Whether a turn kept to the policy's commitments."],
  routes: ["Routes", "That a session switched to local tools."],
  exception: ["Exceptions", "The rule or amount that was asked for or granted."],
  gateway_key: ["Gateway keys", "The id of a key that was issued or revoked, and its agent."],
  erased: ["Erasures", "That a session or an agent's state was erased."],
  policy: ["Policy changes", "The name, version and checksum of a policy that was installed, released or rejected."],
  hub: ["Seat changes", "The hub, the team, the seat and the person's id."],
  index_incomplete: ["Incomplete indexes", "A project whose excluded files could not all be read."],
  recovery: ["Recoveries", "A fault in the trail or the database, and its cause."],
  genesis: ["New trails", "The install's key and Garrison's version, and the reason for a reset."],
};

export const LOG_KINDS: Record<HubEntry["kind"], string> = {
  hub_install: "Installs",
  hub_person: "People and sign-ins",
  hub_policy: "Policies",
  hub_exception: "Exceptions",
  hub_token: "Tokens",
  hub_export: "Exports",
  hub_database: "The database",
};
