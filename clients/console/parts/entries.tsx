import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { ReplyOf, RequestTo } from "../../../protocol/hub/api/index.ts";
import { textOf } from "../../../protocol/trail/wording/fields.ts";
import { sentenceOf } from "../../../protocol/trail/wording/sentence.ts";
import { printable } from "../../../system/text.ts";
import { date, named } from "../format.ts";
import { useLoad } from "../load.ts";
import { here, link, useQuery } from "../router.ts";
import { useMe } from "../session.ts";
import { Section, Tabs } from "./page.tsx";
import { Badge, Empty, Loaded } from "./states.tsx";
import { showListStart } from "./table.tsx";
import { InstallLink, PersonLink } from "./values.tsx";

type Row = ReplyOf<"GET /api/activity">["entries"][number];
type Filters = RequestTo<"GET /api/activity">["query"];

export function ActivityTabs({ current }: { current: string }): VNode {
  const { team, person, install, rule, from, to } = useQuery();
  const kept = { team, person, install, rule, from, to };
  const links: [string, string][] = [
    [link("/activity", kept), "Entries"],
    [link("/rules", kept), "By rule"],
  ];
  if (!useMe().isMember) links.push([link("/log", { from, to }), "The hub's log"]);
  return <Tabs label="Views of activity" current={current} links={links} />;
}

/** Lists entries a page at a time, newest first. */
export function PagedEntries({ filters, empty }: { filters: Filters; empty: VNode }): VNode {
  const { before } = useQuery();
  const { isMember } = useMe();
  return (
    <Loaded from={useLoad("GET /api/activity", { query: { ...filters, before } })}>
      {({ entries, next }) => (
        <>
          {entries.length === 0 ? empty : <Entries rows={entries} known={isMember ? "person" : undefined} />}
          <div class="pager">
            {before && (
              <a class="button" href={here({})} onClick={showListStart}>
                Newest
              </a>
            )}
            {next && (
              <a class="button" href={here({ before: next })} onClick={showListStart}>
                Older
              </a>
            )}
          </div>
        </>
      )}
    </Loaded>
  );
}

export function RecentActivity({ of }: { of: { install: string } | { person: string } }): VNode {
  return (
    <Section title="Recent activity" actions={<a href={link("/activity", of)}>All activity</a>}>
      <Loaded from={useLoad("GET /api/activity", { query: { ...of, limit: 10 } })}>
        {({ entries }) =>
          entries.length > 0 ? (
            <Entries rows={entries} known={"install" in of ? "install" : "person"} />
          ) : (
            <Empty title="No activity yet">Entries show here after an install's next sync.</Empty>
          )
        }
      </Loaded>
    </Section>
  );
}

/** This says whose page the entries are on, so that each line need not say it again. */
type Known = "install" | "person" | undefined;

function Entries({ rows, known }: { rows: readonly Row[]; known?: Known }): VNode {
  const days = [...new Set(rows.map(({ time }) => time.slice(0, 10)))];
  return (
    <div class="entries">
      {days.map((day) => (
        <div key={day}>
          <p class="day">{date(day)}</p>
          <ol aria-label={date(day)}>
            {rows
              .filter(({ time }) => time.startsWith(day))
              .map((row) => (
                <Line key={`${row.install} ${row.trail} ${row.entry.seq}`} row={row} known={known} />
              ))}
          </ol>
        </div>
      ))}
    </div>
  );
}

function Line({ row, known }: { row: Row; known: Known }): VNode {
  const { time, outcome, entry, host, personId } = row;
  const [open, setOpen] = useState(false);
  const install = row.install === "hub" ? textOf(entry.install) : row.install;
  return (
    <li>
      <time class="muted" dateTime={time}>
        {time.slice(11, 19)}
      </time>
      <button type="button" class="sentence" aria-expanded={open} onClick={() => setOpen(!open)}>
        {outcome && (
          <Badge tone={outcome === "refused" ? "bad" : "warn"}>{outcome === "refused" ? "Refused" : "Observed"}</Badge>
        )}{" "}
        {entry.tooLarge === true
          ? "This entry is too large to show. Export the trail to read it."
          : sentenceOf(withNames(row))}
      </button>
      {known !== "install" && (
        <span class="whose small">
          {personId !== null && !known && <PersonLink of={row} />}
          {host !== null && <InstallLink id={install} host={host} />}
        </span>
      )}
      {open && (
        <dl class="fields">
          {Object.entries(entry).map(([name, value]) => (
            <div key={name}>
              <dt>{named(name, '""')}</dt>
              <dd>{printable(textOf(value)) || String(value)}</dd>
            </div>
          ))}
        </dl>
      )}
    </li>
  );
}

/** The hub's log holds only ids, since a name could never be erased from it. A sentence reads better with names. */
function withNames({ install, entry, host, person, personId }: Row): Row["entry"] {
  if (install !== "hub") return entry;
  return { ...entry, ...(host && { install: host }), ...(person && entry.person === personId && { person }) };
}
