import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { exactTime, named, relative } from "../format.ts";
import { reload } from "../load.ts";

export function Time({ at }: { at: string }): VNode {
  return (
    <time dateTime={at} title={exactTime(at)}>
      {relative(at)}
    </time>
  );
}

export function InstallLink({ id, host }: { id: string; host: string | null }): VNode {
  return <a href={`/installs/${encodeURIComponent(id)}`}>{named(host, id.slice(0, 12))}</a>;
}

export function PersonLink({
  of: { person, personId },
}: {
  of: { person: string | null; personId: string | null };
}): VNode {
  if (personId === null) return <span class="muted">Machine</span>;
  return <a href={`/people/${encodeURIComponent(personId)}`}>{named(person, personId)}</a>;
}

/** Shows text that is meant for a terminal or a file, with a button that copies it. */
export function Copyable({ text, what }: { text: string; what: string }): VNode {
  const [said, say] = useState("");
  const copy = (): unknown =>
    navigator.clipboard.writeText(text).then(
      () => say("Copied"),
      () => say("Select it instead"),
    );
  return (
    <div class="copyable">
      <pre>{text}</pre>
      <button type="button" aria-live="polite" onClick={copy} onBlur={() => say("")}>
        {said || (
          <>
            Copy<span class="unseen"> {what}</span>
          </>
        )}
      </button>
    </div>
  );
}

/** A browser does not show why a download failed, so this also reads the page again, which finds an ended session. */
export function Download({ href, primary, children }: { href: string; primary?: boolean; children: string }): VNode {
  return (
    <a class={primary ? "button primary" : "button"} download href={href} onClick={reload}>
      {children}
    </a>
  );
}

/** Draws shares of a whole, one after the other. The same figures must stand beside it as text. */
export function Meter({ whole, parts }: { whole: number; parts: Readonly<Record<string, number>> }): VNode {
  return (
    <span class="meter" aria-hidden="true">
      {Object.entries(parts).map(([look, part]) => (
        <i key={look} class={look} style={{ width: `${whole > 0 ? Math.min(100, (100 * part) / whole) : 0}%` }} />
      ))}
    </span>
  );
}
