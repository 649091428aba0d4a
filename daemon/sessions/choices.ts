import type { Provider } from "../../protocol/config/provider.ts";
import type { ConfigOption, ModeId, SessionChoices } from "../../protocol/methods/session.ts";
import { canonicalUrl } from "../../protocol/policy/endpoints.ts";
import { chooseProvider, type ProviderChoice } from "../../protocol/policy/scopes/provider.ts";
import { CODE, RpcError } from "../../protocol/rpc/errors.ts";
import { MODES } from "../admission/tool/modes.ts";
import type { Session } from "../conversation/session.ts";
import type { SessionValues } from "../store/session-values.ts";
import type { RecordDependencies } from "./record.ts";

/** A model's name goes into a request and the trail, so it is held to what vendors use. */
const MODEL_NAME = /^[\w.:@/+-]{1,200}$/;

export interface StoredChoices {
  readonly mode?: ModeId;
  readonly model?: { readonly provider: string; readonly name: string };
}

export interface ChoicesDependencies extends RecordDependencies {
  readonly provider: Provider;
  /** The user may choose among these, and one stands in where a team's or a repository's endpoints rule out `provider`. */
  readonly otherProviders: readonly Provider[];
  readonly storedChoices: SessionValues<StoredChoices>;
}

/** This holds the mode and the model that the user has chosen for a session. Both last as long as the session. */
export class Choices {
  readonly #session: Session;
  readonly #deps: ChoicesDependencies;
  #stored: StoredChoices;

  constructor(session: Session, stored: StoredChoices, deps: ChoicesDependencies) {
    this.#session = session;
    this.#stored = stored;
    this.#deps = deps;
  }

  get mode(): ModeId {
    return this.#stored.mode ?? "default";
  }

  /** This is the chosen provider, or else the default. Work that sends text takes `forTurn`. */
  get provider(): Provider {
    return this.#chosen() ?? this.#byDefault().provider;
  }

  /** Returns the provider of the next turn. No other ever stands in for one that the user chose. */
  forTurn(): ProviderChoice {
    const { model } = this.#stored;
    if (!model) return this.#byDefault();
    const provider = this.#chosen();
    if (!provider) {
      const reason = `This session uses the provider "${model.provider}", which is no longer in the config. Choose another with /model.`;
      throw new RpcError(CODE.turnFailed, reason, { reason, retryable: false });
    }
    if (this.#approves(provider) || this.models().length === 0) return { provider };
    return { provider, notice: `The policy no longer approves ${labelOf(provider)}. Choose another with /model.` };
  }

  /**
   * Lists each provider's own model and those that the policy names at its endpoint, if they are approved here. Where
   * providers share an endpoint, a model that the policy names is listed once.
   */
  models(): Provider[] {
    const endpoints = this.#session.policySnapshot().policy?.parsed.endpoints ?? [];
    const providers = this.#providers();
    const listed: Provider[] = [];
    for (const provider of providers) {
      listed.push(provider);
      if (provider.type === "builtin") continue;
      const names = endpoints
        .filter(({ base_url }) => canonicalUrl(base_url) === canonicalUrl(provider.baseUrl))
        .flatMap(({ models = [] }) => models.filter((name) => !name.includes("*")));
      for (const named of names.map((name) => withModel(provider, name)))
        if (![...providers, ...listed].some((other) => servesSame(named, other))) listed.push(named);
    }
    return distinct([...listed, this.provider]).filter((each) => this.#approves(each));
  }

  describe(): SessionChoices {
    const { mode, provider } = this;
    const models = distinct([...this.models(), provider]).map((each) => ({
      value: labelOf(each),
      name: each.type === "builtin" ? each.name : `${each.model} (${each.name})`,
      ...(!this.#approves(each) && { description: "The policy does not approve it" }),
    }));
    const modes = MODES.map(({ id, ...mode }) => ({ value: id, ...mode }));
    const configOptions: ConfigOption[] = [
      { id: "mode", category: "mode", name: "Mode", type: "select", currentValue: mode, options: modes },
      {
        id: "model",
        category: "model",
        name: "Model",
        type: "select",
        currentValue: labelOf(provider),
        options: models,
      },
    ];
    return { modes: { currentModeId: mode, availableModes: MODES }, configOptions };
  }

  /** Takes a mode's id or its name. */
  async setMode(wanted: string): Promise<void> {
    const plain = (text: string): string => text.toLowerCase().replace(/[ _-]/g, "");
    const mode = MODES.find(({ id, name }) => [id, name].map(plain).includes(plain(wanted)));
    if (!mode) throw badChoice(`There is no such mode. Choose one of: ${MODES.map(({ name }) => name).join(", ")}.`);
    await this.#store({ mode: mode.id });
  }

  /** Takes `PROVIDER/MODEL`, or a provider's or a listed model's name alone. The session's provider wins a tie. */
  async setModel(wanted: string): Promise<void> {
    const approved = this.models();
    const named = approved.filter((each) => each.type !== "builtin" && each.model === wanted);
    const here = named.find(({ name }) => name === this.provider.name);
    const provider = this.#byLabel(wanted) ?? (named.length === 1 ? named[0] : here);
    if (!provider || !this.#approves(provider)) {
      const unknown = named.length > 1 ? "Several providers have that model." : "No provider has such a model.";
      const why = provider ? `The policy does not approve ${labelOf(provider)} here.` : unknown;
      const others = approved.length > 0 ? ` Choose one of: ${approved.map(labelOf).join(", ")}.` : "";
      throw badChoice(why + others);
    }
    await this.#store({ model: { provider: provider.name, name: provider.type === "builtin" ? "" : provider.model } });
  }

  #byLabel(label: string): Provider | undefined {
    const providers = this.#providers();
    const provider = providers.find(({ name }) => label.startsWith(`${name}/`));
    const model = label.slice((provider?.name.length ?? 0) + 1);
    return (
      [...providers, ...this.models()].find((each) => each.name === label || labelOf(each) === label) ??
      (provider && MODEL_NAME.test(model) ? withModel(provider, model) : undefined)
    );
  }

  #providers(): Provider[] {
    return [...new Set([this.#deps.provider, ...this.#deps.otherProviders])];
  }

  #chosen(): Provider | undefined {
    const { model } = this.#stored;
    const provider = model && this.#providers().find(({ name }) => name === model.provider);
    return provider && withModel(provider, model.name);
  }

  #byDefault(): ProviderChoice {
    return chooseProvider(this.#session.policySnapshot().policy, this.#deps.provider, this.#deps.otherProviders);
  }

  #approves(provider: Provider): boolean {
    return this.#session.policySnapshot().policy?.approval(provider).approved ?? false;
  }

  async #store(change: StoredChoices): Promise<void> {
    const { store, sessionRows, storedChoices, clock } = this.#deps;
    const write = (): void => {
      sessionRows.touch(this.#session, clock());
      storedChoices.write(this.#session.id, { ...this.#stored, ...change });
    };
    await store.withRetry(write, () => {
      this.#stored = { ...this.#stored, ...change };
    });
  }
}

/** Names a provider and its model as the user chooses them. */
export function labelOf(provider: Provider): string {
  return provider.type === "builtin" ? provider.name : `${provider.name}/${provider.model}`;
}

function withModel(provider: Provider, model: string): Provider {
  return provider.type === "builtin" || provider.model === model ? provider : { ...provider, model };
}

function servesSame(one: Provider, other: Provider): boolean {
  if (one.type === "builtin" || other.type === "builtin") return false;
  return one.model === other.model && canonicalUrl(one.baseUrl) === canonicalUrl(other.baseUrl);
}

function distinct(providers: readonly Provider[]): Provider[] {
  return [...new Map(providers.map((provider) => [labelOf(provider), provider])).values()];
}

function badChoice(message: string): Error {
  return new RpcError(CODE.invalidParams, message);
}
