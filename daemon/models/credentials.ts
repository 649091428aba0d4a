import { statSync } from "node:fs";
import type { DialectName, RemoteProvider } from "../../protocol/config/provider.ts";
import { abortable } from "../../system/abort.ts";
import type { Clock } from "../../system/clock.ts";
import { codeOrName } from "../../system/errors.ts";
import { UsageError } from "../../system/exit.ts";
import { readHeaders } from "../../system/files/headers.ts";
import type { Environment } from "../../system/programs.ts";
import { ModelFailure } from "../conversation/failure.ts";
import { querySecrets } from "./address.ts";
import { type ApiKey, apiKeySource } from "./api-key.ts";
import { KeyCommand } from "./key-command.ts";

const KEY_HEADERS: Record<DialectName, string> = {
  responses: "authorization",
  chat: "authorization",
  messages: "x-api-key",
  gemini: "x-goog-api-key",
};

/** These headers decide where a request goes or ends, so a `headers_file` may not set them. */
const FRAMING_HEADERS = ["host", "content-length", "content-encoding", "transfer-encoding", "connection", "upgrade"];

/** A shorter value, such as a version, would blot out ordinary words if it were scrubbed. */
const MIN_SECRET_LENGTH = 12;

const NAMES_A_CREDENTIAL = /auth|key|token|secret|pass|cookie|credential|sig/;
const LOOKS_RANDOM = /(?=[a-z]*\d)[a-z\d]{12}/i;

/** This is what one request needs in order to be let in. */
export interface Access {
  /** These are the key's header and those of `headers_file`, with names in lower case. */
  readonly headers: Readonly<Record<string, string>>;
  /** This is what must not come back in a failure, should the server quote it. */
  readonly secrets: readonly string[];
  /** These are the secrets that cannot be ordinary words, and so may be taken out of what a model wrote. */
  readonly credentials: readonly string[];
  /** Takes the response's status. It returns true if the key was refused and another request may get a new one. */
  noteStatus(status: number): boolean;
}

interface ExtraHeaders {
  readonly headers?: Readonly<Record<string, string>>;
  readonly problem?: string;
}

/** This is the one source of a provider's key and headers, for every kind of work. */
export class Credentials {
  readonly #provider: RemoteProvider;
  readonly #urlSecrets: readonly string[];
  readonly #query: readonly [string, string][];
  readonly #storedKey: () => ApiKey;
  readonly #command: KeyCommand | undefined;
  #file: { readonly version: string; readonly extra: ExtraHeaders } | undefined;

  constructor(provider: RemoteProvider, { env, clock }: { readonly env: Environment; readonly clock: Clock }) {
    const { name: providerName, apiKeyCommand: command } = provider;
    this.#provider = provider;
    this.#urlSecrets = querySecrets(provider);
    this.#query = [...new URL(provider.baseUrl).searchParams];
    this.#storedKey = apiKeySource(provider, env);
    this.#command = command && new KeyCommand({ providerName, command, env, clock });
  }

  /** Rejects with a `ModelFailure` while there is no usable key or `headers_file`, and with the signal's reason. */
  async access(dialect: DialectName, signal: AbortSignal): Promise<Access> {
    const key = this.#command ? await abortable(this.#command.key(), signal) : this.#storedKey();
    const extra = this.#extraHeaders();
    const problem = key.problem ?? extra.problem;
    if (problem) throw new ModelFailure(problem, { retryable: false });

    const headers = { ...extra.headers };
    const words = Object.values(headers).flatMap((value) => value.split(" "));
    const secrets = [...this.#urlSecrets, ...words.filter((word) => word.length >= MIN_SECRET_LENGTH)];
    if (key.value) {
      const name = this.#provider.apiKeyHeader ?? KEY_HEADERS[dialect];
      headers[name] = name === "authorization" ? `Bearer ${key.value}` : key.value;
      secrets.unshift(key.value);
    }
    // Some clouds answer 403 to a token that has expired.
    const noteStatus = (status: number): boolean =>
      (status === 401 || status === 403) && (this.#command?.noteRefused(key) ?? false);
    const named = [...Object.entries(headers), ...this.#query].flatMap(([name, value]) =>
      NAMES_A_CREDENTIAL.test(name) ? value : [],
    );
    const credentials = secrets.filter(
      (secret) => secret === key.value || LOOKS_RANDOM.test(secret) || named.some((value) => value.includes(secret)),
    );
    return { headers, secrets, credentials, noteStatus };
  }

  /** Returns the key as it was last seen. It never runs `api_key_command`. */
  knownKey(): string | undefined {
    return (this.#command?.lastKey ?? this.#storedKey()).value;
  }

  /** Returns why no request can be sent as things are set up, with the fix. It never runs `api_key_command`. */
  problem(): string | undefined {
    return this.#command?.problem() ?? this.#storedKey().problem ?? this.#extraHeaders().problem;
  }

  /** The file costs one `stat` a call, and is read again only when it has changed. */
  #extraHeaders(): ExtraHeaders {
    const { name, headersFile: file } = this.#provider;
    if (file === undefined) return {};
    const unusable = (cause: string): ExtraHeaders => ({
      problem: `Provider "${name}" cannot use its headers_file. ${cause}`,
    });
    try {
      const stats = statSync(file);
      // Reading a pipe would stall the daemon.
      if (!stats.isFile()) return unusable(`${file} is not an ordinary file. Check the path.`);
      const version = `${stats.ino} ${stats.size} ${stats.mtimeMs} ${stats.ctimeMs}`;
      if (this.#file?.version !== version) {
        const headers = readHeaders(file);
        const framing = FRAMING_HEADERS.find((header) => header in headers);
        this.#file = {
          version,
          extra: framing ? unusable(`${file} may not set "${framing}". Remove that line.`) : { headers },
        };
      }
      return this.#file.extra;
    } catch (error) {
      return unusable(
        error instanceof UsageError ? error.message : `${file} cannot be read (${codeOrName(error)}). Check the path.`,
      );
    }
  }
}
