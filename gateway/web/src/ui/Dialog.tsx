import { X } from "lucide-react";
import { type FormEvent, type ReactNode, useId, useLayoutEffect, useRef, useState } from "react";
import { createPortal } from "react-dom";
import { messageOf } from "../api/http";
import { useT } from "../i18n";
import { Button, IconButton } from "./Button";

interface DialogProps {
  title: string;
  onClose: () => void;
  className?: string;
  children?: ReactNode;
}

/** A modal that is open for as long as it is rendered. Its first field, if it has one, takes the focus. */
export function Dialog({ title, onClose, className = "", children }: DialogProps): ReactNode {
  const t = useT();
  const ref = useRef<HTMLDialogElement>(null);
  const heading = useId();
  useLayoutEffect(() => {
    const dialog = ref.current;
    dialog?.showModal();
    const field = dialog?.querySelector<HTMLInputElement | HTMLTextAreaElement>("input:enabled, textarea");
    field?.focus();
    if (field instanceof HTMLInputElement) field.select();
    return () => dialog?.close(); // gives the focus back
  }, []);
  return createPortal(
    <dialog ref={ref} className={`dialog ${className}`} aria-labelledby={heading} onClose={onClose}>
      <header>
        <h2 id={heading}>{title}</h2>
        <IconButton icon={X} label={t.common.close} onClick={onClose} />
      </header>
      {children}
    </dialog>,
    document.body,
  );
}

/** Runs a form's action, and keeps what was typed if it fails. */
export function useSubmit(action: (fields: Record<string, string>) => unknown): {
  onSubmit: (event: FormEvent<HTMLFormElement>) => void;
  busy: boolean;
  problem: ReactNode;
} {
  const [busy, setBusy] = useState(false);
  const running = useRef(false); // A second submission may come before `busy` is rendered.
  const [problem, setProblem] = useState("");
  async function onSubmit(event: FormEvent<HTMLFormElement>): Promise<void> {
    event.preventDefault();
    if (running.current) return;
    running.current = true;
    setBusy(true);
    setProblem("");
    try {
      await action(Object.fromEntries(new FormData(event.currentTarget)) as Record<string, string>);
    } catch (error) {
      setProblem(messageOf(error));
    }
    running.current = false;
    setBusy(false);
  }
  const shown = problem && (
    <p role="alert" className="problem">
      {problem}
    </p>
  );
  return { onSubmit, busy, problem: shown };
}

interface FormDialogProps extends DialogProps {
  /** The text of the button that confirms. */
  submit: string;
  danger?: boolean;
  /** Gets the named fields. The dialog closes when it succeeds, and shows its error if not. */
  onSubmit: (fields: Record<string, string>) => unknown;
}

/** A dialog that asks for values, or only for a yes. */
export function FormDialog({ submit, danger, onSubmit, children, ...dialog }: FormDialogProps): ReactNode {
  const t = useT();
  const form = useSubmit(async (fields) => {
    await onSubmit(fields);
    dialog.onClose();
  });
  return (
    <Dialog {...dialog}>
      <form className="stack" onSubmit={form.onSubmit}>
        {children}
        <footer>
          {form.problem}
          <Button onClick={dialog.onClose}>{t.common.cancel}</Button>
          <Button type="submit" variant={danger ? "danger" : "primary"} aria-disabled={form.busy}>
            {submit}
          </Button>
        </footer>
      </form>
    </Dialog>
  );
}
