import type { VNode } from "preact";
import { grouped } from "../../../system/text.ts";
import { useLoad } from "../load.ts";
import { Attention } from "../parts/attention.tsx";
import { Figure, missing, UsageFigures } from "../parts/figures.tsx";
import { FirstSteps } from "../parts/first-steps.tsx";
import { InstallsOf } from "../parts/installs.tsx";
import { Page, Section } from "../parts/page.tsx";
import { Loaded } from "../parts/states.tsx";
import { RefusalTrend, SpendTrend } from "../parts/trends.tsx";
import { lastDays } from "../period.ts";
import { link } from "../router.ts";
import { useMe } from "../session.ts";

export function OverviewPage(): VNode {
  return useMe().isMember ? <OwnOverview /> : <FleetOverview />;
}

function FleetOverview(): VNode {
  const load = useLoad("GET /api/overview", {});
  const total = Object.values(load.data?.installs ?? {}).reduce((sum, each) => sum + each, 0);
  if (load.data && total === 0)
    return (
      <Page title="Set up this hub" about="Two steps bring the first machine under your policy.">
        <FirstSteps hasPolicy={load.data.policy !== null} />
      </Page>
    );
  return (
    <Page title="Overview">
      <Loaded from={load}>
        {(overview) => (
          <>
            <Section title="Needs attention">
              <Attention overview={overview} />
            </Section>
            <div class="figures">
              <Figure
                label="Active installs"
                value={grouped(overview.installs.ok)}
                note={`of ${grouped(total)} enrolled`}
                href="/installs?state=ok"
              />
              <UsageFigures />
            </div>
            <Trends />
          </>
        )}
      </Loaded>
    </Page>
  );
}

function OwnOverview(): VNode {
  const { person } = useMe();
  const waiting = useLoad("GET /api/exceptions", { query: { state: "waiting", limit: 1 } });
  return (
    <Page
      title="Overview"
      about={
        <>
          This is your own use of Garrison. <a href="/recorded">See exactly what is recorded about you</a>.
        </>
      }
    >
      <div class="figures">
        <UsageFigures of={{ person: person.id }} />
        <Figure
          label="Your requests"
          value={waiting.data ? grouped(waiting.data.total) : missing(waiting)}
          note="waiting for a decision"
          href="/exceptions"
        />
      </div>
      <InstallsOf person={person.id} title="Your installs" />
      <Trends />
    </Page>
  );
}

function Trends(): VNode {
  const period = lastDays(30);
  return (
    <div class="pair">
      <Section title="Spend" actions={<a href={link("/spend", period)}>Break it down</a>}>
        <SpendTrend period={period} />
      </Section>
      <Section title="Refusals" actions={<a href={link("/rules", period)}>By rule</a>}>
        <RefusalTrend period={period} />
      </Section>
    </div>
  );
}
