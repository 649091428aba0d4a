import * as z from "zod";
import { memoize } from "../../system/memoize.ts";
import { type Action, type Tool, type ToolContext, ToolFailure } from "../conversation/tool.ts";

export interface ToolDefinition<Schema extends z.ZodObject>
  extends Pick<Tool, "name" | "description" | "kind" | "quiet" | "unshown" | "repair"> {
  readonly schema: Schema;
  prepare(args: z.output<Schema>, context: ToolContext): Action | Promise<Action>;
}

const parametersOf = memoize((schema: z.ZodObject): Tool["parameters"] => {
  const { $schema: _, ...parameters } = z.toJSONSchema(schema, { io: "input" });
  return parameters;
});

/** One schema both tells the model the arguments and checks them. A tool that is made for each turn shares its schema. */
export function defineTool<Schema extends z.ZodObject>({ schema, prepare, ...rest }: ToolDefinition<Schema>): Tool {
  return {
    ...rest,
    parameters: parametersOf(schema),
    prepare: async (args, context) => {
      // Models often send null for an argument that they mean to leave out.
      const { data, error } = schema.safeParse(
        Object.fromEntries(Object.entries(args).filter(([, value]) => value !== null)),
      );
      const known = Object.keys(schema.shape);
      const takes = `${rest.name} takes: ${known.join(", ")}.`;
      if (error) {
        const problems = error.issues.slice(0, 5).map(({ path, message }) => `${path.join(".")}: ${message}`);
        throw new ToolFailure(
          `Bad arguments for ${rest.name}. ${problems.join("; ")}. Fix them and call it again. ${takes}`,
        ).showing("The model gave arguments that the tool does not take.");
      }
      const action = await prepare(data, context);
      const ignored = Object.keys(args).filter((name) => !known.includes(name) && args[name] !== null);
      return ignored.length === 0 ? action : withNote(action, `Ignored: ${ignored.join(", ").slice(0, 80)}. ${takes}`);
    },
  };
}

function withNote(action: Action, note: string): Action {
  return {
    ...action,
    run: async (context) => {
      const result = await action.run(context);
      return { ...result, text: `${result.text}\n[${note}]`, shown: result.shown ?? result.text };
    },
  };
}
