import { httpUrl } from "../../system/files/values.ts";

/** Says whether a host, as a URL spells it, is this machine. */
export function isLoopbackHost(host: string): boolean {
  return /^(localhost|127(\.\d{1,3}){3}|\[::1\])$/.test(host);
}

/** This schema reads a hub's address, and gives its origin. */
export const hubUrl = httpUrl
  .pipe(
    httpUrl
      .refine((text) => /^\/?$/.test(new URL(text).pathname + new URL(text).search), "must have no path or query")
      .refine((text) => {
        const { protocol, hostname } = new URL(text);
        return protocol === "https:" || isLoopbackHost(hostname);
      }, "must start with https://, since plain HTTP is for loopback only"),
  )
  .overwrite((text) => (URL.canParse(text) ? new URL(text).origin : text));
