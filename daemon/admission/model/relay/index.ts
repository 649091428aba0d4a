import { BUILTIN, DIALECTS, type RemoteProvider } from "../../../../protocol/config/provider.ts";
import type { NewGatewayKey } from "../../../../protocol/methods/gateway.ts";
import type { GatewayStatus } from "../../../../protocol/methods/status.ts";
import { displayUrl } from "../../../../protocol/policy/endpoints.ts";
import type { FieldsOf } from "../../../../protocol/trail/entries.ts";
import type { Clock } from "../../../../system/clock.ts";
import type { HttpResponse } from "../../../../system/net/exchange.ts";
import type { Budgets } from "../../../budget/budgets.ts";
import { ModelFailure } from "../../../conversation/failure.ts";
import type { PolicySnapshot } from "../../../conversation/session.ts";
import { estimateTokens, NO_USAGE, totalTokens } from "../../../conversation/usage.ts";
import { usageOf } from "../../../models/relay.ts";
import { failureOf } from "../../../store/database.ts";
import { Refused } from "../../admission.ts";
import { workOf } from "../../work.ts";
import type { Meter } from "../meter.ts";
import type { Upstreams } from "../upstream.ts";
import { approvedModels, providersFor } from "./destination.ts";
import { bareRequest, type PrepareDependencies, type PreparedRelay, prepareRelay } from "./prepare.ts";
import { RefusedMessages } from "./refused-messages.ts";
import type { AnswerSink, RelayCaller, RelayRequest } from "./request.ts";
import { answering, reserveRelay } from "./reserve.ts";
import { TextCache } from "./texts.ts";

/** Anthropic says this of a signed block whose history has changed. */
const BOUND_ELSEWHERE = "bound to a different conversation";

export interface GovernedRelayDependencies extends PrepareDependencies {
  readonly meter: Meter;
  readonly budgets: Budgets;
  readonly upstreams: Upstreams;
  readonly clock: Clock;
}

/** This is the one way from another tool to a model: filter, gates, reservation, seal, and only then the provider. */
export class GovernedRelay {
  readonly #deps: GovernedRelayDependencies;
  readonly #memory = { cache: new TextCache(), refused: new RefusedMessages() };

  constructor(deps: GovernedRelayDependencies) {
    this.#deps = deps;
    failureOf(() => deps.boundBlocks.forgetOld(deps.clock()));
  }

  /** Throws `Refused`, `ModelFailure`, or the signal's reason. A provider's own error goes to the sink. */
  async send(request: RelayRequest, sink: AnswerSink, signal: AbortSignal): Promise<void> {
    for (let mayRepeat = true; ; mayRepeat = false) {
      const prepared = await prepareRelay(this.#deps, this.#memory, request, signal);
      const repeats = (response: HttpResponse): boolean => mayRepeat && this.#unbind(request, prepared, response);
      if (await this.#attempt(request, prepared, sink, repeats, signal)) return;
    }
  }

  /** Returns the approved models of each dialect that a key may use. It throws `Refused` if the gates refuse any use. */
  async models(caller: RelayCaller, signal = new AbortController().signal): Promise<NewGatewayKey["models"]> {
    const { policy } = await this.#deps.admission.admit({ ...bareRequest(caller), free: true }, signal);
    const providers = providersFor(this.#deps.config, caller.provider);
    const byDialect = DIALECTS.flatMap((dialect) => {
      const speakers = providers.filter(({ dialects }) => dialects.includes(dialect));
      return speakers.length > 0 ? [[dialect, approvedModels(speakers, policy)]] : [];
    });
    return Object.fromEntries(byDialect);
  }

  refuseIfHalted(caller: RelayCaller, signal: AbortSignal): Promise<void> {
    return this.#deps.admission.refuseIfHalted(bareRequest(caller), signal);
  }

  /** Seals that a key is no longer good, and returns the refusal. */
  refuseKey(caller: RelayCaller, reason: string): Promise<Refused> {
    return this.#deps.admission.refuse(workOf(bareRequest(caller)), {
      gate: "policy",
      decision: "policy",
      rule: "key",
      reason,
    });
  }

  /** Asks the gates about each provider that the policy names a model for. It seals nothing. */
  async preview(snapshot: PolicySnapshot): Promise<Pick<GatewayStatus, "admission" | "dialects">> {
    const { config, admission } = this.#deps;
    const providers = providersFor(config, undefined);
    // A pattern matches itself, so it stands for the models that it approves.
    const names = snapshot.policy?.parsed.endpoints.flatMap(({ models }) => models?.[0] ?? "*") ?? [];
    const asked = providers.map(
      (provider) =>
        names.map((model) => ({ ...provider, model })).find((each) => snapshot.policy?.approval(each).approved) ??
        provider,
    );
    const work = {
      kind: "gateway",
      requestId: "",
      agent: "",
      session: undefined,
      promptBytes: 0,
      ...snapshot,
    } as const;
    const verdicts = await Promise.all(asked.map((provider) => admission.preview({ ...work, provider })));
    const admitted = providers.filter((_, index) => verdicts[index]?.admitted);
    return {
      admission:
        verdicts.find((each) => each.admitted) ??
        verdicts[0] ??
        (await admission.preview({ ...work, provider: BUILTIN })),
      dialects: DIALECTS.filter((dialect) => admitted.some(({ dialects }) => dialects.includes(dialect))),
    };
  }

  /** Returns false if the answer was kept from the sink, because `repeats` asks for another attempt. */
  async #attempt(
    request: RelayRequest,
    prepared: PreparedRelay,
    sink: AnswerSink,
    repeats: (response: HttpResponse) => boolean,
    signal: AbortSignal,
  ): Promise<boolean> {
    const { admission, upstreams, boundBlocks, clock } = this.#deps;
    const { work, filtered, headers, query } = prepared;
    const { dialect, path, outline, charges } = request;
    const { tally } = sink;
    const upstream = upstreams.for(work);
    const { name, baseUrl, model } = work.provider as RemoteProvider;
    const about = { request: work.requestId, agent: work.agent, provider: name, endpoint: displayUrl(baseUrl), model };

    let body = prepared.body();
    const input = estimateTokens(Math.max(0, body.length - filtered.files.characters), "high") + filtered.files.tokens;
    const reservation =
      charges === "nothing"
        ? undefined
        : await reserveRelay(this.#deps, work, input, charges === "answer" ? outline : undefined);
    const loweredTo = reservation?.loweredTo;
    try {
      if (loweredTo !== undefined) {
        outline.lowerLimit(prepared.edits, loweredTo);
        body = prepared.body();
      }
      await admission.sealFirst(work, {
        kind: "request",
        ...about,
        otherModels: work.otherModels?.length
          ? work.otherModels.map((each) => (each as RemoteProvider).model)
          : undefined,
        route: request.route,
        key: request.keyId,
        promptBytes: body.length,
        secrets: filtered.secrets.size > 0 ? [...filtered.secrets] : undefined,
        loweredTo,
      });
    } catch (error) {
      reservation?.settle(undefined, undefined);
      throw error;
    }

    let outcome: FieldsOf<"request_result">["outcome"] = "failed";
    let status: number | undefined;
    let sent = false;
    try {
      const { response, scrub } = await upstream.relay({
        ...{ dialect, path, query, headers, body, signal },
        onSend: () => {
          sent = true;
        },
        sinkFor: (head, scrub) => {
          status = head.status;
          return sink.open(head, { work, scrub });
        },
      });
      status = response.status;
      if (repeats(response)) return false;
      await sink.finish(response, { work, scrub });
      if (status < 300 && !tally.failed) outcome = "ok";
      return true;
    } catch (error) {
      if (error instanceof Refused) outcome = "refused";
      // Some clients hang up as soon as they have read the last event.
      else if (signal.aborted) outcome = tally.counted ? "ok" : "cancelled";
      else if (error instanceof ModelFailure && !error.details.unanswered) sent = false;
      throw error;
    } finally {
      // A provider bills for a prompt that it had read when the call was aborted or cut off, and not for one it refused.
      const billed = status === undefined ? sent : status < 300;
      const usage = billed && reservation ? usageOf(dialect, tally, reservation.most) : undefined;
      const usd = reservation?.settle(usage, tally.model) ?? 0;
      if (tally.signatures.length > 0) failureOf(() => boundBlocks.add(tally.signatures, filtered.withheld, clock()));
      const { input, output, cacheRead = 0, cacheWrite = 0, estimated } = usage ?? NO_USAGE;
      // The client need not wait for this sync. The trail keeps its order, and finishes it before it closes.
      void admission.sealAfter(work, {
        kind: "request_result",
        ...about,
        model: outline.models[answering(outline.models, tally.model)] ?? model,
        outcome,
        status,
        tokens: totalTokens(usage ?? NO_USAGE),
        inputTokens: input,
        outputTokens: output,
        cacheReadTokens: cacheRead,
        cacheWriteTokens: cacheWrite,
        estimated,
        usd,
      });
    }
  }

  /**
   * A conversation that began outside Garrison has blocks of which nothing is known. If the provider refuses them
   * because of what was withheld, they are marked to be dropped from now on.
   */
  #unbind({ outline }: RelayRequest, { filtered }: PreparedRelay, { status, body }: HttpResponse): boolean {
    if (status !== 400 || filtered.withheld === "" || !body.includes(BOUND_ELSEWHERE)) return false;
    const signatures = outline.bound.map(({ signature }) => signature);
    return !failureOf(() => this.#deps.boundBlocks.add(signatures, "elsewhere", this.#deps.clock()));
  }
}
