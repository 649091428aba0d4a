import { execFileSync } from "node:child_process";
import { resolve } from "node:path";

export const call = (name, args = {}) => ({ name, arguments: args });

/** One answer of the model, with these calls. */
export const calling = (...calls) => ({ calls });

export const rule = (table, match, decision, more = "") =>
  `[[${table}]]\nid = ${JSON.stringify(`${decision} ${match}`)}\nmatch = ${JSON.stringify(match)}\ndecision = "${decision}"\n${more}\n`;

/** The results that the model was last sent, in either dialect. */
export function results(model) {
  return model.requests.at(-1).body.messages.flatMap(({ role, content }) => {
    if (role === "tool") return [content];
    return Array.isArray(content)
      ? content.filter(({ type }) => type === "tool_result").map((block) => block.content)
      : [];
  });
}

/** Answers the client's permission requests in turn; a function may act first. Gives the requests so far. */
export function approving(client, ...choices) {
  const asked = [];
  void (async () => {
    for (let from = client.received.length; ; ) {
      const request = await client.waitFor(({ method }) => method === "session/request_permission", from);
      from = client.received.indexOf(request) + 1;
      const choice = choices[Math.min(asked.push(request.params), choices.length) - 1];
      const optionId = typeof choice === "function" ? await choice() : choice;
      if (optionId)
        client.send({ id: request.id, result: { outcome: { outcome: "selected", optionId } } }, request.method);
    }
  })().catch(() => {});
  return asked;
}

/** A config table for the scripted MCP server. */
export function mcpConfig(name, tools, callsFile) {
  const args = [resolve("test/support/mcp-server.mjs"), JSON.stringify(tools), ...(callsFile ? [callsFile] : [])];
  return `[mcp.${name}]\ncommand = ${JSON.stringify(process.execPath)}\nargs = ${JSON.stringify(args)}\n`;
}

export function gitIn(rig) {
  rig.write("../.gitconfig", "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n");
  return (...args) => execFileSync("git", args, { cwd: rig.project, env: rig.env, encoding: "utf8" }).trim();
}
