import type { ToolCallView } from "../../../protocol/methods/update.ts";
import { type Redactor, redact } from "../../../protocol/secrets/redact.ts";
import { textContent } from "./view.ts";

const SHOWN_CHARACTERS = 8000;

/**
 * `liveOutput` returns a function that shows a running call's output to the user, redacted. ACP replaces a call's
 * content, so each update holds the end of all the output. A slow client gets fewer updates, and nothing queues.
 */
export function liveOutput(
  redactor: Redactor,
  update: (shown: string, view: Omit<ToolCallView, "toolCallId">) => Promise<void>,
): (text: string) => void {
  const endOf = (text: string): string => text.slice(-SHOWN_CHARACTERS).toWellFormed();
  let [shown, unsent, sending] = ["", "", false];
  return (text) => {
    unsent = endOf(unsent + redact(text, redactor).text);
    if (sending) return;
    const _meta = { garrison: { output: unsent } };
    [shown, unsent, sending] = [endOf(shown + unsent), "", true];
    void update(shown, { content: [textContent(shown)], _meta }).finally(() => {
      sending = false;
    });
  };
}
