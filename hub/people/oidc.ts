import * as client from "openid-client";
import { messageOf } from "../../system/errors.ts";
import { UsageError } from "../../system/exit.ts";
import { decodeText, readBounded } from "../../system/files/text.ts";
import { HubFailure } from "../failure.ts";
import type { HubConfig } from "../folder/config.ts";
import { storable } from "../store/queries.ts";
import type { Identity } from "./people.ts";

const TIMEOUT_SECS = 10;
const MAX_GROUPS = 2000;

/** The browser keeps this between leaving for the provider and coming back. */
export interface Attempt {
  readonly state: string;
  readonly nonce: string;
  readonly verifier: string;
}

/** This class signs people in with the company's OpenID Connect provider, by the code flow with PKCE. */
export class IdentityProvider {
  readonly #settings: NonNullable<HubConfig["oidc"]>;
  readonly #secret: string;
  readonly #callback: string;
  #discovered: client.Configuration | undefined;

  constructor(settings: NonNullable<HubConfig["oidc"]>, callback: string) {
    const file = settings.client_secret_file;
    this.#settings = settings;
    this.#callback = callback;
    this.#secret = decodeText(readBounded(file), file).trim();
    if (this.#secret === "") throw new UsageError(`${file} is empty. Put the client's secret in it.`);
  }

  begin(): Promise<{ url: string; attempt: Attempt }> {
    return this.#with(async (provider) => {
      const attempt = {
        state: client.randomState(),
        nonce: client.randomNonce(),
        verifier: client.randomPKCECodeVerifier(),
      };
      const offered = provider.serverMetadata().scopes_supported ?? ["profile", "email"];
      const scopes = this.#settings.scopes ?? ["profile", "email", "groups"].filter((each) => offered.includes(each));
      const url = client.buildAuthorizationUrl(provider, {
        redirect_uri: this.#callback,
        scope: [...new Set(["openid", ...scopes])].join(" "),
        state: attempt.state,
        nonce: attempt.nonce,
        code_challenge: await client.calculatePKCECodeChallenge(attempt.verifier),
        code_challenge_method: "S256",
      });
      return { url: url.href, attempt };
    });
  }

  /** Takes the query with which the browser came back. */
  finish(search: string, { state, nonce, verifier }: Attempt): Promise<Identity> {
    return this.#with(async (provider) => {
      const checks = { expectedState: state, expectedNonce: nonce, pkceCodeVerifier: verifier };
      const tokens = await client.authorizationCodeGrant(provider, new URL(this.#callback + search), checks);
      const id = tokens.claims();
      if (!id) throw new Error("it gave no ID token");
      // Some providers give the address and the groups only in the ID token, and others only from userinfo.
      const info =
        provider.serverMetadata().userinfo_endpoint &&
        (await client.fetchUserInfo(provider, tokens.access_token, id.sub));
      const claims: Record<string, unknown> = { ...id, ...info };
      const email = storable(claims.email) || null;
      const groups = [claims[this.#settings.groups_claim]]
        .flat()
        .slice(0, MAX_GROUPS)
        .map((each) => storable(each, 300));
      const name = storable(claims.name ?? claims.preferred_username ?? email ?? id.sub);
      return { issuer: id.iss, subject: id.sub, name, email, groups: groups.filter((each) => each !== "") };
    });
  }

  /** The provider is first asked when someone signs in, so that the hub starts while it is down. */
  async #with<Result>(step: (provider: client.Configuration) => Promise<Result>): Promise<Result> {
    const { issuer, client_id } = this.#settings;
    try {
      this.#discovered ??= await client.discovery(
        new URL(issuer),
        client_id,
        undefined,
        client.ClientSecretBasic(this.#secret),
        {
          timeout: TIMEOUT_SECS,
          execute: issuer.startsWith("http:") ? [client.allowInsecureRequests] : [],
        },
      );
      return await step(this.#discovered);
    } catch (error) {
      const said = error instanceof client.AuthorizationResponseError || error instanceof client.ResponseBodyError;
      const cause = storable(said ? (error.error_description ?? error.error) : messageOf(error), 300);
      throw new HubFailure(
        "identity_provider",
        `Signing in with ${issuer} failed: ${cause}. Try again; if it lasts, an admin should check [oidc] in hub.toml.`,
      );
    }
  }
}
