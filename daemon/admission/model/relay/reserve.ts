import type { Budgets, Reservation } from "../../../budget/budgets.ts";
import type { RequestOutline } from "../../../conversation/relay.ts";
import type { Usage } from "../../../conversation/usage.ts";
import { failureOf } from "../../../store/database.ts";
import type { Admitted, GatewayRequest } from "../../work.ts";
import type { Meter } from "../meter.ts";

/** A request that names no output limit is reserved for this many tokens. */
const UNNAMED_LIMIT = 128_000;
/** An answer with less room than this would seldom finish a tool call. */
const LOWEST_LIMIT = 4096;

export interface RelayReservation {
  /** This is the most that the request may cost at each model. */
  readonly most: Usage;
  /** This is set if the request must ask for a lower output limit than it did. */
  readonly loweredTo: number | undefined;
  /** Charges the model that answered, or else the one that was asked, and frees the rest. It returns the dollars. */
  settle(usage: Usage | undefined, model: string | undefined): number;
}

/**
 * Reserves for every answer of every model that a request names. With `outline` absent it writes nothing, as with
 * embeddings. It throws `Refused` if even a lowered limit does not fit.
 */
export async function reserveRelay(
  { meter, budgets }: { readonly meter: Meter; readonly budgets: Budgets },
  work: Admitted<GatewayRequest>,
  input: number,
  outline: Pick<RequestOutline, "answers" | "outputLimit" | "thinkingBudget"> | undefined,
): Promise<RelayReservation> {
  const spenders = [work.provider, ...(work.otherModels ?? [])].map((provider) => ({ ...work, provider }));
  const { answers = 0, outputLimit: wanted = UNNAMED_LIMIT, thinkingBudget = 0 } = outline ?? {};
  let room = Number.POSITIVE_INFINITY;
  // If the store cannot be read, reserving finds that out too, and refuses.
  failureOf(() => {
    const least = Math.min(
      ...spenders.map((spender) =>
        budgets.outputRoom(spender, input * spenders.length, wanted * answers * spenders.length),
      ),
    );
    if (answers > 0) room = least / (answers * spenders.length);
  });
  // Half is left for the calls that agents make beside the main one. A limit must exceed the budget for thinking.
  const limit =
    room >= wanted ? wanted : Math.min(wanted, Math.max(Math.floor(room / 2), LOWEST_LIMIT, thinkingBudget + 1));
  const most = { input, output: limit * answers, estimated: true };

  const held: (Reservation | undefined)[] = [];
  const settle: RelayReservation["settle"] = (usage, model) => {
    // A provider may answer under a dated form of the name that was asked, so the longest name that fits counts.
    const fits = spenders.map(({ provider }) =>
      "model" in provider && model?.startsWith(provider.model) ? provider.model.length : 0,
    );
    const charged = fits.indexOf(Math.max(...fits));
    return held.reduce((usd, each, index) => usd + (each?.settle(index === charged ? usage : undefined) ?? 0), 0);
  };
  try {
    for (const spender of spenders) held.push(await meter.reserve(spender, most));
  } catch (error) {
    settle(undefined, undefined);
    throw error;
  }
  return { most, loweredTo: limit < wanted ? limit : undefined, settle };
}

/** Returns the index of the model that answered, or else 0. A provider may add a date to the name that was asked. */
export function answering(models: readonly string[], reported = ""): number {
  const fits = models.map((model) => (reported.startsWith(model) ? model.length : 0));
  return fits.indexOf(Math.max(...fits));
}
