import * as z from "zod";
import { type Escalation, escalationFlaw, type Trade, tradeFlaw } from "../../../protocol/directive/judge.ts";
import type { Directive } from "../../../protocol/directive/schema.ts";
import { type Tool, ToolFailure } from "../../conversation/tool.ts";
import { defineTool } from "../../tools/define.ts";

const id = z.string().trim().max(300);
const tradeSchema = z.object({
  drop: id.describe("The id to give up"),
  collidesWith: id.describe("The id that you keep"),
  reason: z.string().max(2000),
});
const escalationSchema = z.object({
  reason: z.enum(["directive_unsatisfiable", "blocked"]),
  commitments: z.array(id).max(200).optional().describe("Ids. Default: all that are open"),
  note: z.string().max(4000).describe("For the user"),
});

export interface DirectiveActions {
  directive(): Directive;
  trade(trade: Trade): void;
  escalate(escalation: Escalation): void;
}

/** A call that the judge could never count fails at once, with the judge's own reason. */
export function directiveTools(actions: DirectiveActions): Tool[] {
  return [tradeTool(actions), escalateTool(actions)];
}

function tradeTool(actions: DirectiveActions): Tool {
  return defineTool({
    name: "trade_commitment",
    kind: "think",
    description: "Give up a tradable commitment because it collides with another that you keep.",
    schema: tradeSchema,
    prepare: (trade) => ({
      title: "Trade a commitment",
      run: async () => {
        const directive = actions.directive();
        const none = directive.commitments.length === 0;
        const flaw = none ? "No commitment is in force." : tradeFlaw(directive, trade);
        if (flaw) throw new ToolFailure(`Nothing was traded. ${flaw}`);
        actions.trade(trade);
        return { text: `Noted. "${trade.drop}" counts as traded if "${trade.collidesWith}" is kept when you stop.` };
      },
    }),
  });
}

function escalateTool(actions: DirectiveActions): Tool {
  return defineTool({
    name: "escalate",
    kind: "think",
    description: "Tell the user that the commitments cannot all be kept, or that you are blocked.",
    schema: escalationSchema,
    prepare: (escalation) => ({
      title: "Escalate to you",
      run: async () => {
        const directive = actions.directive();
        const blocked = escalation.reason === "blocked";
        if (!blocked && directive.commitments.length === 0)
          throw new ToolFailure("Nothing was escalated. No commitment is in force; the other reason is blocked.");
        const flaw = escalationFlaw(directive, blocked ? { ...escalation, commitments: [] } : escalation);
        if (flaw) throw new ToolFailure(`Nothing was escalated. ${flaw}`);
        actions.escalate(escalation);
        const covered = escalation.commitments?.join(", ") || "every commitment that is still open";
        const effect = blocked ? "It settles no commitment." : `It covers ${covered}. Keep those that you can.`;
        return { text: `The user will see your note. ${effect}` };
      },
    }),
  });
}
