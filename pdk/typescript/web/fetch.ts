// fetch. Requests wait until no promise can go on, and then go to the host as one batch, which it sends concurrently.

import { engine, type Failure, framed, frames, toBytes } from "../engine.js";
import { HostError } from "../errors.js";
import { defer, runDueTimers } from "../loop.js";
import { deadlines } from "./abort.js";
import { bodyOf, Request, type RequestInit, Response } from "./messages.js";

const MAX_BATCH = 32;
const TIMED_OUT = 6;

interface Waiting {
  request: Request;
  resolve(response: Response): void;
  reject(reason: unknown): void;
  /** That of the call to fetch, for an error that comes later. */
  stack?: string;
}

const waiting: Waiting[] = [];

export function fetch(input: unknown, init?: RequestInit): Promise<Response> {
  const { stack } = new Error();
  return new Promise((resolve, reject) => {
    const request = new Request(input, init);
    request.signal.throwIfAborted();
    request.signal.addEventListener("abort", () => reject(request.signal.reason));
    waiting.push({ request, resolve, reject, stack });
    defer(send);
  });
}

function send(): void {
  const batch = waiting.splice(0, MAX_BATCH).filter(({ request }) => !request.signal.aborted);
  if (waiting.length) defer(send);
  if (!batch.length) return;
  const reply = engine.bytes("deerflow_fetch", framed(batch.flatMap(({ request }) => partsOf(request))));
  // A signal whose time passed meanwhile aborts its request now, before that is settled.
  runDueTimers();
  const parts = Array.isArray(reply) ? [] : [...frames(reply)];
  for (const [i, { request, resolve, reject, stack }] of batch.entries()) {
    const [head, body] = [parts[2 * i] as Uint8Array, parts[2 * i + 1]];
    const refusal: Failure = Array.isArray(reply) ? reply : [head[0] as number, engine.decode(head.subarray(1))];
    try {
      if (refusal[0] === TIMED_OUT && deadlines.has(request.signal)) throw new DOMException(refusal[1], "TimeoutError");
      if (refusal[0] !== 0) throw new HostError(refusal);
      resolve(responseOf(request, JSON.parse(refusal[1]), body));
    } catch (error) {
      reject(Object.defineProperty(error, "stack", { value: stack }));
    }
  }
}

function partsOf(request: Request): Uint8Array[] {
  const deadline = deadlines.get(request.signal);
  const head = {
    method: request.method,
    url: request.url,
    headers: Object.fromEntries(Array.from(request.headers, ([name, value]) => [name, [value]])),
    timeout_ms: deadline === undefined ? undefined : Math.max(1, Math.ceil(deadline - performance.now())),
    no_redirect: request.redirect !== "follow",
  };
  return [toBytes(JSON.stringify(head)), bodyOf(request) ?? new Uint8Array()];
}

interface Head {
  status: number;
  url: string;
  headers: Record<string, string[]> | null;
}

function responseOf(request: Request, { status, url, headers }: Head, body?: Uint8Array): Response {
  if (request.redirect === "error" && [301, 302, 303, 307, 308].includes(status)) {
    throw new TypeError(`${url} answered with a redirect`);
  }
  const fields = Object.entries(headers ?? {}).flatMap(([name, values]) => values.map((value) => [name, value]));
  // The query is left out because the host changes one that holds a secret.
  const place = (address: string) => address.replace(/[?#].*/s, "");
  return Object.assign(new Response(body, { status, headers: fields }), {
    url,
    redirected: place(url) !== place(request.url),
  });
}
