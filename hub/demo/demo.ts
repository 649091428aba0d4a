import { generateKeyPairSync } from "node:crypto";
import { once } from "node:events";
import { appendFileSync, writeFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { join } from "node:path";
import type { Role } from "../../protocol/hub/api/route.ts";
import { DEMO_BUNDLE } from "../../protocol/hub/console.ts";
import { DAY_MS } from "../../system/clock.ts";
import { causeOf } from "../../system/errors.ts";
import { UsageError } from "../../system/exit.ts";
import { createHttpClient } from "../../system/net/client.ts";
import { initHub } from "../folder/init.ts";
import { issueLink } from "../people/callers.ts";
import { type RunningHub, type StartOptions, startHub } from "../start.ts";
import { generateFleet } from "./fleet.ts";
import { HISTORY_DAYS } from "./roster.ts";

/** A browser holds one session, so whoever tries another role needs the first link again to come back. */
const LINK_USES = 1000;

export interface DemoOptions extends Pick<StartOptions, "dir" | "migrations" | "consoleFolder" | "log"> {
  /** With 0, any free port is taken. */
  readonly port: number;
}

export interface Demo extends RunningHub {
  /** Each of these signs a person in. */
  readonly links: Readonly<Record<Role, string>>;
}

/** A hub must know its address before it starts. */
async function freePort(wanted: number): Promise<number> {
  const server = createServer().listen(wanted, "127.0.0.1");
  await once(server, "listening").catch((error) => {
    throw new UsageError(`Cannot listen on port ${wanted}: ${causeOf(error)}. Choose another with --port.`);
  });
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

/** Makes a hub in an empty folder, starts it on loopback, and fills it with a generated fleet. */
export async function startDemo({ port, ...options }: DemoOptions): Promise<Demo> {
  const { dir, migrations } = options;
  const { publicKey, privateKey: root } = generateKeyPairSync("ed25519");
  const trust = join(dir, "demo.pub");
  writeFileSync(trust, publicKey.export({ type: "spki", format: "pem" }));
  let behindMs = HISTORY_DAYS * DAY_MS;
  const clock = (): number => Date.now() - behindMs;
  const url = `http://127.0.0.1:${await freePort(port)}`;
  const made = await initHub({ dir, url, trust: [trust], migrations, clock });
  // People keep their seats only while a provider is configured. This one is the hub itself, so nothing leaves it.
  writeFileSync(join(dir, "oidc.secret"), "unused\n");
  const oidc = `[oidc]\nissuer = "${made.url}"\nclient_id = "demo"\nclient_secret_file = "oidc.secret"\n`;
  appendFileSync(made.config, `${oidc}[roles]\nadmin = ["security"]\nauditor = ["audit"]\n`);

  const running = await startHub({ ...options, clock, generated: true });
  const { hub } = running;
  const http = createHttpClient({ env: {} });
  try {
    const setDaysAgo = (days: number): void => {
      behindMs = days * DAY_MS;
    };
    const { people, nextBundle } = await generateFleet({ hub, http, root, setDaysAgo });
    writeFileSync(join(dir, DEMO_BUNDLE), nextBundle);
    const link = (role: Role): Promise<string> => issueLink(hub, people[role], LINK_USES);
    return {
      ...running,
      links: { admin: await link("admin"), auditor: await link("auditor"), member: await link("member") },
    };
  } catch (error) {
    await running.close();
    throw error;
  } finally {
    await http.close();
  }
}
