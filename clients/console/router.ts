import { CONSOLE_PAGES, type ConsolePage } from "../../protocol/hub/console.ts";
import { signal } from "./signal.ts";

export type Query = Readonly<Record<string, string | undefined>>;
type Values = Readonly<Record<string, string | number | null | undefined>>;

const address = signal(location.href);

export const useAddress = (): URL => new URL(address.use());

/** Every filter, sort and page of a list is kept in the URL, so that a link shows what its sender saw. */
export const useQuery = (): Query => Object.fromEntries(useAddress().searchParams);

export function findPage(path: string): { page: ConsolePage; id: string } | undefined {
  const [, first, id] = path.split("/");
  const page = CONSOLE_PAGES.find((each) => each === (id ? `/${first}/:id` : `/${first}`));
  return page && { page, id: decodeURIComponent(id ?? "") };
}

export function link(path: string, values: Values = {}): string {
  const given = Object.entries(values).flatMap(([name, value]) =>
    value === undefined || value === null ? [] : [[name, String(value)]],
  );
  return given.length > 0 ? `${path}?${new URLSearchParams(given)}` : path;
}

/** Returns this page's address with some values changed. Any change but a page's own goes back to the first page. */
export function here(changes: Values): string {
  const current = Object.fromEntries(new URLSearchParams(location.search));
  return link(location.pathname, { ...current, offset: undefined, before: undefined, ...changes });
}

export function go(target: string, how: "pushState" | "replaceState" = "pushState"): void {
  const from = location.pathname;
  history[how](null, "", target);
  if (location.pathname !== from) scrollTo(0, 0);
  address.set(location.href);
}

/** Makes plain links to the console's pages open without loading the document again. */
export function followLinks(): void {
  addEventListener("popstate", () => address.set(location.href));
  addEventListener("click", (event) => {
    const anchor = (event.target as Element).closest("a");
    if (!anchor || event.defaultPrevented || event.metaKey || event.ctrlKey || event.shiftKey || event.altKey) return;
    if (anchor.origin !== location.origin || !findPage(anchor.pathname)) return;
    event.preventDefault();
    go(anchor.href);
  });
}
