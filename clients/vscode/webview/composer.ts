import type { Controls, Selector, ToView } from "../messages.ts";
import { host } from "./host.ts";
import { element, part, withCode } from "./text.ts";

/** A Composer is the message box, with its menu of commands, its attachments, and the choice of mode and model. */
export class Composer {
  readonly #message = part<HTMLTextAreaElement>("message");
  #controls: Controls | undefined;
  /** These commands are in the menu, and `#chosen` is the index of the highlighted one. */
  #offered: Controls["commands"] = [];
  #chosen = 0;
  #lastSent = "";

  constructor() {
    // The user may have begun to type before this script ran.
    this.#message.value ||= host.getState() ?? "";
    this.#message.addEventListener("input", () => this.#edited());
    this.#message.addEventListener("keydown", (event) => {
      if (event.isComposing || event.shiftKey || !this.#press(event.key)) return;
      event.preventDefault();
      event.stopPropagation();
    });
    part("send").addEventListener("click", () => this.#send());
    part("cancel").addEventListener("click", () => host.postMessage({ type: "cancel" }));
    part("other-folder").addEventListener("click", () => {
      host.postMessage({ type: "new session" });
      this.focus();
    });
    for (const what of ["mode", "model"] as const) {
      const select = part<HTMLSelectElement>(what);
      select.addEventListener("change", () => host.postMessage({ type: "select", what, id: select.value }));
    }
  }

  focus(): void {
    this.#message.focus();
  }

  show({ controls, busy, unsent }: ToView): void {
    const changed = (...keys: (keyof Controls)[]): boolean =>
      keys.some((key) => JSON.stringify(controls[key]) !== JSON.stringify(this.#controls?.[key]));
    const newCommands = changed("commands");
    if (changed("attachments", "attachable")) part("attachments").replaceChildren(...chips(controls));
    if (changed("waiting")) part("queued").replaceChildren(...controls.waiting.map(queuedRow));
    for (const what of ["mode", "model"] as const) showSelector(part(what), controls[what], changed(what));
    this.#controls = controls;
    if (newCommands) this.#offer();
    part("mode").classList.toggle("notable", controls.mode?.current !== "default");
    part("usage").textContent = controls.usage;
    part("usage").classList.toggle("notable", controls.nearlyFull);
    part("folder").hidden = !controls.folder;
    part("folder-name").textContent = `This session works in ${controls.folder}.`;
    part("other-folder").hidden = busy || !controls.otherFolder;
    part("other-folder").textContent = `New session in ${controls.otherFolder}`;
    part("cancel").hidden = !busy;
    part("send").hidden = busy;
    this.#message.placeholder = busy ? "Type the next message" : "Ask Garrison, or type / for commands";
    if (!unsent) return;
    // The focus stays where it is, since the user may be typing in a file when a turn fails.
    this.#message.value = [unsent.text, this.#message.value].filter(Boolean).join("\n");
    this.#edited();
    part("unsent").replaceChildren(...withCode(unsent.reason ?? ""));
    part("unsent").hidden = !unsent.reason;
  }

  /** Takes a key, and returns false if it is left to the text box. */
  #press(key: string): boolean {
    const { length } = this.#offered;
    const command = this.#offered[this.#chosen];
    const isWhole = this.#message.value === `/${command?.name}`;
    if (command && (key === "ArrowDown" || key === "ArrowUp"))
      this.#showMenu(this.#offered, (this.#chosen + (key === "ArrowDown" ? 1 : length - 1)) % length);
    else if (command && key === "Escape") this.#showMenu([], 0);
    else if (command && (key === "Tab" || (key === "Enter" && !isWhole))) this.#type(`/${command.name} `);
    else if (key === "Enter") this.#send();
    else if (key !== "ArrowUp" || this.#message.value !== "") return false;
    else if (this.#controls?.waiting.length) host.postMessage({ type: "take back" });
    else this.#type(this.#lastSent);
    return true;
  }

  #send(): void {
    const text = this.#message.value.trim();
    if (text === "") return;
    host.postMessage({ type: "send", text });
    this.#lastSent = text;
    this.#type("");
  }

  #type(text: string): void {
    this.#message.value = text;
    this.#edited();
    this.focus();
  }

  #edited(): void {
    host.setState(this.#message.value);
    part("unsent").hidden = true;
    this.#offer();
  }

  #offer(): void {
    const start = /^\/([a-z]*)$/i.exec(this.#message.value)?.[1]?.toLowerCase();
    const offered = (this.#controls?.commands ?? []).filter(
      ({ name }) => start !== undefined && name.startsWith(start),
    );
    this.#showMenu(
      offered,
      Math.max(
        0,
        offered.findIndex(({ name }) => name === start),
      ),
    );
  }

  #showMenu(offered: Controls["commands"], chosen: number): void {
    [this.#offered, this.#chosen] = [offered, chosen];
    const rows = offered.map(({ name, description }, index) => {
      const row = element("li", "", element("span", "name", `/${name}`), element("span", "about", description));
      Object.assign(row, {
        id: `command-${index}`,
        role: "option",
        title: description,
        ariaSelected: String(index === chosen),
      });
      row.addEventListener("click", () => this.#type(`/${name} `));
      return row;
    });
    part("commands").replaceChildren(...rows);
    part("commands").hidden = rows.length === 0;
    rows[chosen]?.scrollIntoView({ block: "nearest" });
    this.#message.setAttribute("aria-activedescendant", rows[chosen]?.id ?? "");
  }
}

/** The options are made again only if they have changed, since that would close the list under the user's hand. */
function showSelector(select: HTMLSelectElement, selector: Selector | undefined, changed: boolean): void {
  select.hidden = !selector;
  if (!selector) return;
  const { current, options } = selector;
  const all = options.some(({ id }) => id === current)
    ? options
    : [{ id: current, label: current, about: "" }, ...options];
  if (changed)
    select.replaceChildren(
      ...all.map(({ id, label, about }) => Object.assign(new Option(label, id), { title: about ?? "" })),
    );
  if (select.value !== current) select.value = current;
  select.title = select.selectedOptions[0]?.title ?? "";
}

function queuedRow(text: string): HTMLElement {
  const row = element("button", "", `Next: ${text}`);
  row.title = "Take the waiting messages back into the box";
  row.addEventListener("click", () => {
    host.postMessage({ type: "take back" });
    part("message").focus();
  });
  return row;
}

function chips({ attachments, attachable }: Controls): HTMLElement[] {
  const chip = (className: string, text: string, label: string, onClick: () => void): HTMLElement => {
    const made = Object.assign(element("button", className, text), { ariaLabel: label, title: label });
    made.addEventListener("click", () => {
      onClick();
      part("message").focus();
    });
    return made;
  };
  return [
    ...attachments.map((name, index) =>
      chip("chip", `${name} ×`, `Remove ${name}`, () => host.postMessage({ type: "detach", index })),
    ),
    ...(attachable
      ? [chip("chip offered", `+ ${attachable}`, `Attach ${attachable}`, () => host.postMessage({ type: "attach" }))]
      : []),
  ];
}
