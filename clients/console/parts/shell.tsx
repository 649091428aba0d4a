import type { ComponentChildren, VNode } from "preact";
import { call, signedOut } from "../api.ts";
import { named } from "../format.ts";
import { useMe } from "../session.ts";
import { Notices, notify } from "./notices.tsx";

const FLEET_LINKS = {
  "/": "Overview",
  "/installs": "Installs",
  "/people": "People",
  "/spend": "Spend",
  "/activity": "Activity",
  "/policy": "Policy",
  "/exceptions": "Exceptions",
  "/evidence": "Evidence",
};
const MEMBER_LINKS = {
  "/": "Overview",
  "/installs": "Installs",
  "/spend": "Spend",
  "/activity": "Activity",
  "/exceptions": "Exceptions",
  "/recorded": "Your data",
};

export function Shell({ under, children }: { under: string; children: ComponentChildren }): VNode {
  const { person, role, hub, isMember } = useMe();
  const signOut = (): unknown =>
    call("POST /api/signout", {}).then(
      () => signedOut.set(true),
      (error: Error) => notify(`You are still signed in. ${error.message}`),
    );
  return (
    <>
      <header class="top">
        <button type="button" class="skip" onClick={() => document.querySelector("h1")?.focus()}>
          Skip to the content
        </button>
        {hub.generated && <p class="generated">This is a demo. All of its data is generated.</p>}
        <div class="width bar">
          <a class="brand" href="/">
            <img src="/console/icon.svg" alt="" width="24" height="24" />
            Garrison
          </a>
          <span class="muted host">{new URL(hub.url).host}</span>
          <a class="who" href={`/people/${person.id}`}>
            {named(person.name)}
          </a>
          <span class="badge">{role}</span>
          <button type="button" class="quiet" onClick={signOut}>
            Sign out
          </button>
        </div>
        <nav class="width" aria-label="Main">
          {Object.entries(isMember ? MEMBER_LINKS : FLEET_LINKS).map(([href, label]) => (
            <a key={href} href={href} aria-current={href === under ? "page" : undefined}>
              {label}
            </a>
          ))}
        </nav>
      </header>
      <main class="width">{children}</main>
      <footer class="width muted">
        <span>Garrison {hub.version}</span>
        <span>Days and times are in UTC</span>
        <a href="/recorded">What is recorded</a>
        <a href="/openapi.json">API</a>
      </footer>
      <Notices />
    </>
  );
}
