import { generateKeyPairSync } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";

import { onTestFinished } from "vitest";

/**
 * Starts a real OpenID Connect provider on loopback. `accounts` maps each subject to its claims. Its sign-in page is
 * our own, because the library's links to web fonts: it has one link for each account.
 */
export async function startIdentityProvider(hubUrl, accounts) {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  const issuer = `http://127.0.0.1:${server.address().port}`;
  const key = generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ format: "jwk" });
  const { default: Provider } = await import("oidc-provider");
  const provider = new Provider(issuer, {
    clients: [{ client_id: "garrison", client_secret: "made-up-secret", redirect_uris: [`${hubUrl}/signin/callback`] }],
    claims: { openid: ["sub"], profile: ["name"], email: ["email"], groups: ["groups"] },
    findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub, ...accounts[sub] }) }),
    features: { devInteractions: { enabled: false } },
    jwks: { keys: [key] },
    cookies: { keys: ["made-up-key"] },
    ttl: Object.fromEntries(["AccessToken", "Grant", "IdToken", "Interaction", "Session"].map((name) => [name, 600])),
  });
  const handle = provider.callback();
  server.on("request", async (request, response) => {
    const url = new URL(request.url, issuer);
    if (!url.pathname.startsWith("/interaction/")) return handle(request, response);
    const accountId = url.searchParams.get("as");
    if (accountId === null) {
      const links = Object.keys(accounts).map((sub) => `<a href="?as=${sub}">${sub}</a>`);
      return response.setHeader("content-type", "text/html").end(links.join(" "));
    }
    if (!accounts[accountId]) return provider.interactionFinished(request, response, { error: "access_denied" });
    const grant = new provider.Grant({ accountId, clientId: "garrison" });
    grant.addOIDCScope("openid profile email groups");
    await provider.interactionFinished(request, response, {
      login: { accountId },
      consent: { grantId: await grant.save() },
    });
  });
  return { issuer, accounts, stop: () => server.close().closeAllConnections() };
}

/** A browser without a screen: it keeps cookies, follows redirects, and signs in at the provider as `subject`. */
export function browserOf(subject) {
  const cookies = new Map();
  async function open(url, { headers, ...init } = {}) {
    const cookie = [...cookies].map((pair) => pair.join("=")).join("; ");
    const response = await fetch(url, { redirect: "manual", ...init, headers: { cookie, ...headers } });
    for (const line of response.headers.getSetCookie()) cookies.set(...line.split(";")[0].split(/=(.*)/, 2));
    const text = await response.text();
    const location = response.headers.get("location");
    if (location) return open(new URL(location, url).href);
    if (url.includes("/interaction/")) return open(`${url}?as=${subject}`);
    return { status: response.status, url, text, headers: response.headers };
  }
  const post = (url, init = {}) =>
    open(url, { method: "POST", ...init, headers: { origin: new URL(url).origin, ...init.headers } });
  return { open, post, cookies };
}
