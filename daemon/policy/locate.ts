import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { resolveLinks } from "../../protocol/paths.ts";

const SCHEME = /^[a-z][a-z\d+.-]*:(?!\d)/i;
const LINE_RANGE = /(#.*|(:\d+(-\d+)?)+)$/;

/** An absolute path, and where its links lead. */
export interface Place {
  readonly given: string;
  readonly resolved: string;
}

/** The file that a URI names, if that can be told. Editors wrap a path in schemes of their own, and some send it bare. */
export function locate(cwd: string, uri: string): { scheme: string; places: Place[] } | undefined {
  try {
    const url = SCHEME.test(uri) ? new URL(uri) : undefined;
    const scheme = url?.protocol ?? "file:";
    const path = !url ? uri : scheme === "file:" ? fileURLToPath(url) : decodeURIComponent(url.pathname);
    if (uri === "" || (url && scheme !== "untitled:" && !path.startsWith("/"))) return undefined;
    const given = resolve(cwd, path);
    const places = [{ given, resolved: resolveLinks(given) }];
    // A URL drops the folder before "..", and the system follows it first if it is a link. Either may be meant.
    if (/\/(\.|%2e){2}\//i.test(uri)) {
      const raw = url ? decodeURIComponent(uri.replace(/^[^:]*:(\/\/[^/]*)?/, "").replace(/[?#].*/s, "")) : uri;
      places.push({ given, resolved: resolveLinks(raw.startsWith("/") ? raw : `${cwd}/${raw}`) });
    }
    return { scheme, places };
  } catch {
    return undefined;
  }
}

/** Every file that an attachment's URI may mean: editors add line ranges, and put a selection's path in the query. */
export function locateAttachment(cwd: string, uri: string): Place[] | undefined {
  const inQuery = URL.canParse(uri) ? [...new URL(uri).searchParams.values()].slice(0, 16) : [];
  const [first, ...others] = [uri, ...inQuery]
    .flatMap((each) => [each, each.replace(LINE_RANGE, "")])
    .map((each) => locate(cwd, each));
  return first && [first, ...others].flatMap((found) => found?.places ?? []);
}
