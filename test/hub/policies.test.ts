import { generateKeyPairSync } from "node:crypto";
import { expect, test } from "vitest";
import { HubKeys } from "../../hub/folder/keys.ts";
import { keyToText } from "../../protocol/hub/signed.ts";
import { signBundle } from "../../protocol/policy/bundle.ts";
import { startTestHub } from "../support/hub.ts";

test("only a bundle that a root signed, whose examples pass and which names this hub is published", async () => {
  const hub = await startTestHub({ policy: false });
  await expect(hub.simulate().enrol()).rejects.toThrow("no policy yet");
  const publish = (bundle, percent) => hub.api("POST /api/policies", { body: { bundle, percent } });

  const text = hub.policy();
  const failing = hub.policy({ more: '[[commands]]\nid = "x"\nmatch = "ls"\ndecision = "deny"\nexamples = ["cat"]' });
  for (const [bundle, message] of [
    [text, "unsigned"],
    [signBundle(Buffer.from(text), new HubKeys(`${hub.dir}/keys`).grant), "no valid signature"],
    [hub.sign(failing), "does not match its example"],
    [hub.sign(text.replace(hub.url, "https://other.example")), "does not delegate"],
    [hub.sign(hub.policy({ keys: [keyToText(generateKeyPairSync("ed25519").publicKey)] })), hub.key],
    [hub.sign(hub.policy({ keys: [hub.key, keyToText(hub.root.publicKey)] })), "root key must stay offline"],
    [hub.sign(text.replace("2099", "2020")), "has expired"],
  ])
    await expect(publish(bundle)).rejects.toThrow(message);
  await expect(publish(hub.sign(text), 10)).rejects.toThrow("first policy must go to every install");

  await hub.publish({ version: 5 });
  await expect(hub.publish({ version: 5 })).rejects.toThrow("published already");
  await expect(hub.publish({ version: 4 })).rejects.toThrow("sign the old text as version 6");
  await expect(publish(hub.sign(hub.policy({ version: 6 }).replace("acme", "other")))).rejects.toThrow("Keep the name");
  expect((await hub.api("GET /api/policies/:version", { params: { version: 5 } })).text).toBe(
    hub.policy({ version: 5 }),
  );
});

test("a rollout reaches a share of installs, only ever adds to them, and can be halted", async () => {
  const hub = await startTestHub();
  const installs = await Promise.all(Array.from({ length: 60 }, () => hub.install()));
  const holders = async (version) => {
    await Promise.all(installs.map((install) => install.sync()));
    return installs.filter(({ held }) => held.version === version).length;
  };
  const rollout = (body) => hub.api("POST /api/rollout", { body });
  const woken = installs[0].wait();
  await hub.publish({ version: 2, percent: 30 });
  expect(await woken).toBe(true);
  const first = await holders(2);
  expect(first).toBeGreaterThan(1);
  expect(first).toBeLessThan(42);
  // They were sent it, but have not yet reported sealing it.
  expect((await hub.api("GET /api/policies")).spread).toEqual([{ version: 1, installs: 60 }]);

  await expect(rollout({ percent: 10 })).rejects.toThrow("never goes back");
  await rollout({ percent: 100 });
  await rollout({ halt: true });
  expect(await holders(2)).toBe(first);
  expect((await hub.api("GET /api/policies")).spread).toEqual([
    { version: 2, installs: first },
    { version: 1, installs: 60 - first },
  ]);
  expect(installs.every(({ grant, held }) => grant.policy === held.checksum)).toBe(true);
  await rollout({ percent: 100 });
  expect(await holders(2)).toBe(60);
});
