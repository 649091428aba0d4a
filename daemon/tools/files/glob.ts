import { isAbsolute, posix } from "node:path";
import * as z from "zod";
import { pacer } from "../../../system/pace.ts";
import { type Tool, type ToolContext, ToolFailure, type ToolResult } from "../../conversation/tool.ts";
import { defineTool } from "../define.ts";
import { Fence, fencePath } from "./fence.ts";
import { linesThatFit, listing } from "./lines.ts";
import { ripgrep } from "./ripgrep.ts";

const MAX_FILES = 1000;
const MAX_PROJECT_FILES = 1_000_000;

export function globTool(): Tool {
  return defineTool({
    name: "glob",
    kind: "search",
    description:
      "Find files by name, such as src/**/*.{ts,tsx}. With no slash it matches at any depth. Skips ignored files.",
    schema: z.object({ pattern: z.string().min(1).max(2000) }),
    prepare: ({ pattern }, context) => {
      // A pattern that ends in a slash names folders, and the model wants the files in them.
      const glob = fromRoot(context, pattern.replace(/(?<=.)\/$/, "/**"));
      return { title: `Find ${pattern}`, paths: [context.session.root], run: (now) => find(now, glob) };
    },
  });
}

function fromRoot({ session }: ToolContext, pattern: string): string {
  const top = [session.root, session.cwd, "."].find((folder) => pattern.startsWith(`${folder}/`));
  const glob = posix.normalize(top === undefined ? pattern : pattern.slice(top.length + 1));
  if (isAbsolute(glob) || /^(?:\.\.|~)(?:\/|$)/.test(glob)) {
    throw new ToolFailure(`${pattern} leads outside the session's root. Use a pattern relative to it.`, {
      rule: "outside-root",
    });
  }
  return top === undefined ? glob.replace(/^[!#]/, "\\$&") : `/${glob}`;
}

async function find(context: ToolContext, glob: string): Promise<ToolResult> {
  const path = fencePath(context, ".", "read");
  const files = (...options: string[]): AsyncGenerator<string> =>
    ripgrep(context, { options: ["--files", ...options], path, separator: "\0" });
  // A glob overrides ripgrep's ignore files, so what they leave is listed separately.
  const unignored = new Set<string>();
  for await (const file of files()) {
    if (unignored.add(file).size > MAX_PROJECT_FILES) {
      throw new ToolFailure("The session's root holds too many files to search by name. Use list_directory.");
    }
  }
  const fence = new Fence(context);
  const pace = pacer(context.signal);
  const found: string[] = [];
  for await (const file of files(`--glob=${glob}`)) {
    await pace();
    if (unignored.has(file) && fence.shows(file) && found.push(file.slice(2)) > MAX_FILES) break;
  }
  if (found.length === 0) return { text: "No files match." };
  const shown = linesThatFit(found.sort().slice(0, MAX_FILES), context.bounds.resultBytes);
  return listing(shown, shown.length < found.length, "files", "Narrow the pattern to see the others.");
}
