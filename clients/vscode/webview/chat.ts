import type { Item, PlanEntry, ToView } from "../messages.ts";
import { Composer } from "./composer.ts";
import { host } from "./host.ts";
import { render } from "./items.ts";
import { element, part } from "./text.ts";

const NEAR_END_PX = 40;
const MARKS = { pending: ["○", "To do"], in_progress: ["◉", "In progress"], completed: ["✓", "Done"] } as const;

const items = part("items");
const composer = new Composer();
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
  composer.show(state);
  part("hint").textContent = waiting
    ? "Waiting for you"
    : busy
      ? "Working…"
      : state.length > 0
        ? ""
        : "Shift+Enter for a new line";
  if (following || state.changed.some(([, { type }]) => type === "user")) items.scrollTop = items.scrollHeight;
  // Focus is never moved to an approval, where a stray key would give it.
  if (state.focus || (hadFocus && document.activeElement === document.body)) composer.focus();
}

function place(index: number, item: Item): void {
  const made = render(item, (id, reason) => host.postMessage({ type: "choose", index, id, reason }));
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

document.addEventListener("keydown", ({ key, isComposing }) => {
  if (key === "Escape" && busy && !isComposing) host.postMessage({ type: "cancel" });
});
window.addEventListener("message", ({ data }: MessageEvent<ToView>) => show(data));
host.postMessage({ type: "ready" });
