import { type Namer, redact, redactAround } from "../../protocol/secrets/redact.ts";
import { findSecrets } from "../../protocol/secrets/scan.ts";
import type { FillIn, WindowLimits } from "../conversation/fill-in.ts";
import { type Message, partText, type UserMessage, type UserPart } from "../conversation/message.ts";
import type { Session } from "../conversation/session.ts";
import { cursorWindow } from "../conversation/window.ts";
import type { ChatRequest } from "../models/model.ts";
import type { Documents, Withheld } from "../policy/documents.ts";
import type { Policies } from "../policy/policies.ts";

const LEFT_OUT: UserPart = { type: "text", text: "(An attachment was left out, because the policy excludes it.)" };

export interface ScreenDependencies {
  readonly policies: Policies;
  readonly documents: Documents;
  readonly namer: Namer;
}

export interface ScannedWindow {
  readonly secrets: readonly string[];
  readonly bytes: number;
  /** The window as the policy in force at the time of this call lets it leave. */
  outgoing(): FillIn;
}

/** Turns the user's text into what may leave: no excluded file, and no secret unless the policy allows them. */
export class Screen {
  readonly #deps: ScreenDependencies;

  constructor(deps: ScreenDependencies) {
    this.#deps = deps;
  }

  /** Scans before it cuts, so that half a key cannot slip out at the window's edge. */
  window({ prefix, suffix, languageId }: FillIn, limits: WindowLimits): ScannedWindow {
    const scanned = redactAround(prefix, suffix, limits, this.#deps.namer);
    const redacted = { ...cursorWindow(scanned.prefix, scanned.suffix, limits), languageId };
    const secrets = scanned.families;
    return {
      secrets,
      bytes: Buffer.byteLength(redacted.prefix) + Buffer.byteLength(redacted.suffix),
      outgoing: () =>
        secrets.length > 0 && this.#allowsSecrets()
          ? { ...cursorWindow(prefix, suffix, limits), languageId }
          : redacted,
    };
  }

  /** A new prompt without its excluded attachments, and the secrets in the rest. */
  prompt(session: Session, { parts }: UserMessage): { message: UserMessage; leftOut: Withheld[]; secrets: string[] } {
    const verdicts = parts.map((part) => this.#withheld(session, part));
    const kept = parts.map((part, index) => (verdicts[index] ? LEFT_OUT : part));
    const secrets = new Set(kept.flatMap((part) => findSecrets(partText(part)).map(({ family }) => family)));
    return {
      message: { role: "user", parts: kept },
      leftOut: verdicts.filter((verdict) => verdict !== undefined),
      secrets: [...secrets],
    };
  }

  /** The whole conversation, for every call: the policy may have changed since its earlier parts were let in. */
  chat(session: Session, { system, messages }: ChatRequest): ChatRequest {
    const clean = (text: string): string => (this.#allowsSecrets() ? text : redact(text, this.#deps.namer).text);
    const screened = messages.map((message): Message => {
      if (message.role === "assistant")
        return { ...message, text: clean(message.text), thought: clean(message.thought) };
      const parts = message.parts.map((part) => (this.#withheld(session, part) ? LEFT_OUT : part));
      return { role: "user", parts: parts.map((part) => ({ type: "text", text: clean(partText(part)) })) };
    });
    return { system: clean(system), messages: screened };
  }

  #withheld(session: Session, part: UserPart): Withheld | undefined {
    const enforced = this.#deps.policies.standing.inForce?.policy.content.mode === "enforce";
    return enforced && part.type !== "text" ? this.#deps.documents.judgeAttachment(session, part.uri) : undefined;
  }

  #allowsSecrets(): boolean {
    return this.#deps.policies.standing.inForce?.policy.content.secrets === "allow";
  }
}
