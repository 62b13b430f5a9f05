import { CircleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { messageOf } from "../api/http";
import { createStore, useStore } from "../store";

interface Toast {
  id: number;
  text: string;
  failed?: boolean;
  /** Who is speaking, if it is not the workspace. */
  from?: string;
}

const toasts = createStore<Toast[]>([]);
let lastId = 0;

/** Shows a text for a few seconds. Only the newest three are kept. */
export function toast(text: string, { failed, from }: Pick<Toast, "failed" | "from"> = {}): void {
  const id = ++lastId;
  toasts.set([...toasts.get().slice(-2), { id, text, failed, from }]);
  setTimeout(() => toasts.set(toasts.get().filter((shown) => shown.id !== id)), failed ? 8000 : 4000);
}

export function toastError(error: unknown): void {
  toast(messageOf(error), { failed: true });
}

export function Toasts(): ReactNode {
  return (
    <div className="toasts" aria-live="polite">
      {useStore(toasts).map(({ id, text, failed, from }) => (
        <div key={id} className="toast">
          {failed && <CircleAlert />}
          <span>
            {from && <small className="clip">{from}</small>}
            {text}
          </span>
        </div>
      ))}
    </div>
  );
}
