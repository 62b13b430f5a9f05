import type { Locale } from ".";

export function formatDate(time: string, locale: Locale): string {
  const date = new Date(time);
  return Number.isNaN(date.getTime()) ? "" : date.toLocaleDateString(locale, { dateStyle: "medium" });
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

export function formatSize(bytes: number, locale: Locale): string {
  if (bytes < 1000) return `${bytes} B`;
  return bytes < 1e6 ? formatNumber(bytes / 1000, locale, "kilobyte") : formatNumber(bytes / 1e6, locale, "megabyte");
}
