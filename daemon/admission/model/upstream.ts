import type { Provider } from "../../../protocol/config/provider.ts";
import type { ProviderStatus } from "../../../protocol/methods/status.ts";
import { displayUrl } from "../../../protocol/policy/endpoints.ts";
import type { Clock } from "../../../system/clock.ts";
import type { Log } from "../../../system/log.ts";
import { ModelFailure } from "../../conversation/failure.ts";
import type { FillIn } from "../../conversation/message.ts";
import type { ChatAnswer, FillInAnswer, Model, Prepared } from "../../models/model.ts";
import type { Relay, RelayCall } from "../../models/relay.ts";
import type { Admitted } from "../work.ts";

/** Longer than this, a provider's Retry-After is more likely a mistake than a plan. */
const MAX_HOLD_MS = 24 * 60 * 60 * 1000;

const MAX_OTHER_MODELS = 100;

export interface UpstreamDependencies {
  readonly provider: Provider;
  readonly model: Model;
  /** Builds another model on the same server. This is absent for `builtin`. */
  readonly otherModel?: (name: string) => Model;
  /** This is absent for `builtin`, which has no server. */
  readonly relay: Relay | undefined;
  readonly usedFor: ProviderStatus["usedFor"];
  readonly clock: Clock;
  readonly log: Log;
}

/**
 * This holds every provider's upstream. One is handed out only for admitted work, and it is that of the provider that
 * was judged.
 */
export class Upstreams {
  readonly #byProvider: ReadonlyMap<string, Upstream>;

  constructor(upstreams: readonly Upstream[]) {
    this.#byProvider = new Map(upstreams.map((upstream) => [upstream.provider.name, upstream]));
  }

  for(work: Admitted): Upstream {
    if (!work.policy.approval(work.provider).approved) throw new Error("The work's provider is not approved.");
    return this.#find(work.provider);
  }

  /** Returns a view of how a provider has fared. This gives no way to call it. */
  health(provider: Provider): Pick<Upstream, "heldForMs" | "noteFailure"> {
    return this.#find(provider);
  }

  status(): ProviderStatus[] {
    return [...this.#byProvider.values()].map((upstream) => upstream.status());
  }

  #find(provider: Provider): Upstream {
    const upstream = this.#byProvider.get(provider.name);
    if (!upstream) throw new Error("The provider is not configured.");
    return upstream;
  }
}

/** An upstream holds a provider's model and how it has fared: its last failure, and any wait that it asked for. */
export class Upstream {
  readonly provider: Provider;
  readonly #deps: UpstreamDependencies;
  #lastFailure: { readonly time: number; readonly reason: string; recovered: boolean } | undefined;
  #heldUntil = 0;
  /** These are kept, because each learns how the server wants its requests. */
  readonly #otherModels = new Map<string, Model>();

  constructor(deps: UpstreamDependencies) {
    this.provider = deps.provider;

    this.#deps = deps;
  }

  /** Returns how long until the provider will take a request again. */
  heldForMs(): number {
    return Math.max(0, Math.ceil(this.#heldUntil - performance.now()));
  }

  fillIn(window: FillIn): Prepared<FillInAnswer> {
    return this.#watched(this.#deps.model.fillIn(window));
  }

  /** Calls the model that the gates judged, which a session may have chosen in place of the provider's own. */
  chat({ provider }: Admitted, ...request: Parameters<Model["chat"]>): Prepared<ChatAnswer> {
    return this.#watched(this.#modelOf(provider).chat(...request));
  }

  /** Passes on another tool's request. That tool keeps its own waits, so the provider's Retry-After is left to it. */
  relay(call: RelayCall): ReturnType<Relay> {
    const { relay } = this.#deps;
    if (!relay) throw new Error("The provider has no server.");
    return this.#send({ send: () => relay(call) }, call.signal);
  }

  #modelOf(judged: Provider): Model {
    const { provider, model, otherModel } = this.#deps;
    if (judged.type === "builtin" || provider.type === "builtin" || judged.model === provider.model) return model;
    const other = this.#otherModels.get(judged.model) ?? otherModel?.(judged.model);
    if (!other) throw new Error("The provider has no other model.");
    if (this.#otherModels.size >= MAX_OTHER_MODELS) this.#otherModels.clear();
    this.#otherModels.set(judged.model, other);
    return other;
  }

  #watched<Answer>(prepared: Prepared<Answer>): Prepared<Answer> {
    return { ...prepared, send: (signal) => this.#send(prepared, signal) };
  }

  async #send<Answer>(prepared: Pick<Prepared<Answer>, "send">, signal: AbortSignal): Promise<Answer> {
    signal.throwIfAborted();
    try {
      const answer = await prepared.send(signal);
      if (this.#lastFailure) this.#lastFailure.recovered = true;
      return answer;
    } catch (error) {
      if (error instanceof ModelFailure && this.provider.type !== "builtin") {
        this.noteFailure(error.message);
        const wait = Math.min(error.details.retryAfterMs ?? 0, MAX_HOLD_MS);
        this.#heldUntil = Math.max(this.#heldUntil, performance.now() + wait);
      }
      throw error;
    }
  }

  noteFailure(reason: string): void {
    const repeated = this.#lastFailure?.reason === reason && !this.#lastFailure.recovered;
    if (!repeated) this.#deps.log.warn({ provider: this.provider.name, reason }, "model call failed");
    this.#lastFailure = { time: this.#deps.clock(), reason, recovered: false };
  }

  status(): ProviderStatus {
    const { provider, model, usedFor, clock } = this.#deps;
    const failure = this.#lastFailure;
    const held = this.heldForMs();
    return {
      name: provider.name,
      type: provider.type,
      ...(provider.type !== "builtin" && {
        endpoint: displayUrl(provider.baseUrl),
        model: provider.model || undefined,
      }),
      usedFor,
      problem: model.problem(),
      lastFailure: failure && { ...failure, time: new Date(failure.time).toISOString() },
      heldUntil: held > 0 ? new Date(clock() + held).toISOString() : undefined,
    };
  }
}
