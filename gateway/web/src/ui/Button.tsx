import type { LucideIcon } from "lucide-react";
import { type ComponentProps, type MouseEvent, type ReactNode, useRef, useState } from "react";

interface ButtonProps extends Omit<ComponentProps<"button">, "onClick"> {
  variant?: "plain" | "primary" | "danger" | "ghost";
  icon?: LucideIcon;
  /** If it returns a promise, the button takes no more clicks until that settles. */
  onClick?: (event: MouseEvent<HTMLButtonElement>) => unknown;
  /** Counts both halves of a double click, as a stepper must. A button with `aria-pressed` always does. */
  repeats?: boolean;
}

/** A button that ignores the second half of a double click, even if the first half was on what stood here before. */
export function Button(props: ButtonProps): ReactNode {
  const { variant = "plain", icon: Icon, className = "", onClick, repeats, children, ...rest } = props;
  const [busy, setBusy] = useState(false);
  const running = useRef(false);

  function click(event: MouseEvent<HTMLButtonElement>): void {
    const doubled = event.detail > 1 && !repeats && rest["aria-pressed"] === undefined;
    if (doubled || running.current) return void event.preventDefault();
    const result = onClick?.(event);
    if (!(result instanceof Promise)) return;
    running.current = true;
    setBusy(true);
    void result.finally(() => {
      running.current = false;
      setBusy(false);
    });
  }

  return (
    <button
      type="button"
      className={`button ${variant} ${className}`}
      {...rest}
      aria-disabled={busy || rest["aria-disabled"]}
      data-busy={busy || undefined}
      onClick={click}
    >
      {Icon && <Icon />}
      {children}
    </button>
  );
}

/** A button that shows only its icon. */
export function IconButton({ label, className = "", ...rest }: ButtonProps & { label: string }): ReactNode {
  return <Button variant="ghost" className={`icon ${className}`} aria-label={label} title={label} {...rest} />;
}
