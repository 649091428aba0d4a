import { Readable } from "node:stream";
import { ZipFile } from "yazl";
import { HUB_LOG } from "../../protocol/hub/api/installs.ts";
import type { Actor } from "../../protocol/hub/log.ts";
import { openBundle, readEnvelope } from "../../protocol/policy/bundle.ts";
import { checkpointPath } from "../../protocol/trail/checkpoint.ts";
import { csvLine } from "../../protocol/trail/wording/csv-cell.ts";
import { attempt } from "../../system/errors.ts";
import { change } from "../change.ts";
import type { Hub } from "../hub.ts";
import type { Period } from "../reports/filters.ts";
import type { TrailRow } from "../store/tables.ts";
import { signedLines } from "../trails/export.ts";
import { type Contents, findContents, findLog, type InstallTrail } from "./contents.ts";
import { type PolicyCheck, readme, type TrailCheck, verifyScript } from "./instructions.ts";

/** A file's content is made only when its turn in the archive comes. */
type Files = Map<string, string | Buffer | AsyncIterable<string>>;

/** Records the download, and then streams the evidence for a period as a ZIP archive. */
export async function archiveEvidence(
  hub: Hub,
  actor: Actor,
  asked: Partial<Period>,
): Promise<{ name: string; body: AsyncIterable<Buffer> }> {
  const contents = await findContents(hub, asked);
  const { from, to, trails } = contents;
  await change(hub, async ({ record }) =>
    record({ kind: "hub_export", ...actor, what: "evidence", from, to, trails: trails.length }),
  );
  const folder = `evidence-${from}-to-${to}`;
  return { name: `${folder}.zip`, body: zipped(folder, await gather(hub, contents)) };
}

/** No name in the archive holds text from an install. */
function fileOf({ install_id, number }: TrailRow): string {
  return `${install_id === HUB_LOG ? "hub-log" : `installs/${install_id}`}/trail-${number}.jsonl`;
}

async function gather(hub: Hub, contents: Contents): Promise<Files> {
  const files: Files = new Map();
  const roots = hub.config.roots.map((key, index) => {
    const file = `keys/root-${index + 1}.pub`;
    files.set(file, key.export({ type: "spki", format: "pem" }));
    return file;
  });

  const policies: PolicyCheck[] = [];
  for (const summary of contents.policies) {
    const bundle = Buffer.from((await hub.policies.load(summary)).bundle);
    const stem = `policies/version-${summary.version}`;
    files.set(`${stem}.bundle`, bundle).set(`${stem}.toml`, readEnvelope(bundle).payload);
    const trusted = attempt(() => openBundle(bundle, hub.config.roots)) !== undefined;
    policies.push({ stem, checksum: summary.checksum, roots: trusted ? roots : [] });
  }

  // The log is read after the download was recorded, so that it holds that entry.
  const trails = [...(await findLog(hub)), ...contents.trails].map((trail): TrailCheck => {
    const [file, checkpoint] = [fileOf(trail), trail.checkpoint ?? ""];
    files.set(file, signedLines(hub.db, trail)).set(checkpointPath(file), checkpoint);
    const witness = hub.keys.witness.find(({ verifier }) => checkpoint.includes(`\n— ${verifier.name} `));
    return { file, key: trail.verifier_key, witness: witness?.verifier.text, isLog: trail.install_id === HUB_LOG };
  });
  for (const { install_id, flag, flag_detail } of contents.trails)
    if (flag && flag_detail) files.set(`installs/${install_id}/${flag}.json`, flag_detail);

  return new Map([
    ["README.txt", readme(hub, contents)],
    ["verify.sh", verifyScript(trails, policies)],
    ["installs.csv", indexOf(contents.trails)],
    ...files,
  ]);
}

function indexOf(trails: readonly InstallTrail[]): string {
  const rows = trails.map((trail) => {
    const { host, person, team, state, signed, size, missing } = trail;
    return csvLine([fileOf(trail), host, person, team, state, signed, size - signed, missing]);
  });
  return `file,host,person,team,state,entries,not_yet_cosigned,never_sent\r\n${rows.join("")}`;
}

/** A failure ends the stream, so that a broken download never looks like a whole archive. */
function zipped(folder: string, files: Files): Readable {
  const zip = new ZipFile();
  const output = zip.outputStream as Readable;
  const fail = (error: Error): void => void output.destroy(error);
  zip.on("error", fail);
  for (const [name, content] of files) {
    zip.addReadStreamLazy(`${folder}/${name}`, (give) =>
      give(null, Readable.from(content, { objectMode: false }).on("error", fail)),
    );
  }
  zip.end();
  return output;
}
