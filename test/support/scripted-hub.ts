import { createHash, createPublicKey, generateKeyPairSync } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { onTestFinished } from "vitest";
import { HUB_CALLS } from "../../protocol/hub/calls.ts";
import { fingerprintOf, isSigned, keyFromText, keyToText, payloadOf, signDocument } from "../../protocol/hub/signed.ts";
import { signBundle } from "../../protocol/policy/bundle.ts";
import { makeRig, providerConfig } from "./rig.ts";

/**
 * A hub that holds the keys that the policy delegates to, and says whatever a test sets. `grant` overrides the fields of
 * each grant, and may be a function of the request. `answer` takes over a call if it returns `[status, body, headers]`.
 */
export async function startScriptedHub() {
  const [root, key] = [0, 1].map(() => generateKeyPairSync("ed25519").privateKey);
  const waits = new Set();
  const hub = {
    ...{ root, key, signer: key, fingerprint: fingerprintOf(root), grant: {}, answer: undefined, bundle: undefined },
    ...{ requests: [], replies: [], trails: {}, takesEntries: true, news: 0 },
    sent: (op) => hub.requests.filter((each) => each.op === op),
    /** Changes the grant, and tells those who wait. */
    set(grant) {
      hub.grant = typeof grant === "function" ? grant : { ...hub.grant, ...grant };
      hub.news++;
      for (const wake of waits) wake();
    },
    publish(text, signer = root) {
      hub.bundle = signBundle(Buffer.from(text), [signer]);
      hub.checksum = createHash("sha256").update(text).digest("hex");
      hub.set(hub.grant);
    },
    stop: () => new Promise((resolve) => server.close(resolve).closeAllConnections()),
    start: () => once(server.listen(hub.url ? Number(new URL(hub.url).port) : 0, "127.0.0.1"), "listening"),
  };

  function take({ checkpoint, lines }) {
    const [origin, size] = checkpoint.split("\n");
    hub.trails[origin] ??= [];
    const held = hub.trails[origin];
    for (const entry of lines && hub.takesEntries ? lines.split("\n").map((line) => JSON.parse(line)) : []) {
      if (entry.seq > Number(size)) throw new Error("An entry came that its checkpoint does not cover.");
      if (entry.seq === held.length + 1) held.push(entry);
    }
    return { origin, size: held.length };
  }

  function grantFor(request) {
    const grant = {
      ...{ hub: hub.url, key: request.key, request: request.id, token: `${hub.news}:${request.id}`, person: null },
      ...{ team: "staff", seat: "ok", lifeSecs: 3600, signInBy: null, policy: hub.checksum, lease: null },
      ...{ exceptions: [], trail: request.trail && take(request.trail), flag: null },
      ...(typeof hub.grant === "function" ? hub.grant(request) : hub.grant),
    };
    const bundle = request.policy?.checksum === hub.checksum ? undefined : hub.bundle;
    hub.replies.push({ status: "granted", grant: signDocument("grant", grant, [hub.signer]), bundle, declined: [] });
    return hub.replies.at(-1);
  }

  const server = createServer(async (incoming, response) => {
    const send = (status, body, headers = {}) =>
      response.writeHead(status, headers).end(typeof body === "string" ? body : JSON.stringify(body));
    const op = incoming.url.replace("/install/", "");
    const chunks = await incoming.toArray().catch(() => undefined);
    if (!chunks) return;
    const signed = op === "about" ? undefined : JSON.parse(Buffer.concat(chunks).toString());
    const request = signed ? HUB_CALLS[op].request.parse(payloadOf(signed)) : { op };
    if (signed && !isSigned("request", signed, [keyFromText(request.key)])) throw new Error("A request is not signed.");
    hub.requests.push(request);
    const scripted = await hub.answer?.(request);
    if (scripted) return send(...scripted);
    if (op === "about") return send(200, { url: hub.url, roots: [keyToText(root)], policyName: "acme", signIn: true });
    if (op === "enrol") return send(200, { status: "enrolled" });
    if (op === "sync") return send(200, grantFor(request));
    const wake = () => waits.delete(wake) && send(200, { sync: true });
    waits.add(wake);
    response.once("close", () => waits.delete(wake));
    if (Number.parseInt(request.token, 10) !== hub.news) wake();
  });
  await hub.start();
  onTestFinished(hub.stop);
  hub.url = `http://127.0.0.1:${server.address().port}`;
  return hub;
}

export const pemOf = (key) => createPublicKey(key).export({ type: "spki", format: "pem" });

/** A rig under [trust], and a hub that has published a policy with the teams staff and contractors. It is not started. */
export async function makeFleetRig({ config = providerConfig, trust = true, rigOptions, ...tables } = {}) {
  const hub = await startScriptedHub();
  const trusting = trust ? '[trust]\nkeys = ["acme.pub"]\nname = "acme"\n' : "";
  const rig = await makeRig({ config: (url) => config(url) + trusting, ...rigOptions });
  rig.write(`${rig.home}/acme.pub`, pemOf(hub.root));
  const policy = ({ version = 1, top = "", staff = "", inHub = "", more = "", keys = [hub.key] } = tables) =>
    rig.policy(
      `usd_per_million = { input = 1, output = 1 }\n[hub]\nurl = "${hub.url}"\nkeys = ${JSON.stringify(keys.map(keyToText))}\n${inHub}\n` +
        `[gateway]\n[[teams]]\nname = "staff"\n${staff}\n[[teams]]\nname = "contractors"\n${more}`,
      { version, top: `expires = 2099-01-01T00:00:00Z\n${top}` },
    );
  hub.publish(policy());
  let asked = 0;
  return {
    ...{ rig, hub, policy },
    sync: () => rig.call("_garrison/hub/sync", { url: hub.url }),
    /** Asks for a completion that no cache has. */
    async complete() {
      const session = await rig.session();
      return session.complete({ prefix: `let x${++asked} = ` }).finally(() => session.client.end());
    },
  };
}

/** The same, with a daemon in this process that holds its first grant. */
export async function startFleet({ grant = {}, ...options } = {}) {
  const fleet = await makeFleetRig(options);
  fleet.hub.grant = grant;
  await fleet.rig.start();
  const result = await fleet.sync();
  if (result.outcome !== "granted") throw new Error(result.reason);
  return fleet;
}

export const leaseOf = (lent, more = {}) => ({
  ...{ id: "lease-0001", team: "staff", month: "2026-12", lent, returned: 0, keep: lent },
  ...{ pool: 1e8, poolLeft: 1e8, shortage: null, ...more },
});

export const approved = (id, more) => ({
  ...{ id, state: "approved", rule: null, microUsd: null, expires: null, month: null },
  ...more,
});
