import type { Provider } from "../../protocol/config/provider.ts";
import { displayUrl } from "../../protocol/policy/endpoints.ts";
import type { FieldsOf, NewEntry, WorkEntry } from "../../protocol/trail/entries.ts";
import type { RunningTurn } from "../admission/work.ts";
import { attributionOf } from "../admission/work.ts";
import type { Session } from "../conversation/session.ts";
import { type Cost, NO_COST, totalTokens } from "../conversation/usage.ts";
import type { OpenTurn } from "../store/turns.ts";
import type { RepositoryState } from "./repository.ts";
import { describeRepository } from "./repository.ts";

type Sending = Pick<FieldsOf<"turn">, "provider" | "endpoint" | "model" | "promptBytes" | "secrets">;

/** Returns what a turn sends and where, as the trail records it. */
export function sendingOf({ provider, promptBytes, secrets }: RunningTurn): Sending {
  return {
    provider: provider.name,
    ...(provider.type !== "builtin" && { endpoint: displayUrl(provider.baseUrl), model: provider.model }),
    promptBytes,
    secrets: secrets?.length ? secrets : undefined,
  };
}

/** Returns the trail's entry for a turn that has ended. */
export function turnEntry(
  work: RunningTurn,
  outcome: FieldsOf<"turn">["outcome"],
  repository: RepositoryState,
  { usage, usd }: Cost,
): WorkEntry<"turn"> {
  return {
    kind: "turn",
    turn: work.turnId,
    outcome,
    ...repository,
    ...sendingOf(work),
    tokens: totalTokens(usage),
    inputTokens: usage.input,
    outputTokens: usage.output,
    cacheReadTokens: usage.cacheRead || undefined,
    cacheWriteTokens: usage.cacheWrite || undefined,
    estimated: usage.estimated,
    usd: Number(usd.toFixed(9)),
  };
}

/** Returns the entry that ends an interrupted turn. It names `provider` only if the turn's own is not on record. */
export async function abandonedEntry(session: Session, provider: Provider, turn: OpenTurn): Promise<NewEntry<"turn">> {
  const { promptBytes = 0, secrets = [] } = turn.start ?? {};
  const request: RunningTurn = { kind: "turn", session, provider, promptBytes, secrets, turnId: turn.id };
  const entry = turnEntry(request, "abandoned", await describeRepository(session.root), turn.cost ?? NO_COST);
  const snapshot = session.policySnapshot();
  const {
    provider: name,
    endpoint,
    model,
    team,
    remote,
    repositories,
  } = turn.start ?? { ...entry, ...attributionOf(snapshot) };
  const policy = snapshot.policy?.identity.checksum ?? null;
  return { ...entry, provider: name, endpoint, model, session: session.id, policy, team, remote, repositories };
}
