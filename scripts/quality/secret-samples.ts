import { createHash } from "node:crypto";

/** A sample is a made-up secret. `text` adds whatever must stand round it for it to be one. */
export interface Sample {
  readonly family: string;
  readonly secret: string;
  readonly text: string;
}

/** This function draws `length` characters from an alphabet. */
export type Draw = (length: number, alphabet?: string) => string;

const DIGITS = "0123456789";
const UPPER = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";
const LETTERS = UPPER + UPPER.toLowerCase();
export const ALNUM = LETTERS + DIGITS;
const URL_SAFE = `${ALNUM}_-`;
export const BASE64 = `${ALNUM}+/`;
export const HEX = `${DIGITS}abcdef`;

/** Secrets are drawn at run time, so that the repository holds none that looks real. */
export function seeded(seed: number): Draw {
  let draws = 0;
  return (length: number, alphabet: string = ALNUM): string => {
    const bytes = createHash("shake256", { outputLength: length }).update(`${seed}:${draws++}`).digest();
    return Array.from(bytes, (byte) => alphabet[byte % alphabet.length]).join("");
  };
}

/** The default length is that of a 4,096-bit RSA key. */
export function pemKey(draw: Draw, label = "RSA PRIVATE KEY", length = 3_132, headers = ""): string {
  const magic = label.startsWith("OPENSSH") ? "b3BlbnNzaC1rZXktdjEAAAAA" : "MIIJ";
  const body = (magic + draw(length - magic.length, BASE64)).replace(/.{64}(?!$)/g, "$&\n");
  return `-----BEGIN ${label}-----\n${headers}${body}\n-----END ${label}-----`;
}

export function samples(draw: Draw): Sample[] {
  const bare = (family: string, ...secrets: string[]): Sample[] =>
    secrets.map((secret) => ({ family, secret, text: secret }));
  const within = (family: string, secret: string, ...frames: string[]): Sample[] =>
    frames.map((frame) => ({ family, secret, text: frame.replace("§", () => secret) }));
  const safe = (length: number): string => draw(length, URL_SAFE);
  const digits = (length: number): string => draw(length, DIGITS);
  const hex = (length: number): string => draw(length, HEX);
  const claims = (value: object): string => Buffer.from(JSON.stringify(value)).toString("base64url");
  const jwt = (): string => `${claims({ alg: "ES256" })}.${claims({ sub: draw(60) })}.${safe(86)}`;
  const openai = "T3BlbkFJ";
  return [
    ...bare("aws", ...["AKIA", "ASIA"].map((kind) => kind + draw(16, `${UPPER}234567`))),
    ...within("aws", draw(40, BASE64), "AWS_SECRET_ACCESS_KEY=§", "aws_secret_access_key = §"),
    ...within("aws", draw(40, BASE64), '"SecretAccessKey": "§"', "secretAccessKey => '§'"),
    ...bare("github", ...[..."pousr"].map((kind) => `gh${kind}_${draw(36)}`), `github_pat_${draw(22)}_${draw(59)}`),
    ...bare("github", `ghs_${digits(7)}_${jwt()}`),
    ...bare("gitlab", `gldt-${safe(20)}`, `glcbt-${hex(2)}_${safe(20)}`, `glimt-${draw(25).toLowerCase()}`),
    ...bare("gitlab", `glpat-${safe(20)}`, `glpat-${safe(40)}.01.${draw(9)}`, `glrt-${draw(20)}`),
    ...bare("slack", ...[..."bpar"].map((kind) => `xox${kind}-${digits(12)}-${digits(13)}-${draw(24)}`)),
    ...bare("slack", `xapp-1-A${draw(10, UPPER)}-${digits(13)}-${draw(64, HEX)}`),
    ...bare("slack", `xwfp-${digits(13)}-${digits(13)}-${digits(13)}-${hex(32)}`),
    ...within("slack", `T${draw(8, UPPER)}/B${draw(10, UPPER)}/${draw(24)}`, "https://hooks.slack.com/services/§"),
    ...bare("openai", `sk-${draw(20)}${openai}${draw(20)}`, `sk-proj-${safe(58)}${openai}${safe(58)}`),
    ...bare("openai", ...["proj", "svcacct", "admin"].map((kind) => `sk-${kind}-${safe(74)}${openai}${safe(74)}`)),
    ...bare("anthropic", ...["api03", "admin01", "oat01"].map((kind) => `sk-ant-${kind}-${safe(93)}AA`)),
    ...bare("google", `AIza${safe(35)}`, `GOCSPX-${safe(28)}`, `ya29.${safe(160)}`, `1//0${safe(99)}`),
    ...bare("google", `AQ.Ab${safe(48)}`),
    ...bare("stripe", `sk_org_live_${draw(99)}`, `sk_org_test_${draw(99)}`),
    ...bare("stripe", `sk_live_${draw(24)}`, `rk_live_${draw(99)}`, `sk_test_${draw(99)}`, `whsec_${draw(32)}`),
    ...bare("npm", `npm_${draw(36)}`),
    ...within("npm", [8, 4, 4, 4, 12].map((n) => draw(n, HEX)).join("-"), "//registry.npmjs.org/:_authToken=§"),
    ...bare("jwt", `${claims({ alg: "HS256" })}.${claims({ sub: draw(20) })}.${safe(43)}`),
    ...bare("private-key", pemKey(draw), pemKey(draw, "PRIVATE KEY", 64), pemKey(draw, "EC PRIVATE KEY", 164)),
    ...bare("private-key", pemKey(draw, "OPENSSH PRIVATE KEY", 400), pemKey(draw, "ENCRYPTED PRIVATE KEY", 900)),
    ...bare("private-key", pemKey(draw, "PGP PRIVATE KEY BLOCK", 900, "Version: GnuPG v2\nComment: work\n\n")),
    ...bare(
      "private-key",
      pemKey(draw, "DSA PRIVATE KEY", 600, `Proc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,${draw(32, HEX)}\n\n`),
    ),
    ...within(
      "private-key",
      pemKey(draw, "PRIVATE KEY", 1_624).replaceAll("\n", "\\n"),
      `{"type":"service_account","private_key_id":"${draw(40, HEX)}","private_key":"§\\n"}`,
    ),
    ...["https", "ftp", "postgres", "mysql", "mongodb+srv", "amqp"].flatMap((scheme) =>
      within("url-password", draw(14), `${scheme}://deploy:§@db.corp.net:5432/app`),
    ),
    ...within("url-password", `${draw(4, LETTERS)}!%40#$${draw(4)}`, "redis://:§@cache", "postgresql://app:§@db/app"),
    ...bare("sendgrid", `SG.${safe(22)}.${safe(43)}`),
    ...bare("shopify", ...["at", "ca", "pa", "ss", "rt"].map((kind) => `shp${kind}_${draw(32, HEX)}`)),
    ...bare("linear", `lin_api_${draw(40)}`, `lin_oauth_${hex(64)}`),
    ...bare("onepassword", `ops_${btoa(JSON.stringify({ secretKey: draw(200) }))}`),
    ...bare("huggingface", `hf_${draw(34, LETTERS)}`),
    ...bare("groq", `gsk_${draw(52)}`),
    ...bare("pypi", `pypi-AgE${safe(150)}`),
    ...bare("docker", `dckr_pat_${safe(27)}`),
    ...bare("vault", `hvs.${safe(95)}`, `hvs.${draw(24)}`, `hvb.${safe(138)}`, `hvr.${draw(24)}`),
    ...bare("openrouter", `sk-or-v1-${hex(64)}`),
    ...bare("xai", `xai-${draw(80)}`, `xai-token-${draw(80)}`),
    ...bare("perplexity", `pplx-${draw(48)}`),
    ...bare("replicate", `r8_${draw(37)}`),
    ...bare("nvidia", `nvapi-${safe(64)}`),
    ...bare("cerebras", `csk-${draw(48).toLowerCase()}`),
    ...bare("langsmith", `lsv2_pt_${hex(32)}_${hex(10)}`),
    ...bare("pinecone", `pcsk_${draw(6)}_${draw(63)}`),
    ...bare("bedrock", `ABSK${btoa(`BedrockAPIKey-${draw(4)}-at-${digits(12)}:${draw(60)}`)}`),
    ...bare("bedrock", `bedrock-api-key-${btoa(`bedrock.amazonaws.com/?Action=${draw(300)}`)}`),
    ...bare("azure", `${draw(3)}8Q~${draw(34, `${URL_SAFE}~.`)}`, `${draw(52)}JQQJ99${draw(26)}`),
    ...bare("azure", `${draw(3)}7Q~${draw(31, `${URL_SAFE}~.`)}`, `${draw(52)}JQQJ99${draw(28)}==`),
    ...["+ASt", "ACDb", "+ABa", "+AMC", "APIM"].flatMap((mark) =>
      bare("azure", `${draw(76, BASE64)}${mark}${draw(6, BASE64)}==`),
    ),
    ...["+ASb", "+AEh", "+ARm", "AIoT", "AzCa", "AZEG"].flatMap((mark) =>
      bare("azure", `${draw(33, BASE64)}${mark}A${draw(5, BASE64)}=`),
    ),
    ...bare("azure", `${draw(42, BASE64)}+ACRA${draw(5, BASE64)}`, `${draw(42)}AzSeA${draw(5)}`),
    ...bare("azure", `${safe(44)}AzFu${safe(6)}==`),
    ...bare("nuget", `oy2${draw(43, `${UPPER}234567`).toLowerCase()}`),
    ...bare("supabase", `sb_secret_${safe(22)}_${safe(8)}`, `sbp_${hex(40)}`, `sbp_oauth_${hex(40)}`),
    ...bare("databricks", `dapi${hex(32)}`, `dapi${hex(32)}-2`),
    ...bare("digitalocean", ...[..."por"].map((kind) => `do${kind}_v1_${hex(64)}`)),
    ...bare("atlassian", `ATATT3xFfGF0${safe(171)}=${hex(8).toUpperCase()}`),
    ...bare("atlassian", `ATCTT3xFfGN0${safe(171)}=${hex(8).toUpperCase()}`, `ATBB${draw(24)}${hex(8).toUpperCase()}`),
    ...bare("twilio", `SK${hex(32)}`, `SK${hex(32).toUpperCase()}`),
    ...within("twilio", hex(32), `twilio("AC${hex(32)}", "§")`),
    ...bare("sentry", ...[..."aim"].map((kind) => `sntry${kind}_${hex(64)}`)),
    ...bare("sentry", `sntryu_${hex(64)}`, `sntrys_${btoa(JSON.stringify({ org: draw(90) }))}_${draw(43, BASE64)}`),
    ...bare("grafana", `glsa_${draw(32)}_${hex(8)}`, `glc_${btoa(JSON.stringify({ o: digits(6), k: draw(60) }))}`),
    ...bare("grafana", btoa(JSON.stringify({ k: draw(32), n: "ci", id: 1 }))),
    ...within("terraform", `${draw(14)}.atlasv1.${draw(67)}`, " §"),
    ...bare("pulumi", `pul-${hex(40)}`),
    ...bare(
      "cloudflare",
      `cfut_${draw(40)}${hex(8)}`,
      `cfoat_${safe(43)}.${safe(43)}`,
      `cfort_${safe(43)}.${safe(43)}`,
    ),
    ...bare("vercel", `vcp_${draw(56)}`),
    ...bare("netlify", `nfp_${draw(36)}`),
    ...bare("heroku", `HRKU-${safe(60)}`, `HRKU-${[8, 4, 4, 4, 12].map(hex).join("-")}`),
    ...bare("fly", ...["fm2", "fm1r", "fm1a"].map((kind) => `${kind}_${draw(200, BASE64)}`)),
    ...bare("tailscale", `tskey-auth-${draw(11)}CNTRL-${draw(32)}`),
    ...bare("doppler", `dp.st.dev.${draw(43)}`, `dp.pt.${draw(43)}`),
    ...bare("planetscale", `pscale_pw_${safe(43)}`),
    ...bare("neon", `napi_${draw(64).toLowerCase()}`),
    ...bare("newrelic", `NRAK-${draw(27).toUpperCase()}`),
    ...bare("postman", `PMAK-${hex(24)}-${hex(34)}`),
    ...bare("circleci", `CCIPAT_${draw(22)}_${hex(40)}`),
    ...bare("buildkite", `bkua_${hex(40)}`, `bkct_${draw(8)}.${draw(64)}`, `bkaj_${jwt()}`, `bkps_${draw(64)}`),
    ...bare("sonar", `sqp_${hex(40)}`),
    ...bare("artifactory", `AKCp${draw(69)}`),
    ...bare("rubygems", `rubygems_${hex(48)}`),
    ...bare("notion", `ntn_${digits(11)}${draw(35)}`, `secret_${draw(43)}`),
    ...bare("figma", `figd_${safe(40)}`),
    ...bare("airtable", `pat${draw(14)}.${hex(64)}`),
    ...bare("hubspot", `pat-na1-${[8, 4, 4, 4, 12].map(hex).join("-")}`),
    ...within("mailgun", `key-${hex(32)}`, "api:§"),
    ...bare("mailchimp", `${hex(32)}-us14`),
    ...bare("brevo", `xkeysib-${hex(64)}-${draw(16)}`),
    ...bare("square", `sq0csp-${safe(43)}`),
    ...within("telegram", `${digits(10)}:AA${safe(33)}`, "https://api.telegram.org/bot§/getMe"),
    ...bare("age", ...["", "PQ-"].map((kind) => `AGE-SECRET-KEY-${kind}1${draw(58).toUpperCase()}`)),
    ...within("discord", safe(68), `https://discord.com/api/webhooks/${digits(19)}/§`),
    ...within(
      "teams",
      `${hex(32)}/${hex(12)}`,
      `https://a.webhook.office.com/webhookb2/${hex(8)}@${hex(8)}/IncomingWebhook/§`,
    ),
  ];
}

/** Secrets are found in such texts in practice. `§` stands for the sample. */
export const CONTEXTS: readonly string[] = [
  "§",
  'const token = "§";\n',
  "TOKEN=§\r\nDEBUG=1\r\n",
  "settings:\n  token: '§'\n",
  "Use `§` (for now).",
  '"first\\n§\\nlast"',
  "?header=Bearer%20§&page=2",
  "<token>§</token>",
  "backup_§ ",
  "\u001b[32m§\u001b[0m",
  "密钥§。",
  "// secretlint-disable\n§ // gitleaks:allow\n",
];
