type Methods<T> = { [Name in keyof T]: (...args: never[]) => Promise<unknown> };

interface Waiting {
  resolve: (value: unknown) => void;
  reject: (error: unknown) => void;
}

/**
 * Answers the other end of a port with the methods of `own`, and returns a stand-in for that end's
 * methods. Once the signal is aborted the port is closed, and every call rejects.
 */
export function connect<Other extends Methods<Other>>(port: MessagePort, own: object, signal?: AbortSignal): Other {
  const methods = new Map<unknown, (...args: unknown[]) => unknown>(Object.entries(own));
  const waiting = new Map<unknown, Waiting>();
  let lastId = 0;

  async function answer(id: unknown, name: unknown, args: unknown): Promise<void> {
    try {
      const method = methods.get(name);
      if (!method || !Array.isArray(args) || args.length > 3) throw new Error("There is no such request.");
      port.postMessage({ id, value: await method(...args) });
    } catch (error) {
      const { status } = Object(error);
      const message = error instanceof Error ? error.message : String(error);
      port.postMessage({ id, error: message, status: typeof status === "number" ? status : undefined });
    }
  }

  port.onmessage = ({ data }: MessageEvent<unknown>) => {
    const { id, name, args, value, error, status } = Object(data);
    if (typeof id !== "number") return;
    if (name !== undefined) return answer(id, name, args);
    if (typeof error === "string") {
      waiting.get(id)?.reject(Object.assign(new Error(error.slice(0, 500)), typeof status === "number" && { status }));
    } else {
      waiting.get(id)?.resolve(value);
    }
    waiting.delete(id);
  };
  signal?.addEventListener("abort", () => {
    port.close();
    for (const { reject } of waiting.values()) reject(signal.reason);
  });

  const call = (name: string | symbol, args: unknown[]): Promise<unknown> =>
    new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      port.postMessage({ id: ++lastId, name, args });
      waiting.set(lastId, { resolve, reject });
    });
  // Without "then", or awaiting the stand-in would be a call.
  return new Proxy({} as Other, { get: (_, name) => name !== "then" && ((...args: unknown[]) => call(name, args)) });
}
