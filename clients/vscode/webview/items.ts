import type { CallItem, Choice, Diff, Item } from "../messages.ts";
import { diffLines, renderMarkdown } from "./markdown.ts";
import { element, showInvisible, withCode } from "./text.ts";

const STATUSES: Readonly<Record<CallItem["status"], string>> = {
  pending: "Pending",
  in_progress: "Running",
  completed: "Done",
  failed: "Failed",
  denied: "Denied",
  stopped: "Stopped",
};
/** A diff that is no longer than this stays open once it is made. */
const SHORT_DIFF_LINES = 24;
const REJECT = "reject_once";

type Choose = (id: string, reason?: string) => void;

export function render(item: Item, choose: Choose): HTMLElement {
  switch (item.type) {
    case "answer":
      return element("div", "answer", ...renderMarkdown(item.text));
    case "thought":
      return element(
        "details",
        "thought",
        element("summary", "", "Thoughts"),
        element("div", "answer", ...renderMarkdown(item.text)),
      );
    case "call":
      return call(item, choose);
    case "choices": {
      const made = element("div", "question", item.text ? element("p", "", item.text) : "");
      made.append(buttons(item.choices, item.text ?? "Answers", choose, false));
      return made;
    }
    case "user":
      return element(
        "div",
        "user",
        element("p", "", item.text),
        ...(item.attachments ?? []).map((name) => element("span", "chip", name)),
      );
    default:
      return element("p", item.type, ...withCode(item.text));
  }
}

function call({ title, status, input, output, diffs, choices }: CallItem, choose: Choose): HTMLElement {
  const heading = element(
    "summary",
    "",
    element("span", "title", showInvisible(title)),
    element("span", "status", choices ? "Needs approval" : STATUSES[status]),
  );
  const made = element("details", `call ${choices ? "waiting" : status}`, heading);
  if (input !== undefined) made.append(element("pre", "input", showInvisible(input)));
  for (const diff of diffs) made.append(renderDiff(diff, diffs.length === 1 && title.endsWith(diff.path)));
  if (output) made.append(element("div", "output", element("pre", "", output)));
  if (choices) made.append(approval(choices, title, choose));
  const lines = diffs.reduce((sum, diff) => sum + diff.lines.length, 0);
  const worthSeeing =
    status === "in_progress" ? Boolean(output) : status === "completed" && lines > 0 && lines <= SHORT_DIFF_LINES;
  made.open = choices !== undefined || status === "failed" || status === "denied" || worthSeeing;
  made.classList.toggle("bare", made.children.length === 1);
  made.classList.toggle("with-output", Boolean(output));
  return made;
}

function approval(choices: readonly Choice[], title: string, choose: Choose): HTMLElement {
  const reason = element("input", "");
  reason.placeholder = "Or reject with a reason";
  reason.ariaLabel = "Reason to reject";
  reason.addEventListener("keydown", ({ key, isComposing }) => {
    if (key === "Enter" && !isComposing && reason.value.trim() !== "") choose(REJECT, reason.value);
  });
  return element(
    "div",
    "approval",
    buttons(choices, `Approve ${title}`, (id) => choose(id, reason.value), true),
    reason,
  );
}

function renderDiff({ path, lines }: Diff, isNamed: boolean): HTMLElement {
  return element("div", "diff", isNamed ? "" : element("div", "path", showInvisible(path)), ...diffLines(lines));
}

function buttons(choices: readonly Choice[], name: string, choose: Choose, firstLeads: boolean): HTMLElement {
  const group = element("div", "buttons");
  group.role = "group";
  group.ariaLabel = name;
  for (const [index, { id, label }] of choices.entries()) {
    const button = element("button", firstLeads && index === 0 ? "" : "secondary", label);
    // The second half of a double click could land on the next call's button.
    button.addEventListener("click", ({ detail }) => detail < 2 && choose(id));
    group.append(button);
  }
  return group;
}
