import { ALNUM, atLeast, type Pattern, pattern, prefixed, RANDOM, URL_SAFE, WORD_START } from "./pattern.ts";
import { looksLikeSecret } from "./values.ts";

const { raw } = String;

/** This matches what stands between a name and its value in code, JSON, YAML, XML and shell. */
const ASSIGNED = raw`(?:[\s"'\x60\\:=>,(\]]|\b(?:str|string|value)\b){1,64}`;
const DOTTED_TAIL = raw`${atLeast(20, URL_SAFE)}(?:\.[\w-]+){0,4}`;
const GITLAB_KINDS = "pat|oas|dt|rt|rtr|cbt|ptt|ft|imt|agent|soat|ffct|wt";
const HEX = "[0-9a-f]";
const BASE64 = "[A-Za-z0-9+/=]";
const DOTTED = raw`[\w.-]`;
const BUILDKITE_KINDS = "ua|ur|tx|aa|ar|ct|cqt|aj|jat|pt|rt|tr|at|pat|ps";
const TWILIO_ID = `${WORD_START}..[0-9a-fA-F]{32}`;

/**
 * Makes the pattern of a token whose prefix could also open a name, so that its tail must be random. A dot at its end
 * belongs to the sentence.
 */
function token(family: string, prefixes: readonly string[], length: number, characters: string = URL_SAFE): Pattern {
  const opening = prefixes.join("|").replaceAll(".", raw`\.`);
  return {
    ...pattern(family, prefixes, raw`${WORD_START}(?:${opening})${atLeast(length, characters)}(?<!\.)`),
    accepts: looksLikeSecret,
  };
}

/** Makes the pattern of a webhook's URL, whose last part is the secret. */
function webhook(family: string, anchor: string, path: string): Pattern {
  return pattern(
    family,
    [anchor],
    `${anchor.replaceAll(".", raw`\.`)}${path}(?<secret>${RANDOM}${atLeast(20, raw`[\w/-]`)})`,
  );
}

/** Makes the pattern of an Azure key that has a four-character signature after `before` characters, then a checksum. */
function signed(signatures: readonly string[], before: number, padding: string): Pattern {
  const key = raw`[\w+/-]`;
  return pattern("azure", signatures, `(?<=(?<head>${key}{${before}}))....${key}{6}${padding || `(?!${BASE64})`}`);
}

function twilioAnchors(...kinds: readonly string[]): string[] {
  return kinds.flatMap((kind) => [..."0123456789abcdefABCDEF"].map((digit) => kind + digit));
}

/** Where two patterns find the same text, the earlier names it. */
export const VENDOR_PATTERNS: readonly Pattern[] = [
  pattern("aws", ["AKIA", "ASIA", "ABIA", "ACCA"], `${WORD_START}[A-Z]{4}[A-Z0-9]{16,20}(?![A-Z0-9])`),
  pattern(
    "aws",
    ["_KEY", "_key", "_Key", "-key", "-Key", "sKey", "tKey", "skey", "SKEY", "sKEY"],
    raw`.key(?<=(?:secret[_.-]?access|aws[_.-]?secret)[_-]?key)${ASSIGNED}(?<secret>${atLeast(40, "[A-Z0-9/+=]")})`,
    "i",
  ),
  // A secret key has no mark of its own, but it often comes right after its id:
  // in the console's CSV, or as the next argument.
  pattern(
    "aws",
    ["AKIA", "ASIA"],
    raw`A[KS]IA[A-Z0-9]{16}[\s"'\x60,:;]{1,64}(?<secret>[A-Za-z0-9/+]{40})(?![A-Za-z0-9/+])`,
  ),
  pattern("github", ["ghp_", "gho_", "ghu_", "ghs_", "ghr_"], raw`(?:${WORD_START}\w{40}|gh._${RANDOM}\w{30})\w*`),
  // An app's installation token may be its id and a JWT.
  pattern("github", ["ghs_"], raw`ghs_\d{1,20}_ey${atLeast(8, URL_SAFE)}(?:\.[\w-]+){0,2}`),
  pattern("github", ["_pat_"], raw`(?<=(?<head>github))_pat_${RANDOM}${atLeast(30, raw`\w`)}`),
  pattern(
    "gitlab",
    GITLAB_KINDS.split("|").map((kind) => `gl${kind}-`),
    raw`gl(?:pat-|(?:${GITLAB_KINDS})-(?:${RANDOM}|(?=[\w-]{0,24}?[A-Z]|${ALNUM}{20})))${DOTTED_TAIL}`,
  ),
  prefixed("gitlab", ["GR1348941"], atLeast(20, URL_SAFE)),
  pattern(
    "slack",
    ["xox", "xapp-", "xwfp-"],
    raw`(?:xoxe\.)?(?:xox[a-z]|xapp|xwfp)-(?:${ALNUM}{1,64}-${ALNUM}|${ALNUM}{16})${URL_SAFE}*`,
  ),
  pattern(
    "slack",
    ["hooks.slack", "HOOKS.SLACK"],
    raw`hooks\.slack(?:-gov)?\.com\\?/(?:services|workflows|triggers)\\?/(?<secret>${atLeast(8, raw`[\w/\\]`)}(?<!\\))`,
    "i",
  ),
  pattern("anthropic", ["sk-"], raw`sk-ant-(?:[a-z]{2,8}\d\d-|${RANDOM})${atLeast(20, URL_SAFE)}`),
  pattern("openai", ["sk-"], `sk-(?:proj|svcacct|service|admin|None)-${RANDOM}${atLeast(20, URL_SAFE)}`),
  pattern("openai", ["sk-"], `(?:${WORD_START}sk-${ALNUM}{32}|sk-${ALNUM}{20}T3BlbkFJ)${URL_SAFE}*`),
  pattern("google", ["AIza"], `(?:${WORD_START}|(?=.{39}(?![A-Za-z0-9+/=_-])))AIza${atLeast(30, URL_SAFE)}`),
  token("google", ["AQ."], 40),
  prefixed("google", ["GOCSPX-", "ya29."], raw`(?:[a-z]\.)?${DOTTED_TAIL}`),
  pattern("google", ["1//0"], `${WORD_START}1//0(?<![+/]....)(?=${URL_SAFE}{90})${URL_SAFE}*(?![\\w+/-])`),
  pattern("stripe", ["k_live_", "k_test_", "k_prod_"], `(?<=(?<head>[sr]))k_[a-z]{4}_${atLeast(20, ALNUM)}`),
  prefixed("stripe", ["sk_org_"], `(?:live|test)_${atLeast(20, ALNUM)}`),
  prefixed("stripe", ["whsec_"], atLeast(24, "[A-Za-z0-9+/=]")),
  prefixed("npm", ["npm_"], `(?:${ALNUM}{30}|(?!config_|package_)\\w{36})\\w*`),
  pattern(
    "npm",
    ["_auth"],
    raw`(?<![A-Za-z0-9])_auth(?:Token)?["']?[ \t]{0,8}=[ \t]{0,8}["']?(?=[\w+/.-]{0,64}[\d-]|[A-Za-z]{16})(?<secret>${atLeast(8, raw`[\w+/=.-]`)})`,
  ),
  pattern("npm", [":_password"], raw`:_password[ \t]{0,8}=[ \t]{0,8}["']?(?<secret>${atLeast(8, "[A-Za-z0-9+/=]")})`),
  // The pattern is anchored at the first dot: from the header, a run of `eyJ` would be read once for each of them.
  pattern(
    "jwt",
    [".ey", ".ew"],
    raw`\.e[wy]${URL_SAFE}{6}(?<=(?<head>e(?:y[JA]|w[o0])${URL_SAFE}{8}${URL_SAFE}*)={0,2}\..{8})${URL_SAFE}*(?:={0,2}\.${URL_SAFE}+)?`,
  ),
  prefixed("sendgrid", ["SG."], raw`${URL_SAFE}{16,32}\.${atLeast(30, URL_SAFE)}`),
  prefixed("shopify", ["shpat_", "shpca_", "shppa_", "shpss_", "shprt_"], atLeast(30, ALNUM)),
  prefixed("linear", ["lin_api_", "lin_oauth_"], atLeast(30, raw`\w`)),
  prefixed("onepassword", ["ops_ey"], atLeast(64, raw`[\w+/=-]`)),
  prefixed("huggingface", ["hf_"], atLeast(34, ALNUM)),
  prefixed("groq", ["gsk_"], atLeast(48, ALNUM)),
  prefixed("pypi", ["pypi-AgE"], atLeast(48, URL_SAFE)),
  prefixed("docker", ["dckr_"], `[po]at_${atLeast(24, URL_SAFE)}`),
  prefixed("vault", ["hvs.", "hvb.", "hvr."], RANDOM + atLeast(24, URL_SAFE)),
  prefixed("openrouter", ["sk-or-"], raw`v\d-${atLeast(32, ALNUM)}`),
  token("xai", ["xai-token-", "xai-"], 40, ALNUM),
  token("perplexity", ["pplx-"], 40, ALNUM),
  token("replicate", ["r8_"], 35),
  token("nvidia", ["nvapi-"], 40),
  token("cerebras", ["csk-"], 40, ALNUM),
  token("langsmith", ["lsv2_pt_", "lsv2_sk_"], 32),
  token("pinecone", ["pcsk_"], 40),
  token("bedrock", ["ABSK"], 60, BASE64),
  prefixed("bedrock", ["bedrock-api-key-"], atLeast(40, BASE64)),
  pattern("azure", ["7Q~", "8Q~"], raw`(?<=(?<head>[\w~.-]{3}))\dQ~[\w~.-]{31,34}(?![\w~-])`),
  // Azure's keys carry a signature at a fixed place, in its newer form and in its older.
  pattern("azure", ["JQQJ9"], `(?<=(?<head>${ALNUM}{52}))JQQJ9${ALNUM}{27}(?:${ALNUM}{2}==)?`),
  signed(["+ASt", "ACDb", "+ABa", "+AMC", "APIM"], 76, "=="),
  signed(["+ASb", "+AEh", "+ARm", "AIoT", "AzCa", "AZEG"], 33, "="),
  signed(["+ACR", "AzSe"], 42, ""),
  signed(["AzFu"], 44, "=="),
  pattern("nuget", ["oy2"], `${WORD_START}oy2[a-z2-7]{43}(?!${ALNUM})`),
  token("supabase", ["sb_secret_"], 22),
  prefixed("supabase", ["sbp_"], `(?:[a-z0-9]{2,5}_)?${atLeast(40, ALNUM)}`),
  pattern("databricks", ["dapi", "dose"], raw`${WORD_START}....${atLeast(32, HEX)}(?:-\d)?`),
  prefixed("digitalocean", ["dop_v1_", "doo_v1_", "dor_v1_"], atLeast(40, ALNUM)),
  token("atlassian", ["ATATT", "ATCTT", "ATBB"], 28, raw`[\w=-]`),
  pattern("twilio", twilioAnchors("SK"), `${TWILIO_ID}(?!${ALNUM})`),
  // The secret has no mark of its own, but it often comes right after the id of its account or key.
  pattern("twilio", twilioAnchors("AC", "SK"), raw`${TWILIO_ID}[\s"'\x60,:;]{1,64}(?<secret>${ALNUM}{32})(?!${ALNUM})`),
  prefixed("sentry", ["sntrys_", "sntryu_", "sntrya_", "sntryi_", "sntrym_"], atLeast(40, raw`[\w+/=]`)),
  token("grafana", ["glsa_", "glc_"], 32, raw`[\w+/=]`),
  prefixed("grafana", ["eyJrIjoi"], atLeast(40, BASE64)),
  pattern("terraform", [".atlasv1."], raw`(?<=(?<head>${ALNUM}{0,14}))\.atlasv1\.${atLeast(40, raw`[\w=-]`)}`),
  token("pulumi", ["pul-"], 40, HEX),
  token("cloudflare", ["cfk_", "cfut_", "cfat_"], 40),
  token("cloudflare", ["cfoat_", "cfort_"], 40, DOTTED),
  token("vercel", ["vcp_", "vci_", "vca_", "vcr_", "vck_"], 24),
  token("netlify", ["nfp_", "nfc_", "nfo_", "nfu_", "nfb_"], 32),
  prefixed("heroku", ["HRKU-"], atLeast(36, URL_SAFE)),
  token("fly", ["fo1_", "fm1r_", "fm1a_", "fm2_"], 40, raw`[\w+/=-]`),
  token("tailscale", ["tskey-"], 24),
  pattern("doppler", ["dp."], raw`dp\.(?:ct|pt|st|sa|said|scim|audit)\.(?:[\w-]{2,35}\.)?${atLeast(40, ALNUM)}`),
  token("planetscale", ["pscale_tkn_", "pscale_pw_", "pscale_oauth_"], 32, raw`[\w=.-]`),
  token("neon", ["npg_", "napi_"], 12, ALNUM),
  prefixed("newrelic", ["NRAK-", "NRII-"], atLeast(27, URL_SAFE)),
  prefixed("postman", ["PMAK-"], `${HEX}{24}-${atLeast(34, HEX)}`),
  token("circleci", ["CCIPAT_", "CCIPRJ_"], 40),
  token(
    "buildkite",
    BUILDKITE_KINDS.split("|").map((kind) => `bk${kind}_`),
    38,
    DOTTED,
  ),
  prefixed("sonar", ["sqp_", "squ_", "sqa_"], atLeast(40, HEX)),
  token("artifactory", ["AKCp", "cmVmdGtu"], 50, ALNUM),
  prefixed("rubygems", ["rubygems_"], atLeast(48, HEX)),
  token("notion", ["ntn_", "secret_"], 40, ALNUM),
  token("figma", ["figd_"], 36),
  pattern("airtable", ["pat"], raw`pat${ALNUM}{14}\.${atLeast(64, HEX)}`),
  prefixed("hubspot", ["pat-na", "pat-eu"], raw`\d-[0-9a-f-]{36}`),
  pattern("mailgun", ["key-"], `(?<![_-])${WORD_START}key-${HEX}{32}(?!${ALNUM})`),
  pattern("mailchimp", ["-us"], raw`-us(?<=(?<head>${HEX}{32})...)\d{1,2}(?!\w)`),
  prefixed("brevo", ["xkeysib-", "xsmtpsib-"], atLeast(64, URL_SAFE)),
  token("square", ["sq0atp-", "sq0csp-"], 22),
  pattern("telegram", [":AA"], raw`(?<=(?<head>\d{8,10})):AA${URL_SAFE}{32,33}(?!${URL_SAFE})`),
  prefixed("age", ["AGE-SECRET-KEY-1", "AGE-SECRET-KEY-PQ-1"], atLeast(58, "[A-Z0-9]")),
  webhook("discord", "/api/webhooks/", raw`\d{17,20}/`),
  webhook("teams", ".office.com/webhook", raw`[\w@/-]{1,90}/IncomingWebhook/`),
];
