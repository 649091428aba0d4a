import { atLeast, type Pattern, pattern } from "./pattern.ts";
import { looksLikePassword, looksLikeSecret } from "./values.ts";

const { raw } = String;

const URL_USER = raw`(?:\[REDACTED:[a-z0-9-]{1,32}:\w{8}\]|[^\s:/"\x60]*)(?<!\[|\[REDACTED)`;
/** Digits and then a delimiter are a port, and the `@` belongs to whatever follows. */
const NOT_A_PORT = raw`(?!\d{1,5}(?:[/\\]|\?[\w-]{1,64}=|['),;]{1,3}['(]))`;
/** Base64 passwords are often pasted with their slashes. `git@host:owner/repo@tag` is not one. */
const URL_PASSWORD = raw`[^\s/"\x60]+(?:["\x60]\w[^\s/"\x60]*)?|(?<!@[\w.-]{1,64}:)[A-Za-z0-9+][A-Za-z0-9+/=]{7,128}`;
/** A local service's default login, such as `postgres:postgres@localhost`, guards nothing. */
const DEFAULT_LOGIN = raw`(?<user>[a-z]{1,16}):\k<user>@(?:localhost|127\.0\.0\.1)(?![\w.@-])`;
const TEMPLATES = [
  raw`[$#%]?\{[^@]{0,128}\}`,
  raw`\$\([^@]{0,128}\)`,
  raw`\$(?:[A-Z_][A-Z_0-9]{0,64}|[a-z_]{0,32}(?:pass|pw|token|secret|key)[a-z_]{0,32}|\d)`,
  raw`<[^@]{0,128}>|\[[^@]{0,128}\]`,
  raw`%(?:\(\w{1,64}\))?[sv]|%[A-Z_]{3,64}%`,
  raw`'[+.][\w.$]{1,64}[+.]'`,
  raw`[*.…]{1,64}|[xX]{3,64}`,
  // Documentation writes these words where the password goes.
  "password|pwd|PASSWORD",
].join("|");

const IN_WORD = raw`[^\s"'\x60\\]`;

function password(anchors: readonly string[], shape: string): Pattern {
  return {
    ...pattern("password", anchors, shape),
    accepts: (value) => looksLikePassword(value) || looksLikeSecret(value),
  };
}

/** These find a secret by its place in a URL, a connection string, a command, a call or a header. */
export const CONNECTION_PATTERNS: readonly Pattern[] = [
  pattern(
    "url-password",
    ["?password=", "&password=", ";password=", ";Password=", "?pwd=", "&pwd="],
    raw`.\w{3,8}=(?!(?:${TEMPLATES})(?![^\s&;"'\x60]))(?<secret>${atLeast(4, raw`[^\s&;"'\x60\\]`)})`,
  ),
  pattern(
    "url-password",
    ["://", raw`:\/`],
    raw`:(?://|\\/\\/)(?!${DEFAULT_LOGIN})${URL_USER}:${NOT_A_PORT}(?!(?:${TEMPLATES})@(?![^\s/"'\x60]{0,64}@))(?<secret>${URL_PASSWORD})(?=@(?!sha256:))`,
  ),
  // A token may stand where the user does, as in a git remote or Sentry's DSN.
  {
    ...pattern(
      "url-password",
      ["://", raw`:\/`],
      raw`:(?://|\\/\\/)(?<secret>[\w.~%+=-]{12,512})(?=(?::[\w-]{0,64})?@)`,
    ),
    accepts: looksLikeSecret,
  },
  // Go's MySQL driver takes `user:password@tcp(host)`, and Oracle's takes `user/password@host`.
  pattern(
    "url-password",
    ["@tcp(", "@unix("],
    raw`(?<=(?:^|[\s"'\x60=/(])[\w.-]{1,64}:(?!(?:${TEMPLATES})@)(?<head>${IN_WORD}{3,512}?))`,
  ),
  password([":thin:"], raw`:thin:\w{1,64}/(?<secret>${IN_WORD}{6,512})(?=@)`),
  password(
    [" -u", "--user"],
    raw`(?: -u|--user)(?<=curl [\s\S]{0,200})[ =]?["']?[\w.@-]{1,64}:(?<secret>${IN_WORD}{6,512})`,
  ),
  password([" -p"], raw` -p(?<=(?:mysql|mariadb|sshpass| login )[^\n]{0,128}) ?["']?(?<secret>${IN_WORD}{6,512})`),
  password([" -a "], raw` -a (?<=redis-cli [^\n]{0,128})["']?(?<secret>${IN_WORD}{6,512})`),
  // HTTP clients in Python and Go take a user and then a password.
  password(
    ["auth=(", "BasicAuth("],
    raw`(?:auth=|BasicAuth)\(\\?["'][\w.@-]{1,64}\\?["'], ?\\?["'](?<secret>${IN_WORD}{6,512})`,
  ),
  // Libraries for JWTs and HMACs take the key as an argument.
  password(
    ["jwt.", "JWT.", "createHmac("],
    raw`(?:(?:jwt|JWT)\.(?:sign|verify|encode|decode)|createHmac)\(\s{0,40}(?:\{[^{}]{0,200}\}|[^\s,(){}]{1,64}),\s{0,40}(?:key=)?b?\\?["'](?<secret>${IN_WORD}{6,512})`,
  ),
  password(["hmac.new(", "Fernet("], raw`(?:hmac\.new|Fernet)\((?:key=)?b?\\?["'](?<secret>${IN_WORD}{6,512})`),
  password(
    ["hmac.New(", "SignedString(", "HMAC256(", "HMAC512("],
    raw`(?:hmac\.New\([\w.]{1,32}, |SignedString\(|HMAC...\()(?:\[\]byte\()?\\?"(?<secret>${IN_WORD}{6,512})`,
  ),
  password(["hash_hmac("], raw`hash_hmac\((?:[^,\n]{1,64}, ?){2}\\?["'](?<secret>${IN_WORD}{6,512})`),
  password([" -hmac "], raw` -hmac \\?["']?(?<secret>${IN_WORD}{6,512})`),
  {
    ...pattern(
      "cookie",
      ["ookie"],
      raw`ookie\\?["']?: ?\\?["']?(?<secret>[\w.-]{1,64}=[\w%+/=.:|~-]{0,4096}(?:; [\w.-]{1,64}=[\w%+/=.:|~-]{0,4096}){0,50})`,
    ),
    accepts: (cookies) => cookies.split(/[=;]/).some(looksLikeSecret),
  },
];
