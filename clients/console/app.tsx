import type { VNode } from "preact";
import { useRef } from "preact/hooks";
import type { ConsolePage } from "../../protocol/hub/console.ts";
import { signedOut } from "./api.ts";
import { useLoad } from "./load.ts";
import { ActivityPage } from "./pages/activity.tsx";
import { EvidencePage } from "./pages/evidence.tsx";
import { ExceptionsPage } from "./pages/exceptions.tsx";
import { InstallPage } from "./pages/install.tsx";
import { InstallsPage } from "./pages/installs.tsx";
import { LoansPage } from "./pages/loans.tsx";
import { LogPage } from "./pages/log.tsx";
import { OverviewPage } from "./pages/overview.tsx";
import { PeoplePage } from "./pages/people.tsx";
import { PersonPage } from "./pages/person.tsx";
import { PolicyPage } from "./pages/policy.tsx";
import { PolicyVersionPage } from "./pages/policy-version.tsx";
import { PublishPage } from "./pages/publish.tsx";
import { RecordedPage } from "./pages/recorded.tsx";
import { RulesPage } from "./pages/rules.tsx";
import { SignInPage } from "./pages/sign-in.tsx";
import { SpendPage } from "./pages/spend.tsx";
import { TokensPage } from "./pages/tokens.tsx";
import { Page } from "./parts/page.tsx";
import { Shell } from "./parts/shell.tsx";
import { Empty, Loaded } from "./parts/states.tsx";
import { findPage, useAddress } from "./router.ts";
import { type Me, Session, useMe } from "./session.ts";

interface Place {
  readonly View: (props: { id: string }) => VNode;
  /** This is the link in the navigation that the page stands under. */
  readonly under: string;
  /** By default, every role has the page. */
  readonly roles?: readonly Me["role"][];
}

const READERS = ["admin", "auditor"] as const;

const PAGES: Record<ConsolePage, Place> = {
  "/": { View: OverviewPage, under: "/" },
  "/installs": { View: InstallsPage, under: "/installs" },
  "/installs/:id": { View: InstallPage, under: "/installs" },
  "/tokens": { View: TokensPage, under: "/installs", roles: READERS },
  "/people": { View: PeoplePage, under: "/people", roles: READERS },
  "/people/:id": { View: PersonPage, under: "/people" },
  "/spend": { View: SpendPage, under: "/spend" },
  "/loans": { View: LoansPage, under: "/spend", roles: READERS },
  "/activity": { View: ActivityPage, under: "/activity" },
  "/rules": { View: RulesPage, under: "/activity" },
  "/log": { View: LogPage, under: "/activity", roles: READERS },
  "/policy": { View: PolicyPage, under: "/policy", roles: READERS },
  "/policy/:id": { View: PolicyVersionPage, under: "/policy", roles: READERS },
  "/publish": { View: PublishPage, under: "/policy", roles: ["admin"] },
  "/exceptions": { View: ExceptionsPage, under: "/exceptions" },
  "/evidence": { View: EvidencePage, under: "/evidence", roles: READERS },
  "/recorded": { View: RecordedPage, under: "/recorded" },
};

export function App(): VNode {
  const me = useLoad("GET /api/me", {});
  // A failure to read it again must not throw away the page, and whatever is typed there.
  const known = useRef(me.data);
  known.current = me.data ?? known.current;
  if (signedOut.use()) return <SignInPage />;
  if (known.current)
    return (
      <Session.Provider value={known.current}>
        <CurrentPage />
      </Session.Provider>
    );
  return (
    <main class="alone">
      <h1>Garrison hub</h1>
      <Loaded from={me}>{() => null}</Loaded>
    </main>
  );
}

function CurrentPage(): VNode {
  const { role } = useMe();
  const { pathname } = useAddress();
  const { page, id } = findPage(pathname) ?? { page: "/", id: "" };
  const { View, under, roles = [role] } = PAGES[page];
  return (
    <Shell under={under}>
      {roles.includes(role) ? (
        <View key={pathname} id={id} />
      ) : (
        <Page title="Not for your role">
          <Empty title={`This page is for ${roles.map((each) => `${each}s`).join(" and ")}`}>
            Your role is {role}. Roles follow your groups at the identity provider, so ask whoever runs this hub.{" "}
            <a href="/">Go to the overview</a>.
          </Empty>
        </Page>
      )}
    </Shell>
  );
}
