import type { ComponentChildren, VNode } from "preact";
import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { reload } from "../load.ts";
import { notify } from "./notices.tsx";
import { Problem } from "./states.tsx";

/** The browser's own modal dialog keeps the keyboard inside it, closes on Escape, and gives the focus back. */
export function Dialog({
  title,
  onClose,
  children,
}: {
  title: string;
  onClose: () => void;
  children: (close: () => void) => ComponentChildren;
}): VNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const id = useId();
  useLayoutEffect(() => dialog.current?.showModal(), []);
  return (
    <dialog ref={dialog} aria-labelledby={id} onClose={onClose}>
      <h2 id={id}>{title}</h2>
      {children(() => dialog.current?.close())}
    </dialog>
  );
}

interface Submission {
  readonly verb: string;
  readonly danger?: boolean | undefined;
  /** With this, Cancel has the focus at first, so that a stray Enter changes nothing. */
  readonly cautious?: boolean;
  readonly onSubmit: (fields: FormData) => Promise<void>;
  readonly onCancel: () => void;
  readonly children: ComponentChildren;
}

/** A form that fails stays open with the hub's reason. */
export function DialogForm({ verb, danger, cautious, onSubmit, onCancel, children }: Submission): VNode {
  const [{ busy, problem }, setState] = useState<{ busy?: boolean; problem?: string }>({});
  const submit = (event: Event): void => {
    event.preventDefault();
    if (busy) return;
    setState({ busy: true });
    onSubmit(new FormData(event.currentTarget as HTMLFormElement)).catch((error: Error) =>
      setState({ problem: error.message }),
    );
  };
  return (
    <form class="stack" onSubmit={submit}>
      {children}
      <Problem text={problem} />
      <div class="row end">
        <button type="button" autofocus={cautious} onClick={onCancel}>
          Cancel
        </button>
        <button type="submit" class={danger ? "danger" : "primary"} aria-disabled={busy}>
          {verb}
        </button>
      </div>
    </form>
  );
}

interface Confirmation {
  /** This stands on the button that opens the dialog, and on the one that confirms. */
  readonly verb: string;
  readonly title: string;
  readonly look?: "primary" | "danger";
  /** Does the thing, and returns the sentence that says it was done. */
  readonly run: (fields: FormData) => Promise<string>;
  /** These say what will happen. */
  readonly children: ComponentChildren;
}

/** This is a button for a change, which first says what it will do. */
export function Action({ verb, title, look, run, children }: Confirmation): VNode {
  const [open, setOpen] = useState(false);
  const confirm = async (fields: FormData, close: () => void): Promise<void> => {
    notify(await run(fields));
    close();
    reload();
  };
  return (
    <>
      <button
        type="button"
        class={look === "danger" ? "risky" : look}
        aria-haspopup="dialog"
        onClick={() => setOpen(true)}
      >
        {verb}
      </button>
      {open && (
        <Dialog title={title} onClose={() => setOpen(false)}>
          {(close) => (
            <DialogForm
              verb={verb}
              danger={look === "danger"}
              cautious
              onCancel={close}
              onSubmit={(fields) => confirm(fields, close)}
            >
              {children}
            </DialogForm>
          )}
        </Dialog>
      )}
    </>
  );
}
