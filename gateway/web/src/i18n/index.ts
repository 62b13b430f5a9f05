import { savedStore, useStore } from "../store";
import { en, type Words, zh } from "./words";

export type Locale = "en-US" | "zh-CN";
export type { Words };

/** Each language's texts. They are plain data, so they can be posted to a frame. */
export const words: Record<Locale, Words> = { "en-US": en, "zh-CN": zh };

export const locale = savedStore<Locale>("locale", (saved) =>
  (typeof saved === "string" ? saved : navigator.language).startsWith("zh") ? "zh-CN" : "en-US",
);

function apply(): void {
  document.documentElement.lang = locale.get();
}
locale.subscribe(apply);
apply();

export function useLocale(): Locale {
  return useStore(locale);
}

export function useT(): Words {
  return words[useLocale()];
}

/** Fills a text's {placeholders}. */
export function fill(text: string, values: Record<string, string | number>): string {
  return text.replace(/\{(\w+)\}/g, (whole, name: string) => String(values[name] ?? whole));
}
