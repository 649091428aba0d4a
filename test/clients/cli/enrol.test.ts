import { createPublicKey, hash } from "node:crypto";
import { existsSync, readFileSync, rmSync } from "node:fs";
import { expect, test } from "vitest";
import { keyToText } from "../../../protocol/hub/signed.ts";
import { makeRig } from "../../support/rig.ts";
import { makeFleetRig } from "../../support/scripted-hub.ts";

const failure = (code, text) => ({ code, stderr: expect.stringContaining(text) });

test("one command takes a laptop with no config to governed, and only under the root's fingerprint", async () => {
  const { rig, hub } = await makeFleetRig({ trust: false });
  rmSync(rig.paths.config);
  const enrol = (...flags) =>
    rig.cli("enrol", hub.url, "--token-file", rig.write("token", "\ufefftoken-1\r\n"), ...flags);
  expect(await enrol()).toMatchObject(failure(2, "--root"));
  expect(await enrol("--root", "abc")).toMatchObject(failure(2, "64 hex digits"));
  expect(await enrol("--root", "0".repeat(64))).toMatchObject(failure(3, "no root key with that fingerprint"));
  expect(await rig.cli("enrol", "http://hub.example", "--root", hub.fingerprint)).toMatchObject(failure(2, "https://"));
  expect(hub.sent("enrol")).toEqual([]);
  hub.answer = ({ op }) => op === "enrol" && [403, { error: { code: "token", message: "The token is used up." } }];
  expect(await enrol("--root", hub.fingerprint)).toMatchObject(failure(3, "used up"));
  expect(existsSync(rig.paths.config)).toBe(false);

  // The hub claims its own key as a root too.
  const about = { url: hub.url, roots: [hub.key, hub.root].map(keyToText), policyName: "acme", signIn: false };
  hub.answer = ({ op }) => op === "about" && [200, about];
  const { code, json } = await enrol("--root", hub.fingerprint.toUpperCase(), "--json");
  expect([code, json.team, json.policy.governance.state]).toEqual([0, "staff", "governed"]);
  expect(hub.sent("enrol").at(-1).enrolmentToken).toBe("token-1");
  expect(readFileSync(rig.paths.config, "utf8")).toBe(
    `[trust]\nkeys = [ "root-${hub.fingerprint.slice(0, 16)}.pub" ]\nname = "acme"\n`,
  );
  expect((await rig.cli("doctor")).stdout).toMatch(/^ok +Hub +http.*grant until/m);
});

test("a person signs in with a code, is told if they are pending, and renews by running it again", async () => {
  const { rig, hub } = await makeFleetRig({ trust: false });
  const waiting = { status: "waiting", code: "ABCD-EFGH", link: `${hub.url}/enrol`, expiresInSecs: 60 };
  hub.answer = ({ op, code }) => op === "enrol" && !code && [200, waiting];
  hub.grant = { seat: "pending", team: null, person: "p1" };
  await rig.serve();
  const first = await rig.cli("enrol", `${hub.url}/`, "--root", hub.fingerprint);
  expect(first).toMatchObject({
    ...failure(3, "pending"),
    stdout: expect.stringMatching(/ABCD-EFGH.*\nhttp.*\/enrol/),
  });
  expect(readFileSync(rig.paths.config, "utf8")).toMatch(/^\[providers.mock\].*\[trust\]/s);

  hub.grant = { person: "p1", signInBy: Date.now() + 3_600_000 };
  const again = await rig.cli("enrol", hub.url);
  expect(again).toMatchObject({
    ...failure(0, "sign-in at the hub lapses"),
    stdout: expect.stringContaining('team "staff"'),
  });
  expect(hub.sent("enrol").map(({ code }) => code)).toEqual([undefined, "ABCD-EFGH", undefined, "ABCD-EFGH"]);
});

test("a hub whose root or policy is not the one under [trust] gets no token", async () => {
  const { rig, hub } = await makeFleetRig();
  await rig.start();
  const about = { url: hub.url, roots: [keyToText(hub.root)], policyName: "acme", signIn: true };
  for (const [change, message] of [
    [{ roots: [keyToText(hub.key)] }, "none of the keys under [trust]"],
    [{ policyName: "other" }, 'takes only "acme"'],
    [{ policyName: null }, "no policy yet"],
    [{ url: "https://other.example" }, "calls itself"],
  ]) {
    hub.answer = () => [200, { ...about, ...change }];
    expect(await rig.cli("enrol", hub.url, "--token-file", rig.write("token", "t"))).toMatchObject(failure(3, message));
  }
  expect(new Set(hub.requests.map(({ op }) => op))).toEqual(new Set(["about"]));
});

test("policy keygen prints the SHA-256 of the raw public key", async () => {
  const rig = await makeRig();
  const { stdout } = await rig.cli("policy", "keygen", "--out", "acme");
  const { x } = createPublicKey(readFileSync(`${rig.project}/acme.pub`)).export({ format: "jwk" });
  expect(stdout).toContain(hash("sha256", Buffer.from(x, "base64url")));
});
