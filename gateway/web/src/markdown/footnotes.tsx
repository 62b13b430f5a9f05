import { createContext, type MouseEvent, type ReactNode, use } from "react";
import { fill, useT } from "../i18n";

/** The labels of a text's notes, with spaces between. As a string, it changes only when they do. */
export const FootnotesContext = createContext("");

/** A mark that has no note, such as [^a-z] in a pattern, stays as it was written. */
export function FootnoteMark({ label }: { label: string }): ReactNode {
  const t = useT();
  if (!use(FootnotesContext).split(" ").includes(label)) return `[^${label}]`;
  function show(event: MouseEvent<HTMLElement>): void {
    event.preventDefault(); // it may be inside a link
    const text = event.currentTarget.closest(".markdown");
    text?.querySelector<HTMLElement>(`.footnote[data-label="${CSS.escape(label)}"]`)?.focus();
  }
  return (
    <button type="button" className="footnote-mark" aria-label={fill(t.replies.note, { label })} onClick={show}>
      [{label}]
    </button>
  );
}

export function Footnote({ label, children }: { label: string; children: ReactNode }): ReactNode {
  return (
    <p className="footnote" data-label={label} tabIndex={-1}>
      [{label}] {children}
    </p>
  );
}
