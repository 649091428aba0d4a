import type { Config } from "../../../protocol/config/load.ts";
import type { Provider } from "../../../protocol/config/provider.ts";
import type { ProviderStatus } from "../../../protocol/methods/status.ts";
import type { WorkKind } from "../../../protocol/rpc/errors.ts";
import { WORK_KINDS } from "../../../protocol/rpc/errors.ts";
import type { Clock } from "../../../system/clock.ts";
import type { Log } from "../../../system/log.ts";
import type { HttpClient } from "../../../system/net/client.ts";
import type { Environment } from "../../../system/programs.ts";
import type { Budgets } from "../../budget/budgets.ts";
import { builtinModel } from "../../models/builtin/index.ts";
import { Credentials } from "../../models/credentials.ts";
import type { Model } from "../../models/model.ts";
import { relayTo } from "../../models/relay.ts";
import { remoteModel } from "../../models/remote.ts";
import type { BoundBlockRows } from "../../store/gateway.ts";
import type { Admission } from "../admission.ts";
import { GovernedChat } from "./chat.ts";
import { GovernedFillIn } from "./fill-in.ts";
import type { OutboundFilter } from "./filter.ts";
import { Meter } from "./meter.ts";
import { GovernedRelay } from "./relay/index.ts";
import { Upstream, Upstreams } from "./upstream.ts";

export interface ModelsDependencies {
  readonly config: Config;
  readonly admission: Admission;
  readonly filter: OutboundFilter;
  readonly budgets: Budgets;
  readonly boundBlocks: BoundBlockRows;
  readonly http: HttpClient;
  readonly env: Environment;
  readonly clock: Clock;
  readonly log: Log;
}

/**
 * This is all that the rest of the daemon gets of the models. Each call through it crosses the gates, the filter and
 * the meter.
 */
export interface GovernedModels {
  readonly chat: GovernedChat;
  readonly fillIn: GovernedFillIn;
  readonly relay: GovernedRelay;
  providerStatus(): ProviderStatus[];
}

/** Builds each provider's model behind admission. No model and no upstream leaves this folder. */
export function governModels({
  config,
  admission,
  filter,
  budgets,
  boundBlocks,
  http,
  env,
  clock,
  log,
}: ModelsDependencies): GovernedModels {
  const inUse: Record<WorkKind, Provider | undefined> = {
    turn: config.turnProvider,
    completion: config.completion.provider,
    // The gateway picks a provider for each request.
    gateway: undefined,
  };
  const upstreams = new Upstreams(
    config.providers.map((provider) => {
      const usedFor = WORK_KINDS.filter((kind) => inUse[kind] === provider);
      const shared = { provider, usedFor, clock, log };
      if (provider.type === "builtin") return new Upstream({ ...shared, model: builtinModel(), relay: undefined });
      const credentials = new Credentials(provider, { env, clock });
      filter.providerKeys.add(() => credentials.knownKey());
      const model = remoteModel(provider, { http, credentials });
      const otherModel = (name: string): Model => remoteModel({ ...provider, model: name }, { http, credentials });
      return new Upstream({ ...shared, model, otherModel, relay: relayTo(provider, http, credentials) });
    }),
  );
  const meter = new Meter(admission, budgets);
  return {
    chat: new GovernedChat({ admission, filter, meter, upstreams }),
    fillIn: new GovernedFillIn({ admission, filter, meter, upstreams, log }),
    relay: new GovernedRelay({ config, admission, filter, meter, budgets, upstreams, boundBlocks, clock }),
    providerStatus: () => upstreams.status(),
  };
}
