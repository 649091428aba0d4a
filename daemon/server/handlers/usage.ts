import { usage } from "../../../protocol/rpc/usage.ts";
import type { Budgets } from "../../budget/budgets.ts";
import { type Handler, handle } from "../handler.ts";

export function usageHandlers(budgets: Budgets): Handler[] {
  return [handle(usage, ({ days }) => budgets.usage(days))];
}
