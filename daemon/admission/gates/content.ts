import { type Documents, OUTSIDE_ROOT, type Withheld } from "../../policy/documents.ts";
import { type Gate, type GateObservation, type GateVerdict, PASS, verdictOf } from "../gate.ts";
import type { Work } from "../work.ts";

/** Refuses a completion in a file that may not leave, and any work with a secret where the policy says to. */
export function contentGate(documents: Documents): Gate {
  const decide = (work: Work, files: readonly (Withheld | undefined)[]): GateVerdict => {
    const content = work.policy?.parsed.content;
    if (!content) return PASS;
    const enforced = content.mode === "enforce";
    const findings: GateObservation[] = [];
    for (const file of files) if (file) findings.push({ decision: "content", ...file });
    // The session's root is no rule of the policy's, so observe mode does not lift it.
    const outside = findings.find(({ rule }) => rule === OUTSIDE_ROOT);
    if (outside) return outside;
    if (content.secrets === "refuse" && work.secrets?.length) {
      const reason = `The text holds a secret (${work.secrets.join(", ")}), and the policy refuses to send any; take it out of the text, and try again.`;
      findings.push({ decision: "content", rule: "secrets", reason });
    }
    if (content.images === "refuse" && "images" in work && work.images) {
      const reason =
        "The message holds an image or a PDF, which cannot be scanned, and the policy refuses to send any; send it as text.";
      findings.push({ decision: "content", rule: "images", reason });
    }
    return verdictOf(findings, enforced);
  };
  return {
    name: "content",
    gateway: (work) => decide(work, []),
    completion: (work) => {
      const { session, policy, document } = work;
      return decide(work, [session && document && documents.judgeDocument({ session, policy }, document.uri)]);
    },
    turn: (work) => {
      // When enforced, an excluded attachment does not stop the turn: admission leaves it out.
      const { session, policy, attachments = [] } = work;
      const observing = session && policy?.parsed.content.mode === "observe";
      return decide(
        work,
        observing ? attachments.map((uri) => documents.judgeAttachment({ session, policy }, uri)) : [],
      );
    },
  };
}
