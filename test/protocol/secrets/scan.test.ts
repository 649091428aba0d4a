import { generateKeyPairSync } from "node:crypto";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { anchorSearch } from "../../../protocol/secrets/anchors.ts";
import { ANCHORS, findSecrets } from "../../../protocol/secrets/scan.ts";
import { pinnedCorpus } from "../../../scripts/quality/corpus.ts";
import { falseAlarms, recall } from "../../../scripts/quality/secret-figures.ts";
import { HEX, pemKey, samples, seeded } from "../../../scripts/quality/secret-samples.ts";

const draw = seeded(1);
const found = (text: string): string[] => findSecrets(text).map(({ start, end }) => text.slice(start, end));

describe("findSecrets", () => {
  it("gives each sample's family and exact span", () => {
    for (const { family, secret, text } of samples(draw)) {
      const start = text.indexOf(secret) + 1;
      expect(findSecrets(`"${text}";`), text).toEqual([{ family, start, end: start + secret.length }]);
    }
  });

  it("covers each sample, whatever characters are drawn for it", () => {
    const missed = Array.from({ length: 200 }, (_, seed) => samples(seeded(seed)))
      .flat()
      .filter(({ secret, text }) => !found(text).includes(secret));
    expect(missed).toEqual([]);
  }, 60_000);

  it("covers both a Twilio key's id and the secret after it", () => {
    const [id, secret] = [`SK${draw(32, HEX)}`, draw(32)];
    expect(found(`Client('${id}', '${secret}', 'AC${draw(32, HEX)}')`)).toEqual([id, secret]);
  });

  it("leaves the full stop after a token that has dots of its own", () => {
    const token = `bkct_${draw(8)}.${draw(64)}`;
    expect(found(`Use ${token}. Or ${token}...`)).toEqual([token, token]);
  });

  it("misses nothing that secretlint finds", async () => {
    const result = await recall(1);
    expect(result.oracleFound).toBeGreaterThan(300);
    expect(result.missed).toEqual([]);
    expect(result.found).toBe(result.planted);
  }, 60_000);

  it("raises at most 5 false alarms in 100,000 lines of real code", () => {
    const { lines, alarms, per100kLines } = falseAlarms(Object.values(pinnedCorpus()).flat());
    expect(lines).toBeGreaterThanOrEqual(100_000);
    expect(per100kLines, alarms.join("\n")).toBeLessThanOrEqual(5);
  }, 60_000);

  it.each([
    `postgres://app:\${PASS}@db`,
    "postgres://app:$DB_PASS@db",
    "https://<user>:<password>@host",
    "https://user:{{ secret }}@host",
    "mysql://%s:%s@%s",
    "['http://localhost:8080','me@example.com']",
    "http://localhost:4873/@scope/name",
    "git+ssh://git@github.com:owner/repository@v1",
    `//registry.npmjs.org/:_authToken=\${NPM_TOKEN}`,
    "npm_config_fetch_retry_maxtimeout_in_milliseconds",
    "risk-admin-dashboard-navigation-container",
    "task_org_live_membership_by_account",
    "FAQ.how_do_i_change_the_address_of_my_organisation",
    "bkpt_handler.resume_after_the_last_breakpoint_was_hit",
    "glagent-configuration-for-the-staging-cluster",
    'const HEAD = "-----BEGIN PRIVATE KEY-----";\nconst FOOT = "-----END PRIVATE KEY-----";',
  ])("leaves %s alone", (text) => {
    expect(found(text)).toEqual([]);
  });

  it.each(["p@ss:w0rd", "12345", "it's#1?", "$ecret", "pass", 'a"b', "12#a=b"])(
    "finds the URL password %s",
    (password) => {
      expect(found(`amqp://me@corp.net:${password}@mq/x`)).toEqual([password]);
    },
  );

  it("finds a URL password in base64, slashes and all", () => {
    const password = `${draw(9)}/${draw(9)}=`;
    expect(found(`s3://backup:${password}@bucket/path`)).toEqual([password]);
  });

  it("covers a secret that another runs into", () => {
    const text = `ghp_${draw(36)}glpat-${draw(10)}-${draw(10)}`;
    expect(found(text)).toEqual([text]);
  });

  it("reads a token of megabytes without overflowing the stack", () => {
    const tail = "a".repeat(12_000_000);
    expect(findSecrets(`ghp_${tail}`)).toEqual([{ family: "github", start: 0, end: tail.length + 4 }]);
  });
});

describe("private keys", () => {
  const lines = pemKey(draw, "RSA PRIVATE KEY", 652).split("\n");
  const layouts: Record<string, (lines: string[]) => string> = {
    "with CRLF": (lines) => lines.join("\r\n"),
    indented: (lines) => lines.join("\n        "),
    "in comments": (lines) => lines.join("\n// "),
    "on one line": (lines) => lines.join(" "),
    "in JSON": (lines) => lines.join("\\n").replaceAll("/", "\\/"),
    "in joined literals": (lines) => lines.join('\\n" +\n    "'),
    "in a list": (lines) => lines.join("',\n  '"),
  };

  it.each(Object.entries(layouts))("are found %s, with or without an END line", (_name, layout) => {
    for (const key of [layout(lines), layout(lines.slice(0, -1))]) {
      expect(found(`key = "${key}";\nconnect(key);\n`)).toEqual([key]);
    }
  });

  const leaked = (text: string): string[] => {
    const rest = found(text).reduce((left, secret) => left.replace(secret, ""), text);
    return lines.slice(1, -1).filter((line) => rest.includes(line));
  };
  const printed: typeof layouts = {
    ...layouts,
    "with line numbers": (lines) => lines.map((line, at) => `${String(at + 8).padStart(6)}\t    ${line}`).join("\n"),
    "by grep": (lines) => lines.map((line, at) => `deploy/tls-1.yaml:${at + 8}:    ${line}`).join("\n"),
    "in a diff": (lines) => lines.map((line) => `+${line}`).join("\n"),
  };

  it.each(Object.entries(printed))("are found with no BEGIN line, %s", (_name, layout) => {
    const parts = [lines.slice(4), lines.slice(-3), lines.slice(-2), lines.slice(3, 6), lines.slice(3, -1)];
    for (const part of parts) {
      const text = layout(part).replaceAll("\\/", "/");
      expect(leaked(`${text}\nreplicas: 2\n`), text).toEqual([]);
      expect(found(`${text}\nreplicas: 2\n`).join()).not.toContain("replicas");
    }
  });

  it("are found with no armour, and in base64", () => {
    const pkcs8 = { type: "pkcs8", format: "der" } as const;
    const keys = [
      generateKeyPairSync("rsa", { modulusLength: 1024 }).privateKey.export(pkcs8).toString("base64"),
      generateKeyPairSync("ec", { namedCurve: "P-256" }).privateKey.export(pkcs8).toString("base64"),
      generateKeyPairSync("ed25519").privateKey.export(pkcs8).toString("base64"),
      btoa(lines.join("\n")),
    ];
    for (const key of keys) expect(found(`data: ${key}\n`)).toEqual([key]);
  });

  it("are told from certificates and public keys that have either line", () => {
    for (const label of ["CERTIFICATE", "PUBLIC KEY", "PGP SIGNATURE"]) {
      const block = pemKey(draw, label, 900).split("\n");
      for (const part of [block, block.slice(5), block.slice(0, 8)]) expect(found(part.join("\n"))).toEqual([]);
      expect(found(`data: ${btoa(block.join("\n"))}`)).toEqual([]);
    }
  });
});

describe("anchors", () => {
  it("are all visited, in order, at any offset", () => {
    const search = anchorSearch(ANCHORS);
    const piece = fc.oneof(fc.constantFrom(...ANCHORS, "\u0173k-"), fc.string({ unit: "binary", maxLength: 2 }));
    fc.assert(
      fc.property(fc.array(piece), (pieces) => {
        const text = pieces.join("");
        const visited: number[] = [];
        search(text, (_anchor, at) => visited.push(at));
        expect(visited).toEqual(
          [...Array(text.length).keys()].flatMap((at) => ANCHORS.filter((a) => text.startsWith(a, at)).map(() => at)),
        );
      }),
    );
  });
});
