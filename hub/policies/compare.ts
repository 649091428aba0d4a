import { structuredPatch } from "diff";
import type { ReplyOf } from "../../protocol/hub/api/index.ts";
import { readEnvelope } from "../../protocol/policy/bundle.ts";
import { policyChanges } from "../../protocol/policy/diff/index.ts";
import { decodeText } from "../../system/files/text.ts";
import { HubFailure } from "../failure.ts";
import type { Hub } from "../hub.ts";
import { iso, readHead } from "../store/queries.ts";
import type { Published } from "./cache.ts";
import { checkBundle, successionProblem } from "./publish.ts";

/** Comparing texts blocks the hub, for a time that grows with the square of the lines that differ. */
const MAX_CHANGED_LINES = 1000;

type Difference = ReplyOf<"GET /api/policies/:version/diff">;
type Side = Pick<Published, "version" | "bundle" | "parsed">;

/** A file that was saved again with other line ends has not changed on every line. */
function textOf({ bundle }: Side): string {
  const text = decodeText(readEnvelope(Buffer.from(bundle)).payload, "the policy");
  return `${text.replaceAll("\r\n", "\n").trimEnd()}\n`;
}

function compare(before: Side | undefined, after: Side): Difference {
  const limits = { context: 3, maxEditLength: MAX_CHANGED_LINES };
  const patch = structuredPatch("", "", before ? textOf(before) : "", textOf(after), "", "", limits);
  return {
    from: before?.version ?? null,
    changes: before ? policyChanges(before.parsed, after.parsed) : [],
    hunks: patch?.hunks ?? null,
  };
}

export async function compareVersions(hub: Hub, version: number, from: number | undefined): Promise<Difference> {
  const all = await hub.policies.list(await readHead(hub.db));
  const load = (wanted: number): Promise<Published> => {
    const found = all.find((each) => each.version === wanted);
    if (!found) throw new HubFailure("not_found", `Version ${wanted} was not published here.`);
    return hub.policies.load(found);
  };
  const earlier = from ?? all.find((each) => each.version < version)?.version;
  return compare(earlier === undefined ? undefined : await load(earlier), await load(version));
}

/** Refuses a bundle as publishing would, or says what publishing it would change. */
export async function previewBundle(hub: Hub, bundle: string): Promise<ReplyOf<"POST /api/policies/preview">> {
  const { policy, row, warnings } = checkBundle(hub, bundle);
  const [newest] = await hub.policies.list(await readHead(hub.db));
  const problem = successionProblem(row, newest);
  if (problem) throw new HubFailure("conflict", problem);
  const difference = compare(newest && (await hub.policies.load(newest)), { ...row, parsed: policy });
  return { ...row, expires: iso(row.expires_at), warnings: [...warnings], difference };
}
