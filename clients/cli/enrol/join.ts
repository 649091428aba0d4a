import { setTimeout as sleep } from "node:timers/promises";
import { loadConfig } from "../../../protocol/config/load.ts";
import { findPaths } from "../../../protocol/config/paths.ts";
import { hubUrl } from "../../../protocol/hub/url.ts";
import type { HubAbout } from "../../../protocol/methods/hub.ts";
import type { Status } from "../../../protocol/methods/status.ts";
import { EXIT, UsageError } from "../../../system/exit.ts";
import { decodeText, readBounded } from "../../../system/files/text.ts";
import type { GarrisonClient } from "../../sdk/client.ts";
import { stopDaemon } from "../../sdk/stop.ts";
import { withDaemon } from "../daemon.ts";
import { CommandError, unlessHubFailed } from "../failure.ts";
import { addTrust, checkAgainstTrust, parseFingerprint, saveRoot } from "./trust.ts";

const POLL_MS = 1000;

export interface JoinOptions {
  readonly tokenFile?: string | undefined;
  readonly root?: string | undefined;
  /** Shows the person what to do. */
  readonly say: (text: string) => void;
}

/**
 * Takes this install to governed under a hub, and returns its status then. The config changes only once the hub has
 * taken the install, so a failure before that leaves it as it was.
 */
export async function joinHub(address: string, { tokenFile, root, say }: JoinOptions): Promise<Status> {
  const { data: url, error } = hubUrl.safeParse(address);
  if (error) throw new UsageError(`The hub's address ${error.issues[0]?.message}.`);
  const fingerprint = root === undefined ? undefined : parseFingerprint(root);
  const token = tokenFile === undefined ? undefined : readToken(tokenFile);
  const { trust, path } = loadConfig(findPaths(process.env), process.env);
  if (!trust && fingerprint === undefined)
    throw new UsageError(
      "The config has no [trust], and a root key is never taken on the hub's word. Ask the policy's author for its fingerprint, and give that with --root.",
    );
  const stale = await withDaemon(async (client) => client.versionMismatch || (await client.status()).config.changed, {
    quiet: true,
  });
  if (stale) await stopDaemon();

  const newTrust = await withDaemon(async (client) => {
    const about = unlessHubFailed(await client.call("_garrison/hub/about", { url }));
    if (about.url !== url)
      throw new CommandError(
        `The hub at ${url} calls itself ${about.url}. Give the address that its policy names.`,
        EXIT.refused,
      );
    if (about.policyName === null)
      throw new CommandError("The hub has no policy yet. Ask its admin to run `garrison hub publish`.", EXIT.refused);
    if (trust) checkAgainstTrust(about, trust, fingerprint);
    const keyFile = !trust && fingerprint !== undefined ? saveRoot(about, fingerprint, path) : undefined;
    if (!trust || !(await isBack(client, url, token))) await enrol(client, about, token, say);
    return keyFile === undefined ? undefined : { keyFile, name: about.policyName };
  });
  if (newTrust) {
    addTrust(path, newTrust.keyFile, newTrust.name);
    await stopDaemon();
  }
  return withDaemon(async (client) => {
    unlessHubFailed(await client.call("_garrison/hub/sync", { url }));
    return client.status();
  });
}

function readToken(path: string): string {
  const token = decodeText(readBounded(path), path).trim();
  if (/^[!-~]{1,200}$/.test(token)) return token;
  throw new UsageError(`${path} must hold only an enrolment token, as \`garrison hub token\` prints it.`);
}

/** A hub knows an install by its key, so one that has only lost its grant, or has no person to sign in, needs just a sync. */
async function isBack(client: GarrisonClient, url: string, token: string | undefined): Promise<boolean> {
  const { seat = "none", person } = (await client.status()).hub ?? {};
  if (seat !== "none" && (token !== undefined || person !== undefined)) return false;
  const result = await client.call("_garrison/hub/sync", { url });
  return result.outcome === "granted" && result.hub.seat === "ok";
}

async function enrol(
  client: GarrisonClient,
  { url, signIn }: HubAbout,
  token: string | undefined,
  say: JoinOptions["say"],
): Promise<void> {
  if (token === undefined && !signIn)
    throw new UsageError(
      "This hub has no sign-in. Ask its admin for an enrolment token, and give it with --token-file.",
    );
  const first = unlessHubFailed(await client.call("_garrison/hub/enrol", { url, token }));
  if (first.outcome === "enrolled") return;
  const { code, link, expiresInSecs } = first;
  say(`To sign in, open this link, and check that it shows the code ${code}:\n${link}`);
  for (const deadline = performance.now() + expiresInSecs * 1000; performance.now() < deadline; ) {
    await sleep(POLL_MS);
    const step = await client.call("_garrison/hub/enrol", { url, code });
    // The network may be away for a moment while the person signs in.
    if (step.outcome !== "unreachable" && unlessHubFailed(step).outcome === "enrolled") return;
  }
  throw new CommandError("Nobody signed in before the code expired. Run the command again.", EXIT.refused);
}
