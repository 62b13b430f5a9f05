import { useEffect, useState } from "react";

const steadyMs = 400;

/**
 * Says whether a value has stayed the same for longer than the gap in a double tap. A control that has just
 * taken another's place waits for this, since a touch screen or a key reports no count of clicks.
 */
export function useSteady(value: unknown): boolean {
  const [steady, setSteady] = useState<{ value: unknown }>();
  useEffect(() => {
    const timer = setTimeout(() => setSteady({ value }), steadyMs);
    return () => {
      clearTimeout(timer);
      setSteady(undefined);
    };
  }, [value]);
  return !!steady && steady.value === value;
}
