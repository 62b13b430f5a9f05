import { type ReactNode, useRef, useState } from "react";
import { Switch } from "../ui/Field";
import { toastError } from "../ui/toast";

interface Props {
  label: string;
  checked: boolean;
  disabled?: boolean;
  /** Resolves once `checked` has the server's value. */
  save: (checked: boolean) => Promise<unknown>;
}

/** A switch that moves at once, and saves its moves one after another, so that the last one counts on any network. */
export function SavedSwitch({ checked, save, ...rest }: Props): ReactNode {
  const [wanted, setWanted] = useState<boolean>();
  const saving = useRef<Promise<unknown>>(Promise.resolve());
  function change(to: boolean): void {
    setWanted(to);
    const saved = saving.current.then(() => save(to)).catch(toastError);
    saving.current = saved;
    saved.then(() => saving.current === saved && setWanted(undefined));
  }
  return <Switch {...rest} checked={wanted ?? checked} onChange={change} />;
}
