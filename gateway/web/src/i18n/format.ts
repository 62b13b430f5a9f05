import type { Locale } from ".";

export function formatDate(time: string, locale: Locale): string {
  const date = new Date(time);
  return Number.isNaN(date.getTime()) ? "" : date.toLocaleDateString(locale, { dateStyle: "medium" });
}

export function formatTime(time: string, locale: Locale): string {
  const date = new Date(time);
  return Number.isNaN(date.getTime()) ? "" : date.toLocaleString(locale, { dateStyle: "medium", timeStyle: "short" });
}

const formats = new Map<string, Intl.NumberFormat>(); // making one costs far more than using it

export function formatNumber(value: number, locale: Locale, unit?: string): string {
  const key = `${locale} ${unit}`;
  const format =
    formats.get(key) ??
    new Intl.NumberFormat(locale, { style: unit ? "unit" : "decimal", unit, maximumFractionDigits: 1 });
  formats.set(key, format);
  return format.format(value);
}

export function formatDuration(ms: number, locale: Locale): string {
  if (ms < 1) return `< ${formatNumber(1, locale, "millisecond")}`;
  if (ms < 1000) return formatNumber(ms, locale, "millisecond");
  return ms < 120_000 ? formatNumber(ms / 1000, locale, "second") : formatNumber(ms / 60_000, locale, "minute");
}

const sizeUnits = ["B", "KB", "MB", "GB", "TB"];

/** Sizes go by 1,024, as the server's limits do, so that a limit of 50 MiB reads "50 MB". */
export function formatSize(bytes: number, locale: Locale): string {
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), sizeUnits.length - 1);
  return `${formatNumber(bytes / 1024 ** power, locale)} ${sizeUnits[power]}`;
}
