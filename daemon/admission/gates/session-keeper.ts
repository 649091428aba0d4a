import { type Store, StoreUnavailable } from "../../store/database.ts";
import type { TurnRows } from "../../store/turns.ts";
import { type Gate, type GateRefusal, type GateVerdict, PASS } from "../gate.ts";
import type { Work } from "../work.ts";

/** Refuses a turn in a session whose record has another turn open, or cannot be read. */
export function sessionKeeper(store: Store, turns: TurnRows): Gate & { readonly turn: (work: Work) => GateVerdict } {
  return {
    name: "session_keeper",
    turn: (work: Work): GateVerdict => {
      // Status names no session, so what it can tell is whether a turn could be stored at all.
      if (!work.session) {
        const failure = store.writeFailure();
        return failure ? storeRefusal(failure) : PASS;
      }
      try {
        const open = turns.open(work.session.id);
        if (!open || (work.kind === "turn" && open.id === work.turnId)) return PASS;
        return {
          decision: "turn_interrupted",
          reason:
            "The last turn of this session was interrupted; send /resume to continue it, or /abandon to give it up.",
        };
      } catch (error) {
        if (error instanceof StoreUnavailable) return storeRefusal(error);
        throw error;
      }
    },
    completion: { waived: "A completion neither reads nor adds to a session's record, so that record cannot stop it." },
    gateway: { waived: "Another tool keeps its own conversation, so Garrison has no record of it to keep whole." },
  };
}

export function storeRefusal(failure: StoreUnavailable): GateRefusal {
  return { decision: "store_unavailable", reason: `The work cannot be recorded: ${failure.message}.` };
}
