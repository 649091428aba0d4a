import { hash } from "node:crypto";
import { pathToFileURL } from "node:url";
import type { CompiledPolicy } from "../../../protocol/policy/compiled.ts";
import {
  familiesOf,
  type PlaceholderFor,
  type Redactor,
  redact,
  redactAround,
} from "../../../protocol/secrets/redact.ts";
import { findSecrets } from "../../../protocol/secrets/scan.ts";
import type { WindowLimits } from "../../../system/cursor-window.ts";
import { cursorWindow } from "../../../system/cursor-window.ts";
import { memoize } from "../../../system/memoize.ts";
import type { FillIn } from "../../conversation/message.ts";
import { LEFT_OUT, type Message, partText, type UserMessage, type UserPart } from "../../conversation/message.ts";
import type { Session } from "../../conversation/session.ts";
import type { ToolSpec } from "../../conversation/tool.ts";
import type { ChatRequest } from "../../models/model.ts";
import type { DocumentScope, Documents, Withheld } from "../../policy/documents.ts";
import { COPY_PLACEHOLDER, type CopyFilter } from "./copy-filter.ts";
import { ProviderKeys } from "./provider-keys.ts";

const RESULT_LEFT_OUT = "(This result was left out, because the policy excludes its file.)";

/** Redaction is memoized, because a turn sends the same messages and tools at every step. */
const messageRedaction = memoize((redactor: Redactor) =>
  memoize((message: Message) => redactMessage(message, redactor)),
);
const toolRedaction = memoize((redactor: Redactor) => memoize((tool: ToolSpec) => redactTool(tool, redactor)));

export interface OutboundFilterDependencies {
  readonly documents: Documents;
  readonly copies: CopyFilter;
  readonly placeholderFor: PlaceholderFor;
}

export interface ScannedWindow {
  readonly secrets: readonly string[];
  readonly bytes: number;
  /** Gives the window as `policy` lets it leave. */
  outgoing(policy: CompiledPolicy): FillIn;
}

/** Turns the user's text into what may leave: no excluded file, and no secret unless the policy allows them. */
export class OutboundFilter {
  /** Await its `ready` before `redactorFor`, and its `report` before the filtered text is sent. */
  readonly copies: CopyFilter;
  readonly providerKeys = new ProviderKeys();
  readonly #deps: OutboundFilterDependencies;
  readonly #withoutPolicy: Redactor;
  readonly #underPolicy = memoize(
    (policy: CompiledPolicy): Redactor => ({
      find: (text) =>
        policy.parsed.content.secrets === "allow" ? [] : this.providerKeys.addTo(policy.findSecrets(text), text),
      placeholderFor: this.#deps.placeholderFor,
    }),
  );

  constructor(deps: OutboundFilterDependencies) {
    this.#deps = deps;
    this.copies = deps.copies;
    this.#withoutPolicy = { find: findSecrets, placeholderFor: deps.placeholderFor };
  }

  /**
   * Returns what withholds text in this session under this policy. It is the same object for as long as what must be
   * withheld is unchanged, so a cache can key on it.
   */
  redactorFor(scope: DocumentScope): Redactor {
    return scope.policy ? this.copies.addTo(this.#underPolicy(scope.policy), scope) : this.#withoutPolicy;
  }

  /** Returns the same for the texts of a conversation, which are sent again at every step. */
  conversationRedactorFor(scope: DocumentScope): Redactor {
    const { policy } = scope;
    return policy ? this.copies.addRememberingTo(this.#underPolicy(policy), scope) : this.#withoutPolicy;
  }

  /** Returns the folder whose project a document belongs to, where that is not the session's. */
  folderOf(session: Session, uri: string | undefined): string | undefined {
    return this.#deps.documents.folderBelowHome(session, uri);
  }

  /** Scans before it cuts, so that half a key cannot slip out at the window's edge. */
  window(scope: DocumentScope, text: FillIn, limits: WindowLimits): ScannedWindow {
    const redactor = this.redactorFor(scope);
    const { window, secrets } = redactWindow(text, limits, redactor);
    return {
      secrets,
      bytes: Buffer.byteLength(window.prefix) + Buffer.byteLength(window.suffix),
      outgoing: (policy) => {
        const current = this.redactorFor({ ...scope, policy });
        return current === redactor ? window : redactWindow(text, limits, current).window;
      },
    };
  }

  /** Returns a new prompt without its excluded attachments, and the secrets in the rest. */
  prompt(
    scope: DocumentScope,
    { parts }: UserMessage,
  ): { message: UserMessage; leftOut: (Withheld & { uri: string })[]; secrets: string[] } {
    const verdicts = parts.map((part) => this.#withheld(scope, part));
    const kept = parts.map((part, index) => (verdicts[index] ? LEFT_OUT : part));
    const { find } = this.redactorFor(scope);
    const secrets = familiesOf(kept.flatMap((part) => find(partText(part))));
    return {
      message: { role: "user", parts: kept },
      leftOut: parts.flatMap((part, index) => {
        const verdict = verdicts[index];
        return verdict && part.type !== "text" ? { ...verdict, uri: part.uri } : [];
      }),
      secrets,
    };
  }

  /**
   * Filters the whole conversation for every call, because the policy may have changed since its earlier parts were let
   * in.
   */
  chat(scope: DocumentScope, { system, messages, tools }: ChatRequest): ChatRequest {
    const permitted = messages.map((message) => this.#withoutExcluded(scope, message));
    const redactor = this.conversationRedactorFor(scope);
    return {
      system: redact(system, redactor).text,
      tools: tools?.map(toolRedaction(redactor)),
      messages: permitted.map(messageRedaction(redactor)),
    };
  }

  #withoutExcluded(scope: DocumentScope, message: Message): Message {
    if (message.role === "tool") {
      const excluded = message.paths?.some((path) =>
        this.#withheld(scope, { type: "link", uri: pathToFileURL(path).href, name: "" }),
      );
      return excluded ? { ...message, text: RESULT_LEFT_OUT } : message;
    }
    if (message.role === "assistant" || !message.parts.some((part) => this.#withheld(scope, part))) return message;
    return { ...message, parts: message.parts.map((part) => (this.#withheld(scope, part) ? LEFT_OUT : part)) };
  }

  #withheld(scope: DocumentScope, part: UserPart): Withheld | undefined {
    if (part.type === "text") return undefined;
    const { documents } = this.#deps;
    const enforced = scope.policy?.parsed.content.mode === "enforce";
    return (
      (enforced ? documents.judgeAttachment(scope, part.uri) : undefined) ?? documents.judgeRepository(scope, part.uri)
    );
  }
}

/** Yields every text of a request. */
export function* textsOf({ system, messages, tools = [] }: ChatRequest): Generator<string> {
  yield system;
  for (const tool of tools) yield tool.description;
  for (const message of messages) {
    if (message.role === "user") yield* message.parts.map(partText);
    else yield message.text;
    if (message.role === "assistant") yield* (message.calls ?? []).map((call) => call.arguments);
  }
}

/** Returns a digest of the content rules and of what they withheld from a filtered request. */
export function exclusionsDigest({ contentDigest }: CompiledPolicy, filtered: ChatRequest): string {
  const copies = [...textsOf(filtered)].flatMap((text) => text.match(COPY_PLACEHOLDER) ?? []);
  const files = filtered.messages.flatMap((message) => {
    if (message.role === "tool") return message.text === RESULT_LEFT_OUT ? message.callId : [];
    const texts = message.role === "user" ? message.parts.map(partText) : [];
    return texts.includes(LEFT_OUT.text) ? texts : [];
  });
  return hash("sha256", JSON.stringify([contentDigest, [...new Set(copies)], files]), "base64url");
}

function redactWindow(
  { prefix, suffix, languageId }: FillIn,
  limits: WindowLimits,
  redactor: Redactor,
): { window: FillIn; secrets: string[] } {
  const scanned = redactAround(prefix, suffix, limits, redactor);
  const cut = cursorWindow(scanned.prefix, scanned.suffix, limits);
  return { window: { prefix: cut.prefix, suffix: cut.suffix, languageId }, secrets: scanned.families };
}

function redactMessage(message: Message, redactor: Redactor): Message {
  const clean = (text: string): string => redact(text, redactor).text;
  if (message.role === "tool") return { ...message, text: clean(message.text) };
  if (message.role === "user")
    return { ...message, parts: message.parts.map((part) => ({ type: "text", text: clean(partText(part)) })) };
  const calls = message.calls?.map((call) => ({ ...call, arguments: clean(call.arguments) }));
  return { ...message, text: clean(message.text), thought: clean(message.thought), calls };
}

/** Redacts a tool's description and schema, because an MCP server writes its own. */
function redactTool(tool: ToolSpec, redactor: Redactor): ToolSpec {
  const json = JSON.stringify(tool);
  if (redactor.find(json).length === 0) return tool;
  return JSON.parse(json, (_, value: unknown) =>
    typeof value === "string" ? redact(value, redactor).text : value,
  ) as ToolSpec;
}
