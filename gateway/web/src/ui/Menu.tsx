import { Check, type LucideIcon } from "lucide-react";
import { type KeyboardEvent, type ReactNode, useId, useLayoutEffect, useRef, useState } from "react";
import { Button } from "./Button";

const gap = 6;

interface MenuProps {
  label: string;
  icon?: LucideIcon;
  /** Shown on the button. Without it the button has only its icon. */
  text?: ReactNode;
  className?: string;
  /** Rendered only while the menu is open. */
  children: ReactNode;
}

/** A button that opens a menu. The browser's popover gives it Escape, the click outside and the return of focus. */
export function Menu({ label, icon, text, className = "", children }: MenuProps): ReactNode {
  const id = useId();
  const button = useRef<HTMLButtonElement>(null);
  const menu = useRef<HTMLDivElement>(null);
  const [open, setOpen] = useState(false);

  useLayoutEffect(() => {
    const [list, anchor] = [menu.current, button.current];
    if (!open || !list || !anchor) return;
    place(list, anchor);
    items(list)[0]?.focus();
    const observer = new ResizeObserver(() => place(list, anchor)); // items may come late
    observer.observe(list);
    return () => observer.disconnect();
  }, [open]);

  return (
    <>
      <Button
        ref={button}
        variant="ghost"
        icon={icon}
        className={`${text ? "" : "icon"} ${className}`}
        popoverTarget={id}
        aria-label={label}
        title={label}
        aria-haspopup="menu"
        aria-expanded={open}
      >
        {text}
      </Button>
      <div
        ref={menu}
        id={id}
        popover="auto"
        role="menu"
        aria-label={label}
        className="menu"
        onToggle={(event) => setOpen(event.newState === "open")}
        onKeyDown={moveFocus}
      >
        {open && children}
      </div>
    </>
  );
}

function items(menu: HTMLElement): HTMLElement[] {
  return Array.from(menu.querySelectorAll<HTMLElement>("[role^=menuitem]:enabled"));
}

function place(menu: HTMLElement, button: HTMLElement): void {
  const anchor = button.getBoundingClientRect();
  const { offsetWidth: width, offsetHeight: height } = menu;
  const left = anchor.left + width + gap > innerWidth ? anchor.right - width : anchor.left;
  const top = anchor.bottom + height + 2 * gap > innerHeight ? anchor.top - height - gap : anchor.bottom + gap;
  menu.style.left = `${Math.max(gap, left)}px`;
  menu.style.top = `${Math.max(gap, top)}px`;
}

function moveFocus(event: KeyboardEvent<HTMLElement>): void {
  if (event.key === "Tab") event.currentTarget.hidePopover();
  const all = items(event.currentTarget);
  const at = all.indexOf(document.activeElement as HTMLElement);
  const next = { ArrowDown: at + 1, ArrowUp: at - 1, Home: 0, End: -1 }[event.key];
  if (next === undefined) return;
  event.preventDefault();
  all.at(next % all.length)?.focus();
}

interface MenuItemProps {
  icon?: LucideIcon;
  /** Makes the item one of a set of choices. */
  checked?: boolean;
  danger?: boolean;
  disabled?: boolean;
  /** Called as the menu closes, which unmounts the item. */
  onSelect: () => void;
  children: ReactNode;
}

export function MenuItem({ icon: Icon, checked, danger, disabled, onSelect, children }: MenuItemProps): ReactNode {
  const role = checked === undefined ? { role: "menuitem" } : { role: "menuitemradio", "aria-checked": checked };
  return (
    <button
      type="button"
      {...role}
      tabIndex={-1}
      disabled={disabled}
      className={danger ? "menu-item danger" : "menu-item"}
      onClick={(event) => {
        event.currentTarget.closest<HTMLElement>("[popover]")?.hidePopover();
        onSelect();
      }}
    >
      {Icon && <Icon />}
      <span>{children}</span>
      {checked && <Check />}
    </button>
  );
}

export function MenuGroup({ label, children }: { label: string; children: ReactNode }): ReactNode {
  return (
    // biome-ignore lint/a11y/useSemanticElements: a menu's group is not a set of form fields
    <div role="group" aria-label={label} className="menu-group">
      <div className="menu-label" aria-hidden>
        {label}
      </div>
      {children}
    </div>
  );
}
