import type { VNode } from "preact";
import { DAY_MS } from "../../../system/clock.ts";
import { dayOf } from "../format.ts";
import { useMe } from "../session.ts";
import { AddInstall } from "./new-token.tsx";
import { Badge } from "./states.tsx";
import { Copyable } from "./values.tsx";

export const SIGN_COMMAND = "garrison policy sign policy.toml --key root.key --out policy.bundle";

/** Leads the admin of a new hub to its first policy and its first install. */
export function FirstSteps({ hasPolicy }: { hasPolicy: boolean }): VNode {
  const { hub, isAdmin } = useMe();
  const end = `expires = ${dayOf(Date.now() + 90 * DAY_MS)}T00:00:00Z`;
  return (
    <ol class="steps">
      <li class="card">
        <div class="row">
          <h2>Publish a policy</h2>
          {hasPolicy && <Badge tone="good">Done</Badge>}
        </div>
        {!hasPolicy && (
          <>
            <p>
              The policy says what every install may do. <code>garrison init</code> writes one to start from. Give it an
              end, on the line after its <code>version</code>:
            </p>
            <Copyable what="the end" text={end} />
            <p>Name this hub at the bottom:</p>
            <Copyable what="the hub's table" text={`[hub]\nurl = "${hub.url}"\nkeys = ${JSON.stringify(hub.keys)}`} />
            <p>Sign it where you keep the root key. That key never comes to the hub.</p>
            <Copyable what="the command" text={SIGN_COMMAND} />
            {isAdmin && (
              <p>
                <a class="button primary" href="/publish">
                  Upload the bundle
                </a>
              </p>
            )}
          </>
        )}
      </li>
      <li class="card">
        <h2>Enrol the first install</h2>
        <p class="muted">
          {hasPolicy
            ? "One command on a machine joins it to this hub. It then fetches the policy, and sends its trail."
            : "Once there is a policy, one command joins a machine to this hub."}
        </p>
        {hasPolicy && isAdmin && (
          <div>
            <AddInstall />
          </div>
        )}
      </li>
    </ol>
  );
}
