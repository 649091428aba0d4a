import { once } from "node:events";
import { connect } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { useToken } from "../../hub/people/tokens.ts";
import { signCheckpoint } from "../../protocol/trail/checkpoint.ts";
import { parseVerifierKey } from "../../protocol/trail/key.ts";
import { EMPTY_HEAD, formatLine } from "../../protocol/trail/line.ts";
import { startTestHub } from "../support/hub.ts";
import { browserOf } from "../support/oidc.ts";

const POOL = { staff: "pool = { usd_per_month = 100 }" };

/** Returns what a sync carries of a trail of one entry, which is signed by the install's key under another origin. */
function secondTrail(hub, install, genesis) {
  const other = hub.simulate({ privateKey: install.privateKey });
  other.reset();
  const key = parseVerifierKey(other.trailKey);
  const { line, head } = formatLine(EMPTY_HEAD, new Date(), { kind: "genesis", format: 1, key: key.text, ...genesis });
  return { lines: line, checkpoint: signCheckpoint(1, Buffer.from(head.hash, "hex"), key, install.privateKey) };
}

test("a token that the hub did not stamp brings nobody back", async () => {
  const hub = await startTestHub();
  const [install, stranger] = [await hub.install(), hub.simulate()];
  const [body, stamp] = install.grant.token.split(".");
  const forged = Buffer.from(Buffer.from(body, "base64url").toString().replaceAll(install.id, stranger.id));
  await expect(stranger.sync({ token: `${forged.toString("base64url")}.${stamp}` })).rejects.toThrow("not enrolled");
});

test("of two who both saw a token's last use, one gets it", async () => {
  const hub = await startTestHub();
  await hub.token();
  const token = await hub.db.selectFrom("tokens").selectAll().where("kind", "=", "enrolment").executeTakeFirst();
  expect([await useToken(hub.db, token), await useToken(hub.db, token)]).toEqual([true, false]);
});

test("a sign-in must end within ten minutes, and enrolling needs one from the last five", async () => {
  const hub = await startTestHub({ oidc: true });
  const slow = browserOf("dev");
  const begun = await fetch(`${hub.url}/signin`, { redirect: "manual" });
  slow.cookies.set(...begun.headers.getSetCookie()[0].split(";")[0].split("="));
  const browser = await hub.signIn("dev");
  hub.skewMs = 601_000;
  expect((await slow.open(begun.headers.get("location"))).text).toContain("more than ten minutes ago");

  hub.provider.accounts.dev.groups = ["eng-contractors"];
  const page = await browser.open((await hub.simulate().enrol()).link);
  expect((await browser.post(page.url)).text).toContain("contractors");
});

test("a history that parts from the hub's is a fork before all of it has arrived, and is lent nothing", async () => {
  const hub = await startTestHub({ policy: POOL });
  const install = await hub.install();
  expect(install.grant.lease.lent).toBe(2e6);
  const rewriter = Object.assign(hub.simulate({ privateKey: install.privateKey, since: 0 }), { grant: install.grant });
  for (let count = 0; count < 600; count++) rewriter.seal({ kind: "refusal" });
  expect((await rewriter.sync({ need: 50e6 })).grant).toMatchObject({
    flag: "forked",
    trail: { size: 2 },
    lease: { lent: 2e6, shortage: "flagged" },
  });
});

test("a new trail must begin with a genesis of its key, which names the hub's copy of the old one", async () => {
  const hub = await startTestHub();
  const replyTo = async (genesisOf) => {
    const install = await hub.install();
    return install.sync({ trail: secondTrail(hub, install, genesisOf(install)) });
  };
  expect((await replyTo(({ trailKey }) => ({ key: trailKey }))).trailProblem).toContain("not the genesis");
  expect((await replyTo(() => ({}))).grant.flag).toBe("rolled_back");
  const otherRoot = ({ trailKey }) => ({
    previous: { key: trailKey, size: 2, root: Buffer.alloc(32).toString("base64") },
  });
  expect((await replyTo(otherRoot)).grant.flag).toBe("forked");
});

test("a checkpoint that was changed after it was signed is not believed", async () => {
  const hub = await startTestHub();
  const install = await hub.install();
  const { grant, trailProblem } = await install.sync({
    trail: { lines: "", checkpoint: install.checkpoint().replace("\n2\n", "\n1\n") },
  });
  expect([grant.flag, trailProblem]).toEqual([null, expect.stringContaining("not signed")]);
});

test("installs that all read the same free money do not all get it, and none returns more than it has", async () => {
  const hub = await startTestHub({ policy: POOL });
  const installs = await Promise.all(Array.from({ length: 8 }, () => hub.install()));
  const sync = (install, returned, need) =>
    install.sync({ lease: { id: install.grant.lease.id, used: 0, returned }, need });
  for (let round = 0; round < 5; round++) {
    for (const install of installs) await sync(install, 1e12, 0);
    expect(installs.every(({ grant: { lease } }) => lease.returned <= lease.lent && lease.lent < 1e10)).toBe(true);
    // They report nothing, so no lock on the pool is taken before each has read it.
    await Promise.all(
      installs.map((install) => install.sync({ need: install.grant.lease.lent - install.grant.lease.returned + 15e6 })),
    );
    expect(installs.reduce((sum, { grant: { lease } }) => sum + lease.lent - lease.returned, 0)).toBeLessThanOrEqual(
      100e6,
    );
  }
});

test("an install may have 50 open requests", async () => {
  const hub = await startTestHub();
  const install = await hub.install();
  const declined = [];
  for (let batch = 0; batch < 6; batch++) {
    const asks = Array.from({ length: 10 }, (_, index) => ({
      id: `request-${batch}${index}`,
      rule: "no-publish",
      secs: 1,
      reason: "A release.",
    }));
    declined.push(...(await install.sync({ asks })).declined);
  }
  expect(declined.map(({ reason }) => reason)).toEqual(Array(10).fill(expect.stringContaining("50 requests")));
});

test("large bodies that are on their way are bounded together, and small ones still pass", async () => {
  const hub = await startTestHub();
  const install = await hub.install();
  const begin = () => {
    const socket = connect(new URL(hub.url).port, "127.0.0.1").on("error", () => {});
    onTestFinished(() => void socket.destroy());
    socket.write(
      `POST /install/sync HTTP/1.1\r\nhost: hub\r\ncontent-type: application/json\r\ncontent-length: ${12 * 2 ** 20}\r\n\r\n`,
    );
    return socket;
  };
  const sockets = Array.from({ length: 11 }, begin);
  expect(String(await Promise.race(sockets.map((socket) => once(socket, "data"))))).toContain("503");
  expect((await install.sync()).grant.seat).toBe("ok");
});
