import type { VNode } from "preact";
import { signal } from "../signal.ts";

const SHOWN_MS = 6000;

const notice = signal("");
let timer: ReturnType<typeof setTimeout> | undefined;

/** Says for a moment what an action did. */
export function notify(text: string): void {
  notice.set(text);
  clearTimeout(timer);
  timer = setTimeout(() => notice.set(""), SHOWN_MS);
}

export function Notices(): VNode {
  const text = notice.use();
  return (
    <div class="notices" role="status">
      {text && <p>{text}</p>}
    </div>
  );
}
