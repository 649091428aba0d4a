/** These are the addresses of the console's pages. The hub answers each with the same document. */
export const CONSOLE_PAGES = [
  "/",
  "/installs",
  "/installs/:id",
  "/tokens",
  "/people",
  "/people/:id",
  "/spend",
  "/loans",
  "/activity",
  "/rules",
  "/log",
  "/policy",
  "/policy/:id",
  "/publish",
  "/exceptions",
  "/evidence",
  "/recorded",
] as const;

export type ConsolePage = (typeof CONSOLE_PAGES)[number];

/** In a demo's folder, this file holds the policy's next version, signed, with which to try publishing. */
export const DEMO_BUNDLE = "next.bundle";
