import type { Provider } from "../../protocol/provider.ts";
import type { Session } from "../conversation/session.ts";
import type { Policies } from "../policy/policies.ts";
import type { Admission } from "./admission.ts";
import type { TurnWork } from "./gate.ts";

/** Seals a session's request for local tools, or throws `Refused` where the policy does not allow it. */
export async function switchRoutesOff(
  admission: Admission,
  policies: Policies,
  provider: Provider,
  session: Session,
): Promise<void> {
  const work: TurnWork = { kind: "turn", session, provider, promptBytes: 0, turnId: undefined };
  if (policies.standing.inForce?.policy.local_routes)
    return admission.sealFirst(work, { kind: "routes", action: "local" });
  const reason =
    "The policy does not let a session switch its routes off (local_routes); open the session without asking for that.";
  throw await admission.refuse(work, { gate: "policy", decision: "policy", reason });
}
