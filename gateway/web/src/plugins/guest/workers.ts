// A document of no origin may start a worker only from a blob. So a worker at a URL starts as a blob
// that loads it, under the frame's own policy.

/** Runs in the worker, as text, so it can use nothing from this file. */
function boot(url: string, isModule: boolean, load: (url: string) => Promise<unknown>): void {
  const scope = self as unknown as { importScripts(...urls: string[]): void };
  const [fetchAt, importAt] = [fetch.bind(self), scope.importScripts.bind(self)];
  // A relative URL would otherwise start at the blob.
  self.fetch = (input, init) => fetchAt(typeof input === "string" ? new URL(input, url) : input, init);
  scope.importScripts = (...urls) => importAt(...urls.map((relative) => new URL(relative, url).href));
  if (!isModule) {
    importAt(url);
    return;
  }
  // Messages wait until the module has set its handlers, as they do for a module worker.
  const early: MessageEvent[] = [];
  function keep(event: MessageEvent): void {
    event.stopImmediatePropagation();
    early.push(event);
  }
  addEventListener("message", keep);
  load(url).then(() => {
    removeEventListener("message", keep);
    for (const { data, ports } of early) dispatchEvent(new MessageEvent("message", { data, ports: [...ports] }));
  }, reportError);
}

export function allowWorkers(): void {
  window.Worker = class extends Worker {
    constructor(script: string | URL, options?: WorkerOptions) {
      const url = new URL(script, location.href).href;
      const isModule = options?.type === "module";
      if (!isModule && /^(blob|data):/.test(url)) {
        super(url, options);
        return;
      }
      const source = `(${boot})(${JSON.stringify(url)}, ${isModule}, (url) => import(url))`;
      const blob = URL.createObjectURL(new Blob([source], { type: "text/javascript" }));
      super(blob, { ...options, type: "classic" });
      URL.revokeObjectURL(blob);
    }
  };
}
