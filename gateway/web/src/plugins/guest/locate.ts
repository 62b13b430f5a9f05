// A browser's error for a module that fails to load names neither the file at fault nor its line.

/** The part of a URL before the path of a plugin's file, in a frame or in the page. */
const beforeFile = /^.*?\/api\/(plugin-assets\/[^/]+\/[^/]+|plugins\/[^/]+\/assets\/[^/]+|plugins\/modules\/[^/]+)\//;

/** The page knows an inline module by its revision, and a frame as module.mjs. */
const inlineModule = /^[0-9a-f]{64}\.mjs$/;

/** Imports a plugin's entry. If that fails, the error says where. */
export async function importEntry(entry: string): Promise<{ default?: unknown }> {
  const folder = beforeFile.exec(new URL(entry, location.href).href)?.[0];
  const loads: PerformanceEntry[] = [];
  const observer = new PerformanceObserver((list) => loads.push(...list.getEntries()));
  observer.observe({ type: "resource" });
  try {
    return await import(/* @vite-ignore */ entry);
  } catch (error) {
    if (!folder) throw error;
    // The browser may record a load just after it has failed the import.
    if (error instanceof TypeError) await new Promise((resolve) => setTimeout(resolve, 100));
    const missing = ([...loads, ...observer.takeRecords()] as PerformanceResourceTiming[])
      .filter(({ name, responseStatus }) => name.startsWith(folder) && responseStatus === 404)
      .map(({ name }) => decodeURI(name.slice(folder.length)));
    const placed = withPlace(error);
    if (placed !== error || !missing.length || entry.endsWith(`/${missing[0]}`)) throw placed;
    throw new Error(`${missing.join(", ")} is imported, and is not in the plugin's manifest.`, { cause: error });
  } finally {
    observer.disconnect();
  }
}

/**
 * Puts the plugin's file and line before an error's message, if the browser knows them.
 * For a syntax error they are not in the stack, and only an error event has them.
 */
export function withPlace(error: unknown): unknown {
  if (!(error instanceof Error)) return error;
  let place = "";
  function read(event: ErrorEvent): void {
    event.preventDefault();
    event.stopImmediatePropagation();
    const file = event.filename.replace(beforeFile, "");
    const name = decodeURI(file).replace(inlineModule, "module.mjs");
    if (file !== event.filename && event.lineno) place = `${name}:${event.lineno}`;
  }
  addEventListener("error", read, { capture: true });
  reportError(error);
  removeEventListener("error", read, { capture: true });
  return place ? new Error(`${place}: ${error.message}`, { cause: error }) : error;
}
