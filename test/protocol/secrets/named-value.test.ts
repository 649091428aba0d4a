import { expect, it } from "vitest";
import { placeholders, redact, redactAround } from "../../../protocol/secrets/redact.ts";
import { findSecrets } from "../../../protocol/secrets/scan.ts";
import { looksLikeSecret } from "../../../protocol/secrets/values.ts";
import { namedRecall } from "../../../scripts/quality/secret-figures.ts";
import { NAMED_FORMS } from "../../../scripts/quality/secret-forms.ts";
import { BASE64, HEX, seeded } from "../../../scripts/quality/secret-samples.ts";

const draw = seeded(3);
const redactor = { find: findSecrets, placeholderFor: placeholders(Buffer.from("key")) };
const found = (text: string): string[] => findSecrets(text).map(({ start, end }) => text.slice(start, end));
const value = draw(24);
const forms = [
  ...NAMED_FORMS.filter((form) => !form.startsWith("Cookie")),
  "https://§@git.example.com/app.git",
  "https://§:@git.example.com/app.git",
  "https://acme.blob.core.windows.net/a?sv=2024&sig=§&se=1",
  "- **Password:** §",
  "**API token**: `§`",
  'password = """§"""',
  "api_key = r'''§'''",
  'requests.get(url, auth=("admin", "§"))',
  "HTTPBasicAuth('admin', '§')",
  'request.SetBasicAuth("admin", "§")',
  "redis-cli -h cache -a § ping",
  'jwt.sign(claims, "§")',
  "jwt.sign({ id: user.id, role }, '§', { expiresIn: '1h' })",
  'jwt.decode(\n    token,\n    "§",\n    algorithms=["HS256"])',
  "JWT.encode(payload, '§')",
  'crypto.createHmac("sha256", "§")',
  'hmac.new(b"§", body, sha256)',
  "Fernet(b'§')",
  'const secret = new TextEncoder().encode("§")',
  'hmac.New(sha256.New, []byte("§"))',
  'token.SignedString([]byte("§"))',
  'Algorithm.HMAC256("§")',
  "hash_hmac('sha256', $body, '§')",
  'openssl dgst -sha256 -hmac "§"',
  "The password for the staging database is §",
  "| API key | § |",
  "| **Password** | § |",
  "<th>Secret key</th>\n  <td>§</td>",
  "my API key is §",
  "| API_TOKEN | § | production |",
  "| `DB_PASSWORD` | `§` |",
];

it.each(forms)("finds the value, and only the value, in %j", (form) => {
  for (const line of ["\n", "\r\n"]) {
    const text = `first\n${form.replace("§", value)}\nlast`.replaceAll("\n", line);
    expect(found(text)).toEqual([value]);
    const redacted = redact(text, redactor).text;
    expect(found(redacted)).toEqual([]);
  }
});

it("finds each kind of random value in each form", () => {
  expect(namedRecall(3).missed).toEqual([]);
});

it("finds a value whose name lies outside a completion's window", () => {
  for (const form of NAMED_FORMS) {
    const [before, after] = form.split("§");
    const { prefix, suffix } = redactAround(
      before + value.slice(0, 12),
      value.slice(12) + after,
      { before: 8, after: 8 },
      redactor,
    );
    expect(prefix + suffix, form).toMatch(/^\[REDACTED:[\w:-]+\]$/);
  }
});

it.each(["hunter2", "Summer2024!", "P@ssw0rd", "Tr0ub4dor&3", "k#9;vQ(2,a=Lx$", "Größe-77x", "83749261"])(
  "finds the chosen password %s",
  (password) => {
    for (const form of ["DB_PASSWORD=§\n", '"password": "§",', "password: §\n", "pwd = '§'"])
      expect(found(form.replace("§", () => password)), form).toEqual([password]);
  },
);

it("takes a name with a version for a password, and words with a number for a secret", () => {
  expect(found("password: my-app-tls-v2\nsecret: purple-heron-42\n")).toEqual(["my-app-tls-v2", "purple-heron-42"]);
});

it.each(["admin:admin@db.example.com", "admin:admin@localhost.example.com", "root:admin@localhost"])(
  "finds the password in %s, which is no default login of this machine",
  (login) => expect(found(`postgres://${login}/app`)).toEqual(["admin"]),
);

it("finds Django's key and Google's app password", () => {
  const django = `django-insecure-${draw(50, "abcdefghijklmnopqrstuvwxyz0123456789!@#$%^&*(-_=+)")}`;
  expect(found(`SECRET_KEY = '${django}'`)).toEqual([django]);
  expect(found('SMTP_PASSWORD="qzvk wjxh bmfd ytcg"')).toEqual(["qzvk wjxh bmfd ytcg"]);
});

it.each([
  "password = get_password()",
  "password: string",
  'token = os.environ["TOKEN"]',
  "PASSWORD=changeme",
  `commit ${draw(40, HEX)}\n\n    Fix the token ${draw(7, HEX)} broke`,
  `"node_modules/js-tokens": {\n  "integrity": "sha512-${draw(86, BASE64)}=="`,
  `"password-prompt": "^1.1.2-beta.1",\n  FirebaseAuth: ${draw(40, HEX)}`,
  `    --hash=sha256:${draw(64, HEX)} \\\n`.repeat(4),
  `integrity sha384-${draw(64, BASE64)}\n`.repeat(4),
  "  File \"/app/auth/token.py\", line 12, in get_token\n    token = fetch(args[1])\nKeyError: 'access_token'",
  "    at verifyPassword (/app/password.js:120:15)",
  '{"password": "Mot de passe", "password_hint": "At least 8 characters", "pwd": "至少8个字符", "secret": "Contraseña"}',
  "function(e){var t=e.password,n={password:t,token:e.t0||r(4),key:a1};return n.secret=b2.x9,n}",
  "secret: randomBytes(32),",
  "connect(password=args[1], secret=config.v2.secret, passwd=user1pw)",
  "password: Uint8Array",
  "DATABASE_URL=postgres://postgres:postgres@localhost:5432/app\nAMQP_URL=amqp://guest:guest@127.0.0.1",
  'jwt.sign(claims, process.env.JWT_KEY)\njwt.verify(token, "secret")\njwt.decode(token, "HS256")',
  "| password | varchar(255) |\n| `token` | `AccessTokenResponse2` |\nflags = O_KEY | O_CLOEXEC_NONBLOCK2",
  `the key is base64url-encoded-first, and the cache key is ${draw(40, HEX)}`,
  "**Password:** required\n**token**: `string`",
  'class Password:\n    """Argon2id."""',
  'get(url, auth=("user", "password"))\nget(url, auth=("user", password2))',
  "redis-cli -a $REDIS_PASS2 ping\ncp -a build2024 out",
  'secret: my-app-tls-v2\nexistingSecret: "orders-db-creds-01"\nTLS_SECRET=web-cert-2',
  "API_KEY=example4Key9For2Local7Use",
  'login("ann", password="test1234")',
  "API_KEY=your-api-key-here\nTOKEN=xxxxxxxxxxxxxxxxxxxx\nSECRET=<32-random-bytes>",
  `password: \${{ secrets.DB_PASS2 }}\nTOKEN=\${CI_TOKEN_2}\nPASSWORD=$PASS_2`,
  `TOKEN_URL=https://id.example.com/oauth2/v4\nKEY_ID=${draw(20)}\npublicKey = "${draw(40)}"`,
  "PWD=/home/ann/app2\nOLDPWD=/srv/v2\nPASSWORD_FILE=/run/secrets/db1",
  `<Row key="${[8, 4, 4, 4, 12].map((length) => draw(length, HEX)).join("-")}" /> author: "${draw(20)}"`,
  'const url = "?token="+encodeURIComponent(a1b2)+"&x=1";',
  "Authorization: Bearer <token>",
  "max_tokens: 1000000000",
  "ssh://git@example.com/a.git https://first.lastname2@example.com/",
  "mkdir -p build/x86_64 && docker run -u 1000:1000 app",
  "DB_PASSWORD=\nAWS_S3_V4=eu1\n",
])("leaves %j alone", (text) => {
  expect(found(text)).toEqual([]);
});

it("tells random values from ordinary ones", () => {
  expect([draw(24), draw(32, HEX), `acme_production_${draw(16)}`].map(looksLikeSecret)).toEqual([true, true, true]);
  const ordinary = ["3000", "development", "http://localhost:3000", "eu-central-1", "acme-production-uploads"];
  const more = ["2030-01-01T00:00:00Z", "getUserAccessToken", "/var/lib/postgresql/data", "noreply@example.com"];
  expect([...ordinary, ...more].filter(looksLikeSecret)).toEqual([]);
});
