import type { ComponentChildren, VNode } from "preact";
import { printable } from "../../../system/text.ts";
import { type Load, reload } from "../load.ts";

export type Tone = "good" | "warn" | "bad" | "info" | "plain";

/** These are the titles, by status, of the failures that trying again cannot mend. */
const LASTING_FAILURES: Readonly<Record<number, string>> = {
  400: "This page's address has a mistake",
  404: "This is not here",
};

/** Shows that something is loading, why it could not be loaded, or else the thing itself. */
export function Loaded<Data>({
  from: { data, error, stale },
  children,
}: {
  from: Load<Data>;
  children: (data: Data) => ComponentChildren;
}): VNode {
  if (data !== undefined)
    return (
      <div class="loaded" aria-busy={stale}>
        {children(data)}
      </div>
    );
  if (!error)
    return (
      <div class="loading" role="status" aria-busy="true">
        <span class="unseen">Loading…</span>
        <i />
        <i />
        <i />
      </div>
    );
  const lasting = LASTING_FAILURES[error.status];
  return (
    <div class="empty" role="alert">
      <strong>{lasting ?? "This could not be loaded"}</strong>
      <p>
        <Message text={error.message} />
      </p>
      {error.status === 400 && location.search && (
        <a class="button" href={location.pathname}>
          Clear the filters
        </a>
      )}
      {!lasting && (
        <button type="button" onClick={reload}>
          Try again
        </button>
      )}
    </div>
  );
}

export function Empty({ title, children }: { title: string; children: ComponentChildren }): VNode {
  return (
    <div class="empty">
      <strong>{title}</strong>
      <p>{children}</p>
    </div>
  );
}

export function Callout({ tone, title, children }: { tone: Tone; title: string; children: ComponentChildren }): VNode {
  return (
    <div class={`callout ${tone}`}>
      <strong>{title}</strong>
      {children}
    </div>
  );
}

/** Lists messages of the hub under one title, if there are any. */
export function Messages({
  tone,
  title,
  texts,
}: {
  tone: Tone;
  title: string;
  texts: readonly string[];
}): VNode | null {
  return texts.length > 0 ? (
    <Callout tone={tone} title={title}>
      <ul aria-label={title}>
        {texts.map((text) => (
          <li key={text}>
            <Message text={text} />
          </li>
        ))}
      </ul>
    </Callout>
  ) : null;
}

export function Problem({ text }: { text: string | undefined }): VNode | null {
  return text ? (
    <p class="callout bad" role="alert">
      <Message text={text} />
    </p>
  ) : null;
}

/** Renders a message of the hub, with what it has between backticks as code. */
function Message({ text }: { text: string }): VNode {
  return (
    <>
      {printable(text)
        .split("`")
        .map((part, index) => (index % 2 === 1 ? <code key={index}>{part}</code> : part))}
    </>
  );
}

export function Badge({ tone = "plain", children }: { tone?: Tone; children: ComponentChildren }): VNode {
  return <span class={`badge ${tone}`}>{children}</span>;
}
