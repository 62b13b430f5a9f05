// The event loop. A call has one thread, and the host's functions block it, so the loop runs only inside settle.

import { engine } from "./engine.js";

interface Timer {
  due: number;
  run: () => void;
  /** The period of an interval. */
  every?: number;
}

const timers = new Map<number, Timer>();
let lastTimer = 0;
/** Work for the host that waits until no promise can go on, so that what was started together is sent together. */
let deferred: (() => void) | undefined;
const unhandled = new Map<Promise<unknown>, unknown>();
let anyRejected = false;

export function defer(work: () => void): void {
  deferred = work;
}

export function addTimer(run: () => void, delay: unknown, repeats: boolean): number {
  const ms = Math.max(0, Number(delay) || 0);
  timers.set(++lastTimer, { due: performance.now() + ms, run, every: repeats ? ms : undefined });
  return lastTimer;
}

export function clearTimer(id?: number): void {
  timers.delete(Number(id));
}

/** A timer that start-up leaves would otherwise fire in every call. */
export function forgetTimers(): void {
  timers.clear();
}

export function trackRejection(promise: Promise<unknown>, reason: unknown, handled: boolean): void {
  anyRejected = true;
  if (handled) unhandled.delete(promise);
  else unhandled.set(promise, reason);
}

/** Runs the timers that are due, the earliest first, and gives when the next one is. */
export function runDueTimers(stop = () => false): number {
  const now = performance.now();
  const due = [...timers].filter(([, timer]) => timer.due <= now).sort(([, a], [, b]) => a.due - b.due);
  for (const [id, timer] of due) {
    if (stop()) break;
    if (!timers.has(id)) continue;
    if (timer.every === undefined) timers.delete(id);
    else timer.due = now + timer.every;
    timer.run();
    engine.runJobs();
  }
  let next = Number.POSITIVE_INFINITY;
  for (const timer of timers.values()) next = Math.min(next, timer.due);
  return next;
}

/**
 * Gives a value, or what it comes to if it is a promise. Every request that was started is sent, and timers that are
 * left never fire. A rejection that nothing has handled by the end is thrown, so that a forgotten await loses no error.
 */
export function settle(value: unknown): unknown {
  engine.runJobs();
  if (deferred || typeof (value as PromiseLike<unknown> | undefined)?.then === "function") value = runUntil(value);
  if (anyRejected) for (const reason of unhandled.values()) throw reason;
  return value;
}

function runUntil(promise: unknown): unknown {
  let outcome: { value: unknown } | { reason: unknown } | undefined;
  Promise.resolve(promise).then(
    (value) => (outcome = { value }),
    (reason) => (outcome = { reason }),
  );
  for (;;) {
    engine.runJobs();
    if (outcome && "reason" in outcome) throw outcome.reason;
    if (deferred) {
      const work = deferred;
      deferred = undefined;
      work();
    } else if (outcome) {
      return outcome.value;
    } else {
      const wait = runDueTimers(() => outcome !== undefined) - performance.now();
      if (outcome || deferred) continue;
      if (timers.size === 0) throw "it awaits a promise that nothing will resolve";
      if (wait > 0) engine.sleep(Math.ceil(Math.min(wait, 60_000) * 1000));
    }
  }
}
