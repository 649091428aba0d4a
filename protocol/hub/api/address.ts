/** These are the parts of a request that go in its URL. */
export interface UrlParts {
  readonly params?: Readonly<Record<string, unknown>>;
  readonly query?: Readonly<Record<string, unknown>>;
}

/** Returns the method of a route, and its path with the parameters and the query filled in. */
export function addressOf(
  name: string,
  { params = {}, query = {} }: UrlParts,
): { method: "GET" | "POST"; path: string } {
  const [method, pattern = ""] = name.split(" ");
  const path = pattern.replace(/:(\w+)/g, (_, key: string) => encodeURIComponent(String(params[key])));
  const given = Object.entries(query).filter(([, value]) => value !== undefined);
  const search = new URLSearchParams(given.map(([key, value]): [string, string] => [key, String(value)])).toString();
  return { method: method === "GET" ? "GET" : "POST", path: search ? `${path}?${search}` : path };
}
