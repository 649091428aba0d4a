import * as z from "zod";
import type { ToolSpec } from "../../conversation/tool.ts";
import { toolLabel } from "../../conversation/tool.ts";
import { someNames, toolName } from "./names.ts";
import { portableSchema } from "./schema.ts";

const MAX_TOOLS = 100;
const MAX_PAGES = 100;
const UNREAD = "others that were not read";
const MAX_DESCRIPTION_CHARACTERS = 2048;
const MAX_SCHEMA_CHARACTERS = 32 * 1024;
/** The total is bounded because every request to the model carries all the tools. */
const MAX_TOTAL_CHARACTERS = 256 * 1024;

/** This schema is looser than the SDK's, which loses every tool for one bad one. */
export const toolPage = z.object({ tools: z.array(z.unknown()), nextCursor: z.string().nullish() });

const listed = z.object({
  name: z.string().min(1).max(256),
  description: z.string().nullish(),
  inputSchema: z.looseObject({
    type: z.literal("object").default("object"),
    properties: z.record(z.string(), z.unknown()).default({}),
  }),
  /** A tool that runs only as a task cannot be called. */
  execution: z.object({ taskSupport: z.enum(["forbidden", "optional"]).optional() }).nullish(),
});

export interface ListedTool extends ToolSpec {
  /** The server knows the tool by this name. */
  readonly ownName: string;
  /** This is the server's own schema, of which `parameters` is the form that vendors take. */
  readonly schema: ToolSpec["parameters"];
}

export interface ToolListing {
  readonly tools: readonly ListedTool[];
  /** This says which of the server's tools are not among them, and why. */
  readonly leftOut: string | undefined;
}

export async function listTools(
  server: string,
  page: (cursor: string | undefined) => Promise<z.infer<typeof toolPage>>,
): Promise<ToolListing> {
  const tools = new Map<string, ListedTool>();
  let room = MAX_TOTAL_CHARACTERS;
  let cursor: string | undefined;
  const cursors = new Set<string>();
  const dropped = new Set<string>();
  do {
    // An empty cursor is a cursor, but some servers mean the end by it, and then refuse it or start again.
    const answer: z.infer<typeof toolPage> =
      cursor === "" ? await page(cursor).catch(() => ({ tools: [] })) : await page(cursor);
    if (answer.tools.length > 10 * MAX_TOOLS) dropped.add(UNREAD);
    for (const entry of answer.tools.slice(0, 10 * MAX_TOOLS)) {
      const name = listed.shape.name.safeParse((entry as { name?: unknown } | null)?.name).data;
      const offered = name === undefined ? "one with no name" : toolName(server, name);
      if (tools.has(offered)) continue;
      const found = tools.size < MAX_TOOLS ? parseTool(server, entry) : undefined;
      if (found && found.size <= room) {
        tools.set(offered, found.tool);
        room -= found.size;
      } else dropped.add(name === undefined ? offered : toolLabel(offered));
    }
    const next = answer.nextCursor ?? undefined;
    cursor = next !== undefined && cursors.has(next) ? undefined : next;
    if (cursor !== undefined) cursors.add(cursor);
  } while (cursor !== undefined && cursors.size < MAX_PAGES && dropped.size < 10 * MAX_TOOLS);
  if (cursor !== undefined) dropped.add(UNREAD);
  const leftOut =
    `Only ${tools.size} of its tools are offered. The rest are past ${MAX_TOOLS}, too large, malformed or run only as ` +
    `tasks: ${someNames([...dropped])}.`;
  return { tools: [...tools.values()], leftOut: dropped.size > 0 ? leftOut : undefined };
}

function parseTool(server: string, entry: unknown): { tool: ListedTool; size: number } | undefined {
  const { data } = listed.safeParse(entry);
  if (!data) return undefined;
  try {
    const schema = JSON.stringify(data.inputSchema);
    if (schema.length > MAX_SCHEMA_CHARACTERS) return undefined;
    const own = frozen(schema);
    const portable = JSON.stringify(portableSchema(own));
    if (portable.length > MAX_SCHEMA_CHARACTERS) return undefined;
    const description = (data.description?.trim() || data.name).slice(0, MAX_DESCRIPTION_CHARACTERS).toWellFormed();
    const tool = {
      name: toolName(server, data.name),
      ownName: data.name,
      description,
      parameters: frozen(portable),
      schema: own,
    };
    return { tool, size: portable.length + description.length };
  } catch {
    // The schema is nested too deeply to be sent to a model.
    return undefined;
  }
}

function frozen(schema: string): ToolSpec["parameters"] {
  return JSON.parse(schema, (_, value) => (typeof value === "string" ? value.toWellFormed() : Object.freeze(value)));
}
