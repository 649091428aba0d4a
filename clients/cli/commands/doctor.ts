import { existsSync } from "node:fs";
import { type Config, loadConfig } from "../../../protocol/config/load.ts";
import { findPaths } from "../../../protocol/config/paths.ts";
import { messageOf } from "../../../system/errors.ts";
import { EXIT, UsageError } from "../../../system/exit.ts";
import { GarrisonClient } from "../../sdk/client.ts";
import { defineCommand, JSON_FLAG, type OptionsOf, withAction } from "../command.ts";
import { checkAgents } from "../doctor/agents.ts";
import { type CheckResult, failed, ok } from "../doctor/check-result.ts";
import { checkCopies } from "../doctor/copies.ts";
import * as daemon from "../doctor/daemon.ts";
import { checkHarmlessFiles } from "../doctor/harmless-files.ts";
import * as machine from "../doctor/machine.ts";
import { checkServers, checkToolCall } from "../doctor/turns.ts";
import { report } from "../output.ts";
import { table } from "../table.ts";

const command = defineCommand("check the set-up, and give the fix for each failure", "doctor").addOption(JSON_FLAG);

type Options = OptionsOf<typeof command>;

export default withAction(command, run);

const MARKS = { ok: "ok", warning: "warning", failed: "FAILED" } as const;

/** Runs every check that the earlier ones leave possible. The exit code is that of the first check that failed. */
async function run(options: Options): Promise<number> {
  const { env } = process;
  const paths = findPaths(env);
  const results: CheckResult[] = [machine.checkNode(process.versions.node)];
  const attempt = async <Result>(check: string, step: () => Result | Promise<Result>): Promise<Result | undefined> => {
    try {
      return await step();
    } catch (error) {
      results.push(failed(check, messageOf(error), error instanceof UsageError ? EXIT.unusable : EXIT.malfunction));
      return undefined;
    }
  };
  const add = async (
    check: string,
    step: () => CheckResult | CheckResult[] | Promise<CheckResult | CheckResult[]>,
  ): Promise<void> => {
    const found = (await attempt(check, step)) ?? [];
    results.push(...[found].flat());
  };

  const config: Config | undefined = await attempt("Config", () => loadConfig(paths, env));
  if (config)
    results.push(
      ok("Config", existsSync(config.path) ? config.path : "none, so the defaults apply; `garrison init` writes one"),
    );
  await add("File modes", () => machine.checkModes(paths, config));
  if (config)
    results.push(
      ...machine.checkKeys(paths, config),
      ...machine.checkProxy(env, config),
      ...machine.checkCertificates(env, config),
    );
  await add("Sandbox", () => machine.checkSandbox(env));

  // No daemon can start on a broken config, so its absence is then no further fault.
  const client = config
    ? await attempt("Daemon", () => GarrisonClient.connect())
    : await GarrisonClient.connect({ start: false }).catch(() => undefined);
  const status = client && (await attempt("Daemon", () => client.status()));
  if (client && status) {
    await add("Daemon", () => daemon.checkDaemon(client, status));
    await add("Policy", () => daemon.checkPolicy(status));
    await add("Hub", () => daemon.checkHub(client, status));
    await add("Gateway", () => daemon.checkGateway(status));
    await add("Agents", () => checkAgents(client, env));
    await add("Trail", () => daemon.checkTrail(status));
    await add("Excluded files", () => daemon.checkTrackedFiles(client));
    await add("Harmless files", () => checkHarmlessFiles(client));
    await add("Copies", () => checkCopies(client));
    // A completion that is known to be refused would only add an entry to the trail.
    if (config && status.admission.completion.admitted)
      await add("Completion", () => daemon.checkCompletion(client, config));
    if (config && config.turnProvider.type !== "builtin" && status.admission.turn.admitted) {
      const { name } = config.turnProvider;
      const session = (): Promise<string> => daemon.openCheckSession(client, config);
      // A provider that has just failed a completion would only fail again, or make the user wait.
      const isDown =
        name === config.completion.provider.name &&
        results.some(({ check, state }) => check === "Completion" && state === "failed");
      if (!isDown) await add("Tool call", async () => checkToolCall(client, await session()));
      if (config.mcpServers.length > 0) await add("MCP server", async () => checkServers(client, await session()));
    }
  }
  client?.close();

  const exitCode = results.find(({ state }) => state === "failed")?.exitCode ?? EXIT.ok;
  const checks = results.map(({ check, state, detail }) => ({ check, state, detail }));
  report(options, { ok: exitCode === EXIT.ok, checks }, () =>
    table(
      checks.map(({ check, state, detail }) => [MARKS[state], check, detail]),
      3,
    ),
  );
  return exitCode;
}
