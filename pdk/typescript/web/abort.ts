import { addTimer } from "../loop.js";

type Listener = (event: { type: "abort"; target: AbortSignal }) => void;

/** When each signal from AbortSignal.timeout aborts. A request blocks the call, so fetch hands that time to the host. */
export const deadlines = new WeakMap<AbortSignal, number>();

let abort: (signal: AbortSignal, reason: unknown) => void;

export class AbortSignal {
  aborted = false;
  reason: unknown;
  onabort: Listener | null = null;
  readonly #listeners = new Set<Listener>();

  static {
    abort = (signal, reason) => {
      if (signal.aborted) return;
      signal.aborted = true;
      signal.reason = reason === undefined ? new DOMException("it was aborted", "AbortError") : reason;
      for (const listener of [signal.onabort, ...signal.#listeners]) listener?.({ type: "abort", target: signal });
    };
  }

  static abort(reason?: unknown): AbortSignal {
    const signal = new AbortSignal();
    abort(signal, reason);
    return signal;
  }

  static timeout(ms: number): AbortSignal {
    const signal = new AbortSignal();
    deadlines.set(signal, performance.now() + ms);
    addTimer(() => abort(signal, new DOMException(`it timed out after ${ms} ms`, "TimeoutError")), ms, false);
    return signal;
  }

  static any(signals: AbortSignal[]): AbortSignal {
    const signal = new AbortSignal();
    for (const source of signals) {
      if (source.aborted) abort(signal, source.reason);
      source.addEventListener("abort", () => abort(signal, source.reason));
      const deadline = deadlines.get(source);
      if (deadline !== undefined) deadlines.set(signal, Math.min(deadline, deadlines.get(signal) ?? deadline));
    }
    return signal;
  }

  throwIfAborted(): void {
    if (this.aborted) throw this.reason;
  }

  addEventListener(type: string, listener: Listener): void {
    if (type === "abort") this.#listeners.add(listener);
  }

  removeEventListener(type: string, listener: Listener): void {
    if (type === "abort") this.#listeners.delete(listener);
  }
}

export class AbortController {
  readonly signal = new AbortSignal();

  abort(reason?: unknown): void {
    abort(this.signal, reason);
  }
}
