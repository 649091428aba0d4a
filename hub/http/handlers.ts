import type { InputOf, JsonRoute, ReplyOf, RouteName } from "../../protocol/hub/api/index.ts";
import { CHECKPOINT_HEADER, HUB_LOG } from "../../protocol/hub/api/installs.ts";
import { fingerprintOf } from "../../protocol/hub/signed.ts";
import { VERSION } from "../../system/version.ts";
import { change } from "../change.ts";
import { archiveEvidence } from "../evidence/archive.ts";
import { countEvidence } from "../evidence/contents.ts";
import { decide, listExceptions } from "../exceptions/decide.ts";
import type { Hub } from "../hub.ts";
import { listInstalls, showInstall } from "../installs/list.ts";
import { clearInstall, revokeInstall } from "../installs/revoke.ts";
import { type Caller, closeSession } from "../people/callers.ts";
import { listPeople } from "../people/people.ts";
import { clearPerson, erasePerson, noSuchPerson, revokePerson } from "../people/revoke.ts";
import { issueEnrolmentToken, issueToken, listTokens, revokeToken } from "../people/tokens.ts";
import { compareVersions, previewBundle } from "../policies/compare.ts";
import { describePolicy, listPolicies, showPolicy } from "../policies/list.ts";
import { checkBundle, publish, rollOut } from "../policies/publish.ts";
import { listPools } from "../pools/list.ts";
import { listActivity } from "../reports/activity.ts";
import { listLoans } from "../reports/loans.ts";
import { type RequestCounts, renderMetrics } from "../reports/metrics.ts";
import { describeFleet } from "../reports/overview.ts";
import { countRefusals } from "../reports/refusals.ts";
import { reportSpend } from "../reports/spend.ts";
import { spendAsCsv } from "../reports/spend-csv.ts";
import { exportTrail, listTrails } from "../trails/export.ts";

export interface Download {
  readonly headers?: Readonly<Record<string, string>>;
  readonly body: string | AsyncIterable<string | Buffer>;
}

export type Handlers = {
  readonly [Name in RouteName]: (
    input: InputOf<Name>,
    caller: Caller,
  ) => Promise<Name extends JsonRoute ? ReplyOf<Name> : Download>;
};

function attachment({ name, headers, body }: Download & { readonly name: string }): Download {
  return { headers: { ...headers, "content-disposition": `attachment; filename="${name}"` }, body };
}

const done = (): { done: true } => ({ done: true });

/** Returns the code behind each route of the API. The caller already has one of the route's roles. */
export function apiHandlers(hub: Hub, requests: RequestCounts): Handlers {
  const { config, keys, db } = hub;
  /** Throws unless the caller may see the trails of this install, or the hub's own. */
  const checkOwner = async (id: string, { only }: Caller): Promise<unknown> =>
    (id === HUB_LOG && only === undefined) || showInstall(hub, only, id);

  return {
    "GET /api/me": async (_, { person, role }) => ({
      person,
      role,
      hub: {
        url: config.url,
        version: VERSION,
        signIn: config.oidc !== undefined,
        generated: hub.generated,
        ...keys.texts(),
        rootFingerprints: config.roots.map(fingerprintOf),
      },
    }),
    "POST /api/signout": (_, caller) => closeSession(hub, caller).then(done),
    "GET /api/tokens": ({ query }) => listTokens(hub, query),
    "POST /api/tokens/enrolment": ({ body }, { actor }) => issueEnrolmentToken(hub, actor, body),
    "POST /api/tokens/api": ({ body }, { actor }) =>
      change(hub, (change) => issueToken(change, actor, { kind: "api", person_id: actor.by, ...body })),
    "POST /api/tokens/:id/revoke": ({ params }, { actor }) => revokeToken(hub, actor, params.id).then(done),

    "GET /api/installs": ({ query }, { only }) => listInstalls(hub, only, query),
    "GET /api/installs/:id": ({ params }, { only }) => showInstall(hub, only, params.id),
    "POST /api/installs/:id/revoke": async ({ params }, { actor }) => ({
      revoked: await revokeInstall(hub, actor, params.id),
    }),
    "POST /api/installs/:id/clear": ({ params }, { actor }) => clearInstall(hub, actor, params.id).then(done),
    "GET /api/trails/:id": async ({ params }, caller) => {
      await checkOwner(params.id, caller);
      return { trails: await listTrails(db, params.id), witnessKeys: keys.texts().witnessKeys };
    },
    "GET /api/trails/:id/:number": async ({ params: { id, number } }, caller) => {
      await checkOwner(id, caller);
      const { checkpoint, lines } = await exportTrail(hub, caller.actor, { owner: id, number });
      const headers = { [CHECKPOINT_HEADER]: Buffer.from(checkpoint).toString("base64") };
      return attachment({ name: "trail.jsonl", headers, body: lines });
    },

    "GET /api/people": ({ query }) => listPeople(hub, query),
    "GET /api/people/:id": async ({ params: { id } }, { only = id }) => {
      const [person] = (await listPeople(hub, { sort: "name", order: "asc", limit: 2, offset: 0 }, id)).people;
      if (!person || only !== id) throw noSuchPerson();
      return person;
    },
    "POST /api/people/:id/revoke": ({ params }, { actor }) => revokePerson(hub, actor, params.id),
    "POST /api/people/:id/clear": ({ params }, { actor }) => clearPerson(hub, actor, params.id).then(done),
    "POST /api/people/:id/erase": ({ params }, { actor }) => erasePerson(hub, actor, params.id).then(done),

    "GET /api/policies": ({ query }) => listPolicies(hub, query),
    "GET /api/policies/:version": ({ params }) => showPolicy(hub, params.version),
    "GET /api/policies/:version/diff": ({ params, query }) => compareVersions(hub, params.version, query.from),
    "POST /api/policies/preview": ({ body }) => previewBundle(hub, body.bundle),
    "POST /api/policies": async ({ body }, { actor }) => {
      const checked = checkBundle(hub, body.bundle);
      return {
        ...(await describePolicy(hub, await publish(hub, actor, checked, body.percent, body.newest))),
        warnings: [...checked.warnings],
      };
    },
    "POST /api/rollout": async ({ body }, { actor }) =>
      describePolicy(hub, await rollOut(hub, actor, "percent" in body ? body.percent : undefined, body.newest)),
    "GET /api/exceptions": ({ query }, { only }) => listExceptions(hub, only, query),
    "POST /api/exceptions/:id/approve": ({ params }, caller) => decide(hub, caller, params.id, "approved"),
    "POST /api/exceptions/:id/reject": ({ params }, caller) => decide(hub, caller, params.id, "rejected"),

    "GET /api/spend": ({ query }, { only }) => reportSpend(hub, only, query),
    "GET /api/spend.csv": async ({ query }, { only }) => attachment(await spendAsCsv(hub, only, query)),
    "GET /api/overview": () => describeFleet(hub),
    "GET /api/evidence": ({ query }) => countEvidence(hub, query),
    "GET /api/evidence.zip": async ({ query }, { actor }) => attachment(await archiveEvidence(hub, actor, query)),
    "GET /api/pools": ({ query }) => listPools(hub, query.month),
    "GET /api/loans": ({ query }) => listLoans(hub, query),
    "GET /api/refusals": ({ query }, { only }) => countRefusals(hub, only, query),
    "GET /api/activity": ({ query }, { only }) => listActivity(hub, only, query),
    "GET /metrics": async () => ({ body: await renderMetrics(hub, requests) }),
  };
}
