import { fill, locale, words } from "../i18n";
import { formatSize } from "../i18n/format";

/** The body of an answer that is not 2xx. A proxy's has none of this. */
export interface Refusal {
  detail?: string | { message: string };
  code?: string;
  values?: Record<string, string | number>;
}

/** The words for a code in the page's language, if it has any. */
function wordsForCode(code: string | undefined, values: Refusal["values"] = {}): string | undefined {
  const known: Record<string, string> = words[locale.get()].refusals;
  if (!code || !Object.hasOwn(known, code)) return undefined;
  const shown = Object.entries(values).map(([name, value]) => [
    name,
    name.endsWith("bytes") ? formatSize(Number(value), locale.get()) : value,
  ]);
  return fill(known[code] ?? "", Object.fromEntries(shown));
}

const pluginCall = /\/api\/plugins\/[^/]+\/(actions|tools)\/[^/]+$/;

/** What to tell a person of a refusal. The server's own `detail` is English, so only an English page falls back on it. */
export function wordsFor(status: number, url: string, { detail, code, values }: Refusal): string {
  const said = typeof detail === "string" ? detail : detail?.message;
  const english = locale.get() === "en-US";
  const called = pluginCall.exec(url.split("?")[0] ?? "")?.[1];
  // A plugin's own refusal is shown as it is. An English page also gives a plugin's code the server's documented message.
  if (said && called && ((status === 422 && !code) || (english && called === "actions"))) return said;
  const { statuses } = words[locale.get()];
  const general = (statuses as Record<number, string>)[status] ?? statuses[status < 500 ? 400 : 500];
  return wordsForCode(code, values) ?? ((english && said) || general);
}
