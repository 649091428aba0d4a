import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { ReplyOf } from "../../../protocol/hub/api/index.ts";
import { count } from "../../../system/text.ts";
import { call } from "../api.ts";
import { exactTime, named } from "../format.ts";
import { Action } from "../parts/dialog.tsx";
import { DifferenceView } from "../parts/difference.tsx";
import { SIGN_COMMAND } from "../parts/first-steps.tsx";
import { Facts, Page } from "../parts/page.tsx";
import { Messages, Problem } from "../parts/states.tsx";
import { Copyable } from "../parts/values.tsx";
import { go } from "../router.ts";

const MAX_BYTES = 8 * 1024 * 1024;

interface Checked {
  readonly bundle: string;
  readonly preview: ReplyOf<"POST /api/policies/preview">;
}

async function check(file: File): Promise<Checked> {
  if (file.size > MAX_BYTES)
    throw new Error("It is over 8 MiB, which no bundle is. Choose the file that `garrison policy sign` wrote.");
  const bundle = await file.text();
  // The root key lies beside the bundle, and one wrong click must not send it to the hub.
  if (/^-----BEGIN [A-Z ]*PRIVATE KEY-----/m.test(bundle))
    throw new Error("It is a private key, so it was not sent. Choose the file that `garrison policy sign` wrote.");
  return { bundle, preview: await call("POST /api/policies/preview", { body: { bundle } }) };
}

export function PublishPage(): VNode {
  const [{ name, checked, problem }, setState] = useState<{ name?: string; checked?: Checked; problem?: string }>({});
  const latest = useRef<File>(null);
  const form = useRef<HTMLDivElement>(null);
  // The button that publishes is always in view, so what the version changes must come into view with it.
  useEffect(() => form.current?.nextElementSibling?.scrollIntoView(), [checked]);
  const choose = async (input: HTMLInputElement): Promise<void> => {
    const file = input.files?.[0];
    if (!file) return;
    latest.current = file;
    const name = named(file.name);
    setState({ name });
    const result = await check(file).then(
      (checked) => ({ checked }),
      (error: Error) => ({ problem: `${name} cannot be published. ${error.message}` }),
    );
    if (latest.current !== file) return;
    // A browser reports no change when the same file is chosen again, as it is after a fix.
    if ("problem" in result) input.value = "";
    setState({ name, ...result });
  };
  return (
    <Page
      title="Publish a version"
      back={["/policy", "Policy"]}
      about="You see what it loosens and tightens before any install gets it."
    >
      <div ref={form} class="card stack">
        <p>
          Raise the policy's <code>version</code>, and sign it where you keep the root key:
        </p>
        <Copyable what="the command" text={SIGN_COMMAND} />
        <label>
          The signed bundle
          <input type="file" onChange={({ currentTarget }) => choose(currentTarget)} />
        </label>
        {name && !checked && !problem && (
          <p class="muted" role="status">
            Checking {name}…
          </p>
        )}
        <Problem text={problem} />
      </div>
      {checked && <Preview {...checked} />}
    </Page>
  );
}

function Preview({ bundle, preview: { name, version, expires, checksum, warnings, difference } }: Checked): VNode {
  const isFirst = difference.from === null;
  const changes = (effect: string): string =>
    count(difference.changes.filter((change) => change.effect === effect).length, "thing");
  const publish = async (fields: FormData): Promise<string> => {
    const { percent } = await call("POST /api/policies", {
      body: { bundle, percent: Number(fields.get("percent") ?? 100), newest: difference.from ?? undefined },
    });
    go(isFirst ? "/" : "/policy");
    return `Published version ${version} to ${percent}% of installs.`;
  };
  return (
    <>
      <Facts
        facts={{
          Policy: `${named(name)}, version ${version}`,
          Signature: "Good, by a root key",
          Expires: exactTime(expires),
          Checksum: <code>{checksum.slice(0, 12)}</code>,
        }}
      />
      <Messages tone="warn" title="Warnings" texts={warnings} />
      <DifferenceView difference={difference} />
      <div class="row end decide">
        <span class="muted">Nothing is published yet.</span>
        <Action verb="Publish" look="primary" title={`Publish version ${version}?`} run={publish}>
          {isFirst ? (
            <p>It is the first policy, so every install that enrols gets it.</p>
          ) : (
            <>
              <p>
                It loosens {changes("loosens")} and tightens {changes("tightens")}. Installs take it at once if they are
                online, and cannot go back. You can start with a few, and widen or halt later.
              </p>
              <label>
                Percent of installs
                <input name="percent" type="number" min={1} max={100} defaultValue="100" required />
              </label>
            </>
          )}
        </Action>
      </div>
    </>
  );
}
