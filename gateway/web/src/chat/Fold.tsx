import { ChevronRight } from "lucide-react";
import { type ReactNode, useState } from "react";

/** A line that opens to show more. What is folded away is not rendered. */
export function Fold({
  summary,
  className = "",
  children,
}: {
  summary: ReactNode;
  className?: string;
  children: ReactNode;
}): ReactNode {
  const [open, setOpen] = useState(false);
  return (
    <details className={`fold ${className}`} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        {summary}
        <ChevronRight className="chevron" />
      </summary>
      {open && <div className="fold-body">{children}</div>}
    </details>
  );
}
