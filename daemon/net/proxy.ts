import { BlockList, isIP } from "node:net";
import { unescape as percentDecode } from "node:querystring";
import type { Environment } from "../../protocol/home.ts";
import { HttpFailure } from "./failure.ts";

export type { Environment };

export interface ProxyServer {
  /** Without credentials. */
  readonly url: URL;
  /** The variable that named it. */
  readonly variable: string;
  readonly headers: Readonly<Record<string, string>>;
}

/**
 * Chooses as curl does: by the target's scheme, lower case first, and with no exception for loopback.
 * An unusable setting throws, since going direct instead would pass round the company's proxy.
 */
export function proxyFor(target: URL, env: Environment): ProxyServer | undefined {
  const name = target.protocol === "https:" ? "https_proxy" : "http_proxy";
  const variable = env[name]?.trim() ? name : name.toUpperCase();
  const value = env[variable]?.trim();
  if (!value) return undefined;
  const exempt = (env.no_proxy || env.NO_PROXY || "").toLowerCase().split(/[\s,]+/);
  if (exempt.some((entry) => covers(entry, target))) return undefined;

  const text = value.includes("://") ? value : `http://${value}`;
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.protocol !== "http:" && url?.protocol !== "https:") {
    throw new HttpFailure(`${variable} is not an http or https URL. Correct it, or list the host in NO_PROXY.`, false);
  }
  const login = Buffer.from(`${percentDecode(url.username)}:${percentDecode(url.password)}`).toString("base64");
  const headers = url.username || url.password ? { "proxy-authorization": `Basic ${login}` } : undefined;
  return { url: new URL(url.origin), variable, headers: headers ?? {} };
}

export function portOf(url: URL): number {
  return Number(url.port) || (url.protocol === "https:" ? 443 : 80);
}

/** An IPv6 address has brackets in a URL, and none anywhere else. */
export function bareHost(host: string): string {
  return host.replace(/^\[(.*)\]$/, "$1");
}

/** An entry is `*`, a domain with its subdomains, an address or a CIDR range, with an optional port. */
function covers(entry: string, target: URL): boolean {
  if (entry === "*") return true;
  const [, name = entry, port] = /^(\[.*\]|[^:]*):(\d+)$/.exec(entry) ?? [];
  if (port !== undefined && Number(port) !== portOf(target)) return false;
  const host = bareHost(target.hostname).replace(/\.$/, "");
  if (isIP(host)) return inRange(host, bareHost(name));
  const domain = name.replace(/^\*?\.|\.$/g, "");
  return domain !== "" && (host === domain || host.endsWith(`.${domain}`));
}

function inRange(address: string, range: string): boolean {
  const version = isIP(address);
  const width = version === 4 ? 32 : 128;
  const [, network = "", bits = width] = /^([^/]+)(?:\/(\d+))?$/.exec(range) ?? [];
  if (isIP(network) !== version || Number(bits) > width) return false;
  const family = version === 4 ? "ipv4" : "ipv6";
  const list = new BlockList();
  list.addSubnet(network, Number(bits), family);
  return list.check(address, family);
}
