import type { VNode } from "preact";
import { printable } from "../../../system/text.ts";
import { exactTime, named } from "../format.ts";
import { useLoad } from "../load.ts";
import { DifferenceView } from "../parts/difference.tsx";
import { Choice } from "../parts/filters.tsx";
import { Facts, Page } from "../parts/page.tsx";
import { Loaded } from "../parts/states.tsx";
import { useQuery } from "../router.ts";

export function PolicyVersionPage({ id }: { id: string }): VNode {
  const params = { version: Number(id) };
  const { from } = useQuery();
  const difference = useLoad("GET /api/policies/:version/diff", {
    params,
    query: { from: from === undefined ? undefined : Number(from) },
  });
  const all = useLoad("GET /api/policies", { query: { limit: 500 } }).data?.policies ?? [];
  const others = all
    .filter(({ version }) => version !== params.version)
    .map(({ version }) => [String(version), `Compare with version ${version}`] as const);
  return (
    <Page
      title={`Version ${named(id)}`}
      back={["/policy", "Policy"]}
      actions={
        others.length > 0 && (
          <Choice name="from" label="Compare with" any="Compare with the one before" options={others} />
        )
      }
    >
      <Loaded from={useLoad("GET /api/policies/:version", { params })}>
        {({ name, publishedAt, publishedBy, percent, halted, expires, checksum, text }) => (
          <>
            <Facts
              facts={{
                Name: named(name),
                Published: exactTime(publishedAt),
                By: named(publishedBy, "Recovered from an install"),
                Rollout: halted ? `Halted at ${percent}%` : `${percent}% of installs`,
                Expires: exactTime(expires),
                Checksum: <code>{checksum}</code>,
              }}
            />
            <Loaded from={difference}>{(data) => <DifferenceView difference={data} />}</Loaded>
            <details>
              <summary>Show the whole policy</summary>
              <pre>{printable(text)}</pre>
            </details>
          </>
        )}
      </Loaded>
    </Page>
  );
}
