// Headers, Request and Response. A body is held whole, so there are no streams.

import { toBytes } from "../engine.js";
import { AbortSignal } from "./abort.js";
import { bytesOf, TextDecoder } from "./encoding.js";
import { URLSearchParams } from "./query.js";
import { URL } from "./url.js";

type HeadersInit = Iterable<Iterable<unknown>> | Record<string, unknown>;

function nameOf(name: unknown): string {
  if (!/^[\w!#$%&'*+.^`|~-]+$/.test(String(name))) throw new TypeError(`"${name}" is not the name of a header`);
  return String(name).toLowerCase();
}

export class Headers {
  readonly #fields = new Map<string, string[]>();

  constructor(init: HeadersInit = []) {
    for (const [name, value] of Symbol.iterator in init ? init : Object.entries(init)) this.append(name, value);
  }

  append(name: unknown, value: unknown): void {
    const text = String(value).trim();
    if (/[\0\r\n]/.test(text)) throw new TypeError(`the header ${name} has a line break or a zero in its value`);
    this.#fields.set(nameOf(name), [...(this.#fields.get(nameOf(name)) ?? []), text]);
  }

  set(name: unknown, value: unknown): void {
    this.delete(name);
    this.append(name, value);
  }

  delete(name: unknown): void {
    this.#fields.delete(nameOf(name));
  }

  has(name: unknown): boolean {
    return this.#fields.has(nameOf(name));
  }

  get(name: unknown): string | null {
    return this.#fields.get(nameOf(name))?.join(", ") ?? null;
  }

  getSetCookie(): string[] {
    return [...(this.#fields.get("set-cookie") ?? [])];
  }

  forEach(visit: (value: string, name: string, headers: this) => void, self?: unknown): void {
    for (const [name, value] of this) visit.call(self, value, name, this);
  }

  *entries(): Generator<[string, string]> {
    for (const name of [...this.#fields.keys()].sort()) {
      for (const value of name === "set-cookie" ? this.getSetCookie() : [this.get(name) ?? ""]) yield [name, value];
    }
  }

  *keys(): Generator<string> {
    for (const [name] of this) yield name;
  }

  *values(): Generator<string> {
    for (const [, value] of this) yield value;
  }

  [Symbol.iterator](): Generator<[string, string]> {
    return this.entries();
  }
}

/** Gives a message's body without using it up. */
export let bodyOf: (message: Message) => Uint8Array<ArrayBuffer> | undefined;

class Message {
  readonly headers: Headers;
  bodyUsed = false;
  readonly #bytes?: Uint8Array<ArrayBuffer>;

  static {
    bodyOf = (message) => {
      if (message.bodyUsed) throw new TypeError("the body has been read already");
      return message.#bytes;
    };
  }

  constructor(body: unknown, headers?: HeadersInit) {
    this.headers = new Headers(headers);
    if (body instanceof ArrayBuffer || ArrayBuffer.isView(body)) {
      this.#bytes = bytesOf(body).slice();
    } else if (body !== undefined && body !== null) {
      this.#bytes = toBytes(String(body));
      const type = body instanceof URLSearchParams ? "application/x-www-form-urlencoded" : "text/plain";
      if (!this.headers.has("content-type")) this.headers.set("content-type", `${type};charset=UTF-8`);
    }
  }

  async bytes(): Promise<Uint8Array<ArrayBuffer>> {
    const bytes = bodyOf(this);
    this.bodyUsed = bytes !== undefined;
    return bytes ?? new Uint8Array();
  }

  async arrayBuffer(): Promise<ArrayBuffer> {
    return (await this.bytes()).buffer;
  }

  async text(): Promise<string> {
    return new TextDecoder().decode(await this.bytes());
  }

  async json(): Promise<unknown> {
    // A failure after an await would have only the kit on its stack.
    const { stack } = new Error();
    const text = await this.text();
    try {
      return JSON.parse(text);
    } catch (error) {
      throw Object.assign(error as Error, { stack });
    }
  }
}

export interface RequestInit {
  method?: string;
  headers?: HeadersInit;
  body?: unknown;
  redirect?: "follow" | "manual" | "error";
  signal?: AbortSignal | null;
}

export class Request extends Message {
  readonly url: string;
  readonly method: string;
  readonly redirect: NonNullable<RequestInit["redirect"]>;
  readonly signal: AbortSignal;

  constructor(input: unknown, init: RequestInit = {}) {
    const from = input instanceof Request ? input : undefined;
    super(init.body ?? (from && bodyOf(from)), init.headers ?? from?.headers);
    this.url = from?.url ?? new URL(input).href;
    this.method = (init.method ?? from?.method ?? "GET").toUpperCase();
    this.redirect = init.redirect ?? from?.redirect ?? "follow";
    this.signal = init.signal ?? from?.signal ?? new AbortSignal();
    if (bodyOf(this) && /^(GET|HEAD)$/.test(this.method)) throw new TypeError(`a ${this.method} can't have a body`);
  }

  clone(): Request {
    return new Request(this);
  }
}

interface ResponseInit {
  status?: number;
  statusText?: string;
  headers?: HeadersInit;
}

export class Response extends Message {
  readonly status: number;
  readonly statusText: string;
  url = "";
  redirected = false;

  constructor(body?: unknown, { status = 200, statusText = "", headers }: ResponseInit = {}) {
    super(body, headers);
    this.status = status;
    this.statusText = statusText;
  }

  static json(value: unknown, init: ResponseInit = {}): Response {
    const headers = new Headers(init.headers);
    if (!headers.has("content-type")) headers.set("content-type", "application/json");
    return new Response(JSON.stringify(value), { ...init, headers });
  }

  get ok(): boolean {
    return this.status >= 200 && this.status < 300;
  }

  clone(): Response {
    return Object.assign(new Response(bodyOf(this), this), { url: this.url, redirected: this.redirected });
  }
}
