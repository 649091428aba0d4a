import type { ComponentChildren, VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";

interface Heading {
  readonly title: string;
  readonly about?: ComponentChildren;
  readonly actions?: ComponentChildren;
  readonly children?: ComponentChildren;
}

let opened = false;

export function Page({
  title,
  about,
  actions,
  back,
  badge,
  children,
}: Heading & { back?: [href: string, label: string]; badge?: ComponentChildren }): VNode {
  const heading = useRef<HTMLHeadingElement>(null);
  useEffect(() => {
    document.title = `${title} · Garrison`;
  }, [title]);
  // After a link is followed, the keyboard and a screen reader go on from the new page's heading.
  useEffect(() => {
    if (opened) heading.current?.focus({ preventScroll: true });
    opened = true;
  }, []);
  return (
    <>
      {back && (
        <a class="back" href={back[0]}>
          {back[1]}
        </a>
      )}
      <div class="heading page-heading">
        <div>
          <div class="row">
            <h1 ref={heading} tabIndex={-1}>
              {title}
            </h1>
            {badge}
          </div>
          {about && <p class="muted">{about}</p>}
        </div>
        {actions && <div class="row">{actions}</div>}
      </div>
      {children}
    </>
  );
}

export function Section({ title, about, actions, children }: Heading): VNode {
  return (
    <section aria-label={title}>
      <div class="heading">
        <div>
          <h2>{title}</h2>
          {about && <p class="muted">{about}</p>}
        </div>
        {actions && <div class="row">{actions}</div>}
      </div>
      {children}
    </section>
  );
}

/** These links choose between views of one thing. */
export function Tabs({
  label,
  links,
  current,
}: {
  label: string;
  links: readonly (readonly [href: string, label: string])[];
  current: string;
}): VNode {
  return (
    <nav class="tabs" aria-label={label}>
      {links.map(([href, text]) => (
        <a key={text} href={href} aria-current={text === current ? "true" : undefined}>
          {text}
        </a>
      ))}
    </nav>
  );
}

export function Facts({ facts }: { facts: Readonly<Record<string, ComponentChildren>> }): VNode {
  return (
    <dl class="facts card">
      {Object.entries(facts).map(
        ([name, value]) =>
          value !== undefined && (
            <div key={name}>
              <dt>{name}</dt>
              <dd>{value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}
