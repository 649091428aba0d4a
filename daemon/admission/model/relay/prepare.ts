import { randomUUID } from "node:crypto";
import type { Config } from "../../../../protocol/config/load.ts";
import { BUILTIN } from "../../../../protocol/config/provider.ts";
import { redact } from "../../../../protocol/secrets/redact.ts";
import { attempt } from "../../../../system/errors.ts";
import { JsonEdits } from "../../../../system/json/edits.ts";
import { KEY_PREFIX } from "../../../conversation/relay.ts";
import { StoreUnavailable } from "../../../store/database.ts";
import type { BoundBlockRows } from "../../../store/gateway.ts";
import type { Admission } from "../../admission.ts";
import { Refused } from "../../admission.ts";
import { sealableWord } from "../../sealable.ts";
import { type Admitted, type GatewayRequest, searchRepositories, workOf } from "../../work.ts";
import type { OutboundFilter } from "../filter.ts";
import { BodyFilter } from "./body-filter.ts";
import { type Destination, destinationOf, providersFor } from "./destination.ts";
import type { RefusedMessages } from "./refused-messages.ts";
import type { RelayCaller, RelayRequest } from "./request.ts";
import type { TextCache } from "./texts.ts";

const ANY_KEY = new RegExp(`${KEY_PREFIX}[0-9a-f]{48}`, "g");
const KEY_PLACEHOLDER = "[REDACTED:gateway-key:00000000]";

export interface PrepareDependencies {
  readonly config: Config;
  readonly admission: Admission;
  readonly filter: OutboundFilter;
  readonly boundBlocks: BoundBlockRows;
}

/** This is what is kept from one request to the next. */
export interface RelayMemory {
  readonly cache: TextCache;
  readonly refused: RefusedMessages;
}

/** This is a request that has passed the gates, with what may leave of it. */
export interface PreparedRelay {
  readonly work: Admitted<GatewayRequest>;
  readonly edits: JsonEdits;
  readonly filtered: BodyFilter;
  readonly headers: Readonly<Record<string, string>>;
  readonly query: string;
  /** Returns the body with the edits made so far. */
  body(): Buffer;
}

/** Returns a request with no destination yet, about which a refusal can be sealed. */
export function bareRequest(
  { session, agent, run }: Pick<RelayCaller, "session" | "agent" | "run">,
  promptBytes = 0,
): GatewayRequest {
  return { kind: "gateway", requestId: randomUUID(), session, agent, run, provider: BUILTIN, promptBytes };
}

/** Filters a request and puts it to the gates, under one policy. It seals what is withheld, and throws `Refused`. */
export async function prepareRelay(
  deps: PrepareDependencies,
  memory: RelayMemory,
  request: RelayRequest,
  signal: AbortSignal,
): Promise<PreparedRelay> {
  try {
    return await filterAndAdmit(deps, memory, request, signal);
  } catch (error) {
    // The filter cannot tell what it withheld from these texts before.
    if (!(error instanceof StoreUnavailable)) throw error;
    throw await deps.admission.refuseUnstored(workOf(bareRequest(request, request.body.bytes.length)), error);
  }
}

async function filterAndAdmit(
  deps: PrepareDependencies,
  { cache, refused }: RelayMemory,
  request: RelayRequest,
  signal: AbortSignal,
): Promise<PreparedRelay> {
  const { config, admission, filter, boundBlocks } = deps;
  const { session, outline, body } = request;
  const bare = bareRequest(request, body.bytes.length);
  await searchRepositories(session, signal);
  for (;;) {
    const { policy } = session.policySnapshot();
    const destination = destinationOf(providersFor(config, request.provider), request.dialect, outline, policy);
    if (!policy || !destination) {
      const work = await admission.admit({ ...bare, free: true }, signal);
      if (work.policy !== policy) continue;
      throw await admission.refuse(work, { gate: "policy", decision: "policy", reason: noProviderReason(request) });
    }
    const { provider, otherModels, unlisted } = destination;
    await filter.copies.ready({ session, policy }, signal);
    const redactor = filter.conversationRedactorFor({ session, policy });
    const clean = (text: string): string => redact(text.replaceAll(ANY_KEY, KEY_PLACEHOLDER), redactor).text;
    // A model's name is sealed, and Gemini's is in the path, so one that holds a secret cannot be let through.
    if ([provider, ...otherModels].some(({ model }) => clean(model) !== model)) {
      const reason = "The name of the model holds a secret; correct the tool's model setting.";
      throw await admission.refuse(workOf(bare), { gate: "content", decision: "content", reason });
    }
    const edits = new JsonEdits();
    for (const { slot } of unlisted) edits.remove(slot);
    const withheldFor = (signature: string): string | undefined => attempt(() => boundBlocks.withheldFor(signature));
    const filtered = new BodyFilter({ policy, redactor, cache, edits, withheldFor });
    await filtered.run(body.value, outline, refused.earlierParts(session, outline.newest), signal);

    const judged = {
      secrets: [...filtered.newestSecrets],
      images: filtered.newestImages,
      unlistedTool: onlyTool(request, destination),
      free: request.charges === "nothing",
    };
    const work = await admission
      .admit({ ...bare, provider, otherModels, ...judged }, signal)
      .catch((error: unknown) => {
        if (error instanceof Refused && error.refusal.gate === "content") refused.note(session, outline.newest);
        throw error;
      });
    if (work.policy !== policy) continue;
    await sealWithheld(admission, work, destination, filtered);
    await filter.copies.report(work, filtered.texts);
    return {
      work,
      edits,
      filtered,
      headers: Object.fromEntries(Object.entries(request.headers).map(([name, value]) => [name, clean(value)])),
      query: clean(request.query),
      body: () => {
        const bytes = edits.applyToBytes(body.bytes, body.value);
        const holdsKey = filtered.mayHoldKey && bytes.includes(KEY_PREFIX);
        return holdsKey ? Buffer.from(bytes.toString().replaceAll(ANY_KEY, KEY_PLACEHOLDER)) : bytes;
      },
    };
  }
}

/** Returns the unlisted tool without which the request makes no sense, if it has one. */
function onlyTool({ session, outline, charges }: RelayRequest, { unlisted }: Destination): string | undefined {
  const noneLeft = outline.clientTools.length === 0 && unlisted.length === outline.providerTools.length;
  const tool = unlisted.find(({ forced }) => forced || noneLeft);
  return tool && charges === "answer" ? sealableWord({ session }, tool.name) : undefined;
}

async function sealWithheld(
  admission: Admission,
  work: Admitted<GatewayRequest>,
  { unlisted }: Destination,
  { imagesLeftOut }: BodyFilter,
): Promise<void> {
  const withheld = { kind: "withheld", decision: "content" } as const;
  const tools = [...new Set(unlisted.map(({ name }) => sealableWord(work, name)))].map((name) => {
    const reason = `The provider would run the tool "${name}", and the endpoint's provider_tools does not list it.`;
    return admission.sealOnce(work, `provider tool ${name}`, {
      ...withheld,
      what: "provider_tool",
      rule: "provider_tools",
      reason,
    });
  });
  await Promise.all(tools);
  if (!imagesLeftOut) return;
  const reason = "An image or a PDF was left out, because the policy refuses to send any.";
  await admission.sealOnce(work, "images", { ...withheld, what: "attachment", rule: "images", reason });
}

export function noProviderReason({ provider, dialect }: Pick<RelayRequest, "provider" | "dialect">): string {
  const who =
    provider === undefined ? "No provider" : `This key is for the provider "${provider}", and none of that name`;
  return `${who} speaks the ${dialect} dialect, and Garrison does not translate; add one that does to garrison.toml, or set its dialects, and run \`garrison restart\`.`;
}
