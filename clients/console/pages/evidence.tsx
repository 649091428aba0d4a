import type { VNode } from "preact";
import { count } from "../../../system/text.ts";
import { pathOf } from "../api.ts";
import { date } from "../format.ts";
import { useLoad } from "../load.ts";
import { PeriodChoice } from "../parts/filters.tsx";
import { Facts, Page, Section } from "../parts/page.tsx";
import { Loaded } from "../parts/states.tsx";
import { Copyable, Download } from "../parts/values.tsx";
import { periodIn, thisMonth } from "../period.ts";
import { link, useQuery } from "../router.ts";
import { useMe } from "../session.ts";

export function EvidencePage(): VNode {
  const { hub } = useMe();
  const period = periodIn(useQuery(), thisMonth());
  const name = `evidence-${period.from}-to-${period.to}`;
  const keys = (texts: readonly string[]): VNode[] => texts.map((text) => <code key={text}>{text}</code>);
  return (
    <Page
      title="Evidence"
      about="One download holds all that an auditor needs for a period, and verifies without this hub."
    >
      <div class="filters">
        <PeriodChoice period={period} />
      </div>
      <Loaded from={useLoad("GET /api/evidence", { query: period })}>
        {({ from, to, installs, flagged, trails, entries, policies, logEntries }) => (
          <>
            <div class="card stack">
              <div class="heading">
                <div>
                  <h2>
                    {date(from)} to {date(to)}
                  </h2>
                  <p class="muted">The hub's log records each download, and who made it.</p>
                </div>
                <Download primary href={pathOf("GET /api/evidence.zip", { query: period })}>
                  Download the evidence
                </Download>
              </div>
              <ul class="contents">
                {trails === 0 ? (
                  <li>
                    <strong>No trails.</strong> No install has an entry in these days. Choose another period.
                  </li>
                ) : (
                  <li>
                    <a href={link("/activity", period)}>
                      {count(trails, "trail")} from {count(installs, "install")}
                    </a>
                    , with cosigned checkpoints. A trail verifies only from its start, so each comes whole:{" "}
                    {count(entries, "entry", "entries")} in all.
                  </li>
                )}
                {flagged > 0 && (
                  <li>
                    The proof against {count(flagged, "install")} marked as <a href="/installs?state=forked">forked</a>{" "}
                    or <a href="/installs?state=rolled_back">rolled back</a>.
                  </li>
                )}
                <li>
                  <a href="/policy">{count(policies, "signed policy", "signed policies")}</a>, published by the period's
                  end.
                </li>
                <li>
                  <a href="/log">The hub's own log</a>, with {count(logEntries, "entry", "entries")}.
                </li>
              </ul>
            </div>
            <Section
              title="Verify it"
              about="This needs only Garrison, and no network. It stops at the first file that was changed."
            >
              <Copyable what="the commands" text={`unzip ${name}.zip\nsh ${name}/verify.sh`} />
            </Section>
          </>
        )}
      </Loaded>
      <Section
        title="Keys"
        about="Compare the archive's keys with those that you were given by another way than this hub."
      >
        <Facts
          facts={{
            "Root's fingerprint": keys(hub.rootFingerprints),
            "Witness key": keys(hub.witnessKeys),
            "Log key": keys([hub.logKey]),
          }}
        />
      </Section>
    </Page>
  );
}
