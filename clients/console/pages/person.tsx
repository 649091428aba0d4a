import type { VNode } from "preact";
import { count } from "../../../system/text.ts";
import { call } from "../api.ts";
import { named } from "../format.ts";
import { useLoad } from "../load.ts";
import { Action } from "../parts/dialog.tsx";
import { RecentActivity } from "../parts/entries.tsx";
import { UsageFigures } from "../parts/figures.tsx";
import { InstallsOf } from "../parts/installs.tsx";
import { Page } from "../parts/page.tsx";
import { type Person, PersonBadge, PersonFacts } from "../parts/people.tsx";
import { Loaded } from "../parts/states.tsx";
import { useMe } from "../session.ts";

export function PersonPage({ id }: { id: string }): VNode {
  const me = useMe();
  const load = useLoad("GET /api/people/:id", { params: { id } });
  const { data } = load;
  return (
    <Page
      title={named(data?.name, "Person")}
      back={me.isMember ? undefined : ["/people", "People"]}
      badge={data && <PersonBadge person={data} />}
      actions={data && me.isAdmin && me.person.id !== id && <Actions person={data} />}
    >
      <Loaded from={load}>
        {(person) => (
          <>
            <PersonFacts person={person} />
            <div class="figures">
              <UsageFigures of={{ person: id }} />
            </div>
            <InstallsOf person={id} title="Installs" />
            <RecentActivity of={{ person: id }} />
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Actions({ person }: { person: Person }): VNode {
  const name = named(person.name);
  const request = { params: { id: person.id } };
  if (person.state !== "revoked")
    return (
      <Action
        verb="Revoke"
        look="danger"
        title={`Revoke ${name}?`}
        run={() => call("POST /api/people/:id/revoke", request).then(() => `Revoked ${name}.`)}
      >
        <p>
          Work stops on {count(person.installs, "install")}: at once where it is online, and otherwise when its grant
          ends.
        </p>
        <p>
          Their sessions and every token that they made end for good, and they cannot sign in until you reinstate them.
        </p>
      </Action>
    );
  return (
    <>
      <Action
        verb="Reinstate"
        title={`Reinstate ${name}?`}
        run={() => call("POST /api/people/:id/clear", request).then(() => `Reinstated ${name}.`)}
      >
        <p>They can sign in again, and their installs can work from their next sync. Their old tokens stay ended.</p>
      </Action>
      <Action
        verb="Erase"
        look="danger"
        title={`Erase ${name}?`}
        run={() => call("POST /api/people/:id/erase", request).then(() => "Erased the name, address and groups.")}
      >
        <p>The hub forgets their name, address and groups. This cannot be undone.</p>
        <p>Their installs' host names, trails and requests are kept, under an id.</p>
      </Action>
    </>
  );
}
