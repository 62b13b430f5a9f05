// How a box for a message behaves.

import { type KeyboardEvent, type RefObject, useLayoutEffect } from "react";

/** An on-screen keyboard has no Shift+Enter, and should not spring up unasked. */
export const touch = matchMedia("(hover: none) and (pointer: coarse)");

/** The key code of a press that an input method took. Safari reports it after the composition has ended. */
const inputMethodKey = 229;

/** Says whether a key is the one that sends, and if so keeps it from starting a line. */
export function sends(event: KeyboardEvent): boolean {
  const composing = event.nativeEvent.isComposing || event.keyCode === inputMethodKey;
  if (event.key !== "Enter" || event.shiftKey || composing || touch.matches) return false;
  event.preventDefault();
  return true;
}

/** Fits a box to its text, in a browser whose CSS can't. */
export function useGrowth(field: RefObject<HTMLTextAreaElement | null>, text: string): void {
  useLayoutEffect(() => {
    if (!field.current || CSS.supports("field-sizing", "content")) return;
    field.current.style.height = "auto";
    if (text) field.current.style.height = `${field.current.scrollHeight}px`;
  }, [field, text]);
}
