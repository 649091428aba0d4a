import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { contextFileName, formatContext } from "../../../protocol/contexts/file.ts";
import { EXIT } from "../../../protocol/exit.ts";
import { cannotWrite, writeWhole } from "../files.ts";
import { count, type Reporting, report } from "../output.ts";
import { everyPage, inProject } from "../project.ts";

export async function run(folder: string, options: Reporting): Promise<number> {
  try {
    mkdirSync(folder, { recursive: true });
  } catch (error) {
    throw cannotWrite(folder, error);
  }
  const files: string[] = [];
  await inProject(async (client, sessionId) => {
    for await (const context of everyPage((after) => client.call("_garrison/context/export", { sessionId, after }))) {
      const file = join(folder, contextFileName(context.name));
      writeWhole(file, formatContext(context));
      files.push(file);
    }
  });
  report(options, { files }, () => `Wrote ${count(files.length, "context")} to ${folder}.`);
  return EXIT.ok;
}
