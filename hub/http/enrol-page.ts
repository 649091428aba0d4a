import type { FastifyInstance, FastifyRequest } from "fastify";
import * as z from "zod";
import { oneLine } from "../../protocol/trail/wording/fields.ts";
import { html } from "../../system/html.ts";
import { HubFailure } from "../failure.ts";
import type { Hub } from "../hub.ts";
import { codeEnded, confirmEnrolment, findEnrolment } from "../installs/enrol.ts";
import { seatOf } from "../installs/seat.ts";
import { authenticate } from "../people/callers.ts";
import { policyFor } from "../policies/cache.ts";
import { readHead } from "../store/queries.ts";
import type { PersonRow } from "../store/tables.ts";
import { readCookie, refuseOtherSites } from "./access.ts";
import type { Limits } from "./limits.ts";
import { pageOptions, sendFailurePage, sendPage } from "./pages.ts";

/** Enrolling takes a sign-in this recent, so that it renews the seat and reads the person's groups as they are now. */
const FRESH_MS = 5 * 60_000;

const CODE_FORM = html`<form class="stack"><label for="code">The code that <code>garrison enrol</code> printed</label>
<input id="code" name="code" class="code" autocomplete="off" spellcheck="false" required autofocus><button class="primary">Continue</button></form>`;

const codeQuery = z.object({ code: z.string().max(40).default("") });
type WithCode = { Querystring: z.output<typeof codeQuery> };

/** A machine names itself, so its name must not be able to reorder the question around it, or push it off the page. */
const hostOf = ({ host }: { readonly host: string }): string => oneLine(host, 120);

async function signedInPerson(hub: Hub, request: FastifyRequest): Promise<PersonRow | undefined> {
  try {
    const { person } = await authenticate(hub, "session", readCookie(hub, request, "session"));
    return person.signed_in_at === null ? undefined : person;
  } catch (error) {
    if (error instanceof HubFailure) return undefined;
    throw error;
  }
}

/** Adds the page on which a person takes an install as theirs. Opening a link never does that; only the button does. */
export function addEnrolPage(app: FastifyInstance, hub: Hub, limits: Limits): void {
  app.get<WithCode>("/enrol", pageOptions(codeQuery), async (request, reply) => {
    const { code } = request.query;
    if (code === "") return sendPage(reply, "Enrol a machine", CODE_FORM);
    await limits.anonymous(request, reply);
    const waiting = await findEnrolment(hub.db, code, hub.clock());
    if (waiting?.confirmed_at !== null) return sendFailurePage(reply, codeEnded(), CODE_FORM);
    const here = `/enrol?code=${waiting.code}`;
    const person = await signedInPerson(hub, request);
    if (!person || hub.clock() - (person.signed_in_at ?? 0) > FRESH_MS) {
      const signIn = `/signin?next=${encodeURIComponent(here)}`;
      // A browser does not let a form lead on to another site, so a typed code gets a link.
      if (request.headers["sec-fetch-site"] !== "same-origin") return reply.redirect(signIn, 303);
      return sendPage(
        reply,
        "Sign in",
        html`<p>The machine will work under your name.</p><a class="button primary" href="${signIn}">Sign in with your company's account</a>`,
      );
    }
    const question = html`<p>The machine <strong>${hostOf(waiting)}</strong> asks to work as <strong>${person.email ?? person.name}</strong>.
Go on only if you ran <code>garrison enrol</code> yourself, and it shows this code.</p><p class="code">${waiting.code}</p>
<form class="stack" method="post" action="${here}"><button class="primary">Enrol this machine</button></form>`;
    return sendPage(reply, "Is this your machine?", question);
  });

  app.register(async (forms) => {
    // The form has no fields, so its body is not read.
    forms.addContentTypeParser("application/x-www-form-urlencoded", { parseAs: "string" }, async () => undefined);
    forms.post<WithCode>("/enrol", pageOptions(codeQuery), async (request, reply) => {
      refuseOtherSites(hub, request);
      await limits.anonymous(request, reply);
      const person = await signedInPerson(hub, request);
      if (!person)
        throw new HubFailure("unauthenticated", "Your session has ended. Open the link from `garrison enrol` again.");
      const install = await confirmEnrolment(hub, request.query.code, person);
      const policies = await hub.policies.list(await readHead(hub.db));
      const policy = await hub.policies.load(policyFor(policies, install.id, undefined));
      const { team } = seatOf(hub.config, policy, { install, person, now: hub.clock() });
      if (team !== null)
        return sendPage(
          reply,
          "Enrolled",
          html`<p><strong>${hostOf(install)}</strong> is in the team <strong>${team}</strong>. You can close this page.</p>
<a class="button" href="/recorded">See what is recorded about you</a>`,
        );
      const waits = html`<p>None of your groups belongs to a team of the policy, so <strong>${hostOf(install)}</strong> cannot work yet.
Ask an admin to add you to one, then run <code>garrison enrol ${hub.config.url}</code> again.</p>`;
      return sendPage(reply, "Enrolled, with no team", waits);
    });
  });
}
