import { existsSync, mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { appendFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { CHECKPOINT_HEADER, HUB_LOG } from "../../../../protocol/hub/api/installs.ts";
import { checkpointPath } from "../../../../protocol/trail/checkpoint.ts";
import { EXIT, UsageError } from "../../../../system/exit.ts";
import { shellWord } from "../../../../system/text.ts";
import { defineCommand, JSON_FLAG, type OptionsOf, withAction } from "../../command.ts";
import { cannotWrite, writeAtomically } from "../../files.ts";
import type { HubClient } from "../../hub/client.ts";
import { withHub } from "../../hub/client.ts";
import { count, report } from "../../output.ts";

const command = defineCommand(
  "write an install's trail with its cosigned checkpoint, or the hub's own log",
  "hub export --log --out evidence",
)
  .option("--install <id>", "the install")
  .option("--log", "the hub's own log")
  .requiredOption("--out <folder>", "the folder to write in")
  .addOption(JSON_FLAG);

type Options = OptionsOf<typeof command>;

export default withAction(command, run);

async function run(options: Options): Promise<number> {
  const { install, out } = options;
  if ((install === undefined) === (options.log === undefined)) throw new UsageError("Give either --install or --log.");
  if (existsSync(join(out, "trail.jsonl")))
    throw new UsageError(`${out} already holds a trail, and evidence is never overwritten. Choose another folder.`);
  const id = install ?? HUB_LOG;
  const result = await withHub(async (hub) => {
    const { trails, witnessKeys } = await hub.call("GET /api/trails/:id", { params: { id } });
    const signed = trails.filter((trail) => trail.signed > 0).reverse();
    if (signed.length === 0)
      throw new UsageError("The hub has cosigned nothing of that install. Try again after it has synced.");
    const files = [];
    // The latest trail has the plain name, and those that it replaced have their numbers.
    for (const [index, { number, key, missing }] of signed.entries()) {
      const file = join(out, index === 0 ? "trail.jsonl" : `trail-${number}.jsonl`);
      await save(hub, { id, number }, file);
      files.push({ file, key, missing });
    }
    return { ...files[0], trails: files, witnessKey: install === undefined ? undefined : witnessKeys[0] };
  });
  const witness = result.witnessKey === undefined ? "" : ` --witness ${shellWord(result.witnessKey)}`;
  report(options, result, () =>
    [
      "Exported. This verifies it with no hub; compare the keys with those that you already hold:",
      ...result.trails.map(
        ({ file, key }) => `  garrison trail verify ${shellWord(file)} --key ${shellWord(key)}${witness}`,
      ),
      ...result.trails
        .filter(({ missing }) => missing > 0)
        .map(
          ({ file, missing }) =>
            `${file} lacks ${count(missing, "entry", "entries")} that the install signed, but had not sent before its reset.`,
        ),
    ].join("\n"),
  );
  return EXIT.ok;
}

/** A download that breaks off leaves no trail behind. */
async function save(hub: HubClient, params: { id: string; number: number }, file: string): Promise<void> {
  const partial = `${file}.partial`;
  try {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(partial, "");
  } catch (error) {
    throw cannotWrite(file, error);
  }
  try {
    const { headers } = await hub.download("GET /api/trails/:id/:number", { params }, () => async (chunk) => {
      await appendFile(partial, chunk);
      return "more";
    });
    writeAtomically(checkpointPath(file), Buffer.from(String(headers[CHECKPOINT_HEADER]), "base64"));
    renameSync(partial, file);
  } finally {
    rmSync(partial, { force: true });
  }
}
