import { createHash, generateKeyPairSync, sign } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { makeRig, providerConfig } from "./rig.ts";

const TYPE = "application/vnd.garrison.policy+toml";

/** A signer that shares no code with the product, as other software would be. */
export function makeSigner() {
  const { privateKey, publicKey } = generateKeyPairSync("ed25519");
  const bundle = (policy, { type = TYPE, encoding = "base64" } = {}) => {
    const payload = Buffer.from(policy);
    const sig = sign(null, Buffer.from(`DSSEv1 ${type.length} ${type} ${payload.length} ${policy}`), privateKey);
    return JSON.stringify({
      payloadType: type,
      payload: payload.toString(encoding),
      signatures: [{ sig: sig.toString(encoding) }],
    });
  };
  return { bundle, pem: publicKey.export({ type: "spki", format: "pem" }) };
}

/** A static web server with ETags. Set `body`, or `answer` to take over. */
export async function startPolicyServer() {
  const site = { body: undefined, answer: undefined, requests: [], url: "" };
  const server = createServer((request, response) => {
    site.requests.push(request.headers);
    if (site.answer) return site.answer(response);
    if (site.body === undefined) return response.writeHead(404).end();
    const etag = `"${createHash("sha256").update(site.body).digest("hex")}"`;
    if (request.headers["if-none-match"] === etag) return response.writeHead(304).end();
    return response.writeHead(200, { etag }).end(site.body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  site.url = `http://127.0.0.1:${server.address().port}/bundle.json`;
  return site;
}

/** A rig under [trust] with one key. It is not started. */
export async function makeGovernedRig(trust = "", options = {}) {
  const signer = makeSigner();
  const rig = await makeRig({
    config: (url) => `${providerConfig(url)}[trust]\nkeys = ["acme.pub"]\n${trust}\n`,
    ...options,
  });
  rig.write(join(rig.home, "acme.pub"), signer.pem);
  const bundle = (version, top = "", more = "") => signer.bundle(rig.policy(more, { version, top }));
  const decision = async () => (await (await rig.session()).complete()).decision;
  return { rig, signer, bundle, decision };
}
