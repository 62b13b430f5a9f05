// The part of the web platform that a back end has, besides what the engine brings.

import { engine } from "../engine.js";
import { describe, show } from "../errors.js";
import { addTimer, clearTimer } from "../loop.js";
import { AbortController, AbortSignal } from "./abort.js";
import { structuredClone } from "./clone.js";
import { bytesOf, TextDecoder, TextEncoder } from "./encoding.js";
import { fetch } from "./fetch.js";
import { Headers, Request, Response } from "./messages.js";
import { URLSearchParams } from "./query.js";
import { URL } from "./url.js";

function logAt(level: string) {
  const text = (value: unknown) => (value instanceof Error ? describe(value) : show(value));
  return (...values: unknown[]) => {
    if (typeof values[0] === "string" && values.length > 1) {
      const rest = values.splice(1);
      values = [values[0].replace(/%[sdifoO]/g, (mark) => (rest.length ? text(rest.shift()) : mark)), ...rest];
    }
    engine.text("deerflow_log", level, values.map(text).join(" ").toWellFormed());
  };
}

const [debug, info, warn, error] = [logAt("debug"), logAt("info"), logAt("warn"), logAt("error")];
const assert = (holds: unknown, ...values: unknown[]) => void (holds || error("Assertion failed:", ...values));

function getRandomValues<T extends ArrayBufferView>(array: T): T {
  if (!ArrayBuffer.isView(array) || /^(Float|DataView)/.test(array.constructor.name)) {
    throw new DOMException("it fills only an array of integers", "TypeMismatchError");
  }
  if (array.byteLength > 65536) throw new DOMException("it fills at most 65536 bytes", "QuotaExceededError");
  engine.randomBytes(bytesOf(array));
  return array;
}

function randomUUID(): string {
  const bytes = getRandomValues(new Uint8Array(16));
  bytes[6] = ((bytes[6] as number) & 0x0f) | 0x40;
  bytes[8] = ((bytes[8] as number) & 0x3f) | 0x80;
  const hex = Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
  return hex.replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
}

function timer(repeats: boolean) {
  return (run: (...args: unknown[]) => void, delay?: number, ...args: unknown[]) => {
    if (typeof run !== "function") throw new TypeError("a timer needs a function");
    return addTimer(() => run(...args), delay, repeats);
  };
}

Object.assign(globalThis, {
  self: globalThis,
  // zod compiles a validator at its first use, which here is every use, since each call starts from the snapshot.
  __zod_globalConfig: { jitless: true },
  console: { debug, trace: debug, log: info, info, dir: info, table: info, warn, error, assert },
  crypto: { getRandomValues, randomUUID },
  setTimeout: timer(false),
  setInterval: timer(true),
  clearTimeout: clearTimer,
  clearInterval: clearTimer,
  AbortController,
  AbortSignal,
  fetch,
  Headers,
  Request,
  Response,
  structuredClone,
  TextDecoder,
  TextEncoder,
  URL,
  URLSearchParams,
});

// The default of ten frames is often used up inside a library, before any of the author's.
Object.assign(Error, { stackTraceLimit: 32 });
