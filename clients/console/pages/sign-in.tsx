import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { offersSignIn } from "../api.ts";
import { link } from "../router.ts";

export function SignInPage(): VNode {
  const [offered, setOffered] = useState<boolean>();
  useEffect(() => {
    document.title = "Sign in · Garrison";
    offersSignIn().then(setOffered, () => setOffered(true));
  }, []);
  return (
    <main class="alone card" aria-busy={offered === undefined}>
      <p class="brand">
        <img src="/console/icon.svg" alt="" width="24" height="24" />
        Garrison
      </p>
      <h1>Sign in</h1>
      <p class="muted">You are not signed in to {location.host}, or your session has ended.</p>
      {offered && (
        <a class="button primary" href={link("/signin", { next: location.pathname + location.search })}>
          Sign in with your company's account
        </a>
      )}
      {offered === false && (
        <p>
          This hub has no identity provider yet. On its machine, <code>garrison hub admin-link</code> prints a link that
          signs the first admin in.
        </p>
      )}
    </main>
  );
}
