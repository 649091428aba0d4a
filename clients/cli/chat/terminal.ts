import { onAbort } from "../../../system/abort.ts";
import { count } from "../output.ts";
import { Editor } from "./input/editor.ts";
import { type Press, readKeys } from "./input/keys.ts";
import { Menu, type MenuSources } from "./input/menu.ts";
import { type Answer, Question, type QuestionOption } from "./input/question.ts";
import { type Footer, Screen } from "./screen/screen.ts";
import { clip, indented, type Line, linesOf, span } from "./screen/styled.ts";
import { duration } from "./view/calls.ts";
import { Conversation } from "./view/conversation.ts";

const TICK_MS = 200;
const SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
/** A question takes no key until the user has stopped typing for this long. */
const PAUSE_MS = 1000;
const MAX_QUEUED = 20;
/** This much of the message is drawn on each side of the cursor, which is more than a screen holds. */
const DRAWN_CHARACTERS = 20_000;

export interface TerminalOptions extends Pick<MenuSources, "commands" | "argumentsOf"> {
  readonly statusLine: () => Line;
  readonly onNextMode: () => void;
  /** The user has pressed Ctrl-C again, in a turn that does not end. */
  readonly onGiveUp: () => void;
}

/** A Terminal gives each key to whatever it is meant for, and draws the footer in which the user types. */
export class Terminal {
  readonly #screen = new Screen(process.stdout, () => this.#footer());
  readonly conversation: Conversation = new Conversation(this.#screen);
  readonly editor: Editor = new Editor();
  readonly #options: TerminalOptions;
  readonly #menu: Menu;
  /** These messages were entered, and wait for the turn before them to end. */
  readonly #queued: string[] = [];
  #onMessage: ((message: string | undefined) => void) | undefined;
  #work: { readonly stop: AbortController; readonly startedAt: number } | undefined;
  #question: Question | undefined;
  #typedAt = Number.NEGATIVE_INFINITY;
  #stopReading: (() => void) | undefined;

  constructor(options: TerminalOptions) {
    this.#options = options;
    this.#menu = new Menu(this.editor, { ...options, cwd: process.cwd(), onChange: () => this.refresh() });
  }

  open(): void {
    this.#stopReading = readKeys(process.stdin, (press) => this.#press(press));
    this.#screen.open();
  }

  close(): void {
    this.#screen.close();
    this.#stopReading?.();
  }

  refresh(): void {
    this.#screen.refresh();
  }

  /** Returns the next message, or undefined once the user leaves. */
  async nextMessage(): Promise<string | undefined> {
    const message =
      this.#queued.shift() ??
      (await new Promise<string | undefined>((resolve) => {
        this.#onMessage = resolve;
      }));
    this.refresh();
    return message;
  }

  /** Puts the waiting messages back in the editor, when the turn that they were to follow has not gone as planned. */
  unqueue(): void {
    if (this.#queued.length > 0) this.editor.set([...this.#queued.splice(0), this.editor.text].join("\n").trim());
  }

  /** Shows that `task` is running, and aborts its signal on Esc or Ctrl-C. */
  async working<Result>(task: (signal: AbortSignal) => Promise<Result>): Promise<Result> {
    const stop = new AbortController();
    const ticking = setInterval(() => this.refresh(), TICK_MS);
    this.#work = { stop, startedAt: Date.now() };
    try {
      return await task(stop.signal);
    } finally {
      clearInterval(ticking);
      this.#work = undefined;
      this.conversation.end();
      this.refresh();
    }
  }

  /** Asks while a task is working. Returns undefined when `signal` aborts. */
  ask(subject: string, options: readonly QuestionOption[], signal: AbortSignal): Promise<Answer | undefined> {
    return new Promise((resolve) => {
      const finish = (answer?: Answer): void => {
        if (this.#question === question) this.#question = undefined;
        this.refresh();
        resolve(answer);
      };
      const question = new Question(subject, options, {
        onAnswer: finish,
        onTyped: (text) => this.editor.press({ text }),
      });
      this.#question = question;
      this.refresh();
      onAbort(signal, finish);
    });
  }

  #press(press: Press): void {
    const { key } = press;
    this.refresh();
    if (this.#question?.press(press) || this.#menu.press(key)) return;
    const empty = this.editor.text === "";
    if (key === "ctrl+c" && this.#work?.stop.signal.aborted) this.#options.onGiveUp();
    else if ((key === "escape" || key === "ctrl+c") && this.#work) this.#work.stop.abort();
    else if ((key === "ctrl+c" || key === "ctrl+d") && empty) this.#deliver(undefined);
    else if (key === "ctrl+c") this.editor.take();
    else if (key === "shift+tab") this.#options.onNextMode();
    else if (key === "ctrl+l") this.#screen.clear();
    else if (key === "ctrl+z") this.#suspend();
    else if (key === "up" && empty && this.#queued.length > 0) this.unqueue();
    else {
      this.#typedAt = performance.now();
      if (this.editor.press(press)) this.#enter();
    }
    // A message that is brought back from the history opens no menu, which would take the next Up.
    if (key === "up" || key === "down" || key === "escape") this.#menu.close();
    else this.#menu.update();
  }

  #enter(): void {
    if (this.#queued.length >= MAX_QUEUED) {
      this.conversation.note(`${MAX_QUEUED} messages are waiting, which is the limit. Send this one later.`, "yellow");
      return;
    }
    const message = this.editor.take().trim();
    if (message === "") return;
    if (!this.#deliver(message)) this.#queued.push(message);
    else this.#typedAt = Number.NEGATIVE_INFINITY;
  }

  #deliver(message: string | undefined): boolean {
    const waiting = this.#onMessage;
    this.#onMessage = undefined;
    waiting?.(message);
    return waiting !== undefined;
  }

  #suspend(): void {
    this.close();
    // The whole job stops here, as it does when the terminal itself takes Ctrl-Z, and goes on from here with `fg`.
    process.kill(0, "SIGTSTP");
    this.open();
  }

  #footer(): Footer {
    const { width } = this.#screen;
    const before = linesOf(this.editor.before.slice(-DRAWN_CHARACTERS));
    const [rest = [], ...later] = linesOf(this.editor.after.slice(0, DRAWN_CHARACTERS));
    const typed = indented([...before, ...later], span("> ", "cyan", "bold"));
    const queued = this.#queued.map((text) => {
      const [first = "", ...more] = text.split("\n");
      return clip(
        [span(`  Next: ${first}${more.length > 0 ? ` (and ${count(more.length, "more line")})` : ""}`, "dim")],
        width,
      );
    });
    const rule = [span("─".repeat(width), "dim")];
    const above = [...this.conversation.unsettled(), [], ...this.#activity(width), ...queued, rule];
    const menu = this.#menu.lines(width);
    const below = [rule, ...(menu.length > 0 ? menu : [clip(this.#options.statusLine(), width)])];
    const input = this.#question?.input;
    if (input) return { above, ...input, below };
    return {
      above: [...above, ...typed.slice(0, before.length - 1)],
      before: typed[before.length - 1] ?? [],
      after: rest,
      below: [...typed.slice(before.length), ...below],
    };
  }

  #activity(width: number): Line[] {
    if (this.#question) return this.#question.lines(width, performance.now() < this.#typedAt + PAUSE_MS);
    if (!this.#work) return [];
    const ms = Date.now() - this.#work.startedAt;
    const words = this.#work.stop.signal.aborted ? "Stopping" : `Working (${duration(ms)}, Esc interrupts)`;
    return [[span(`${SPINNER[Math.floor(ms / TICK_MS) % SPINNER.length]} `, "cyan"), span(words, "dim")]];
  }
}
