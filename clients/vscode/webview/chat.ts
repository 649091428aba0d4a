import type { FromView, Item, PlanEntry, ToView } from "../messages.ts";
import { render } from "./items.ts";
import { element } from "./text.ts";

declare function acquireVsCodeApi(): {
  postMessage(message: FromView): void;
  getState(): string | undefined;
  setState(draft: string): void;
};

const NEAR_END_PX = 40;
const MARKS = { pending: ["○", "To do"], in_progress: ["◉", "In progress"], completed: ["✓", "Done"] } as const;

const editor = acquireVsCodeApi();
const part = (id: string): HTMLElement => document.getElementById(id) as HTMLElement;
const items = part("items");
const message = part("message") as HTMLTextAreaElement;
let busy = false;

function show(state: ToView): void {
  const following = items.scrollHeight - items.scrollTop - items.clientHeight < NEAR_END_PX;
  const hadFocus = document.hasFocus() && document.activeElement !== document.body;
  while (items.children.length > state.length) items.lastElementChild?.remove();
  for (const [index, item] of state.changed) place(index, item);
  showPlan(state.plan);
  busy = state.busy;
  const waiting = items.querySelector(".waiting") !== null;
  // A screen reader reads an answer once it is whole, not at each chunk.
  items.ariaBusy = String(busy && !waiting);
  part("welcome").hidden = state.length > 0;
  part("cancel").hidden = !busy;
  part("send").hidden = busy;
  part("hint").textContent = waiting ? "Waiting for you" : busy ? "Working…" : "Shift+Enter for a new line";
  if (following || state.changed.some(([, { type }]) => type === "user")) items.scrollTop = items.scrollHeight;
  // Focus is never moved to an approval, where a stray key would give it.
  if (state.focus || (hadFocus && document.activeElement === document.body)) message.focus();
}

function place(index: number, item: Item): void {
  const made = render(item, (id) => editor.postMessage({ type: "choose", index, id }));
  const old = items.children[index];
  if (old instanceof HTMLDetailsElement && made instanceof HTMLDetailsElement && old.className === made.className)
    made.open = old.open;
  if (old) old.replaceWith(made);
  else items.append(made);
}

function showPlan(plan: readonly PlanEntry[]): void {
  part("plan").hidden = plan.length === 0;
  part("plan-title").textContent =
    `Plan (${plan.filter(({ status }) => status === "completed").length} of ${plan.length})`;
  const entries = plan.map(({ content, status }) => {
    const mark = element("span", "mark", MARKS[status][0]);
    mark.role = "img";
    mark.ariaLabel = MARKS[status][1];
    return element("li", status, mark, content);
  });
  part("plan-entries").replaceChildren(...entries);
}

function send(): void {
  const text = message.value.trim();
  if (busy || text === "") return;
  editor.postMessage({ type: "send", text });
  message.value = "";
  editor.setState("");
  message.focus();
}

message.value = editor.getState() ?? "";
message.addEventListener("input", () => editor.setState(message.value));
message.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  send();
});
document.addEventListener("keydown", ({ key, isComposing }) => {
  if (key === "Escape" && busy && !isComposing) editor.postMessage({ type: "cancel" });
});
part("send").addEventListener("click", send);
part("cancel").addEventListener("click", () => editor.postMessage({ type: "cancel" }));
window.addEventListener("message", ({ data }: MessageEvent<ToView>) => show(data));
editor.postMessage({ type: "ready" });
