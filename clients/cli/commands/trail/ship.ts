import { EXIT, UsageError } from "../../../../system/exit.ts";
import { defineCommand, JSON_FLAG, type OptionsOf, withAction } from "../../command.ts";
import { withDaemon } from "../../daemon.ts";
import { CommandError } from "../../failure.ts";
import { count, report, tell } from "../../output.ts";

const command = defineCommand("send what the collector and the hub lack, now", "trail ship")
  .option("--all", "send the whole trail again")
  .addOption(JSON_FLAG);

type Options = OptionsOf<typeof command>;

export default withAction(command, run);

async function run(options: Options): Promise<number> {
  const result = await withDaemon((client) => client.call("_garrison/trail/ship", { all: options.all }));
  const { url, sent, pending, shipped, lastError, rejected } = result;
  if (url === undefined) throw new UsageError("There is no collector: set otlp_url under [shipping] in garrison.toml.");
  if (lastError !== undefined)
    throw new CommandError(`${count(pending, "entry is", "entries are")} not shipped. ${lastError}`, EXIT.malfunction);
  report(
    options,
    result,
    () => `Sent ${count(sent, "entry", "entries")}. ${url} has the trail up to entry ${shipped}.`,
  );
  if (rejected > 0)
    tell(
      `Warning: the collector has dropped ${count(rejected, "record")}; \`garrison trail ship --all\` sends everything again.`,
    );
  return EXIT.ok;
}
