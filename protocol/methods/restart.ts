import type { Notice } from "./update.ts";

/** A client sends this prompt for a turn that a restart cut short, since the same one would have everything done twice. */
export const GO_ON = "Garrison was restarted. Go on from where you stopped.";

/** The user sees this in place of that prompt, live and in a loaded session. */
export const GOING_ON: Notice = {
  severity: "info",
  text: "Garrison was restarted, and the turn goes on.",
  prominent: true,
};
