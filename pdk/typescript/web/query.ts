import { toBytes } from "../engine.js";
import { TextDecoder } from "./encoding.js";

/** Percent-encodes what the pattern matches, which must have the flags g and u. */
export function escapeAll(text: string, pattern: RegExp): string {
  const hex = (byte: number) => `%${byte.toString(16).toUpperCase().padStart(2, "0")}`;
  return text.replace(pattern, (character) => Array.from(toBytes(character), hex).join(""));
}

/** Unlike decodeURIComponent, it never throws. */
export function unescapeAll(text: string): string {
  return text.replace(/(?:%[0-9a-f]{2})+/gi, (run) => {
    const bytes = Uint8Array.from(run.slice(1).split("%"), (hex) => Number.parseInt(hex, 16));
    return new TextDecoder("utf-8", { ignoreBOM: true }).decode(bytes);
  });
}

type Pair = [name: string, value: string];

const textOf = (value: unknown) => String(value).toWellFormed();

function parse(query: string): Pair[] {
  const parts = query.replaceAll("+", " ").split("&");
  return parts.filter(Boolean).map((part) => {
    const at = `${part}=`.indexOf("=");
    return [unescapeAll(part.slice(0, at)), unescapeAll(part.slice(at + 1))];
  });
}

/** Sets the pairs from a URL's query, and has every later change reported. */
export let bind: (params: URLSearchParams, query: string, changed: () => void) => void;

export class URLSearchParams {
  #pairs: Pair[] = [];
  #changed?: () => void;

  static {
    bind = (params, query, changed) => {
      params.#pairs = parse(query);
      params.#changed = changed;
    };
  }

  constructor(init: string | Iterable<Iterable<unknown>> | Record<string, unknown> = "") {
    if (typeof init !== "object" || init === null) {
      this.#pairs = parse(textOf(init).replace(/^\?/, ""));
      return;
    }
    for (const [...pair] of Symbol.iterator in init ? init : Object.entries(init)) {
      if (pair.length !== 2) throw new TypeError("each pair must have a name and a value");
      this.append(pair[0], pair[1]);
    }
  }

  get size(): number {
    return this.#pairs.length;
  }

  append(name: unknown, value: unknown): void {
    this.#pairs.push([textOf(name), textOf(value)]);
    this.#changed?.();
  }

  delete(name: unknown, value?: unknown): void {
    this.#pairs = this.#pairs.filter(([n, v]) => n !== textOf(name) || (value !== undefined && v !== textOf(value)));
    this.#changed?.();
  }

  set(name: unknown, value: unknown): void {
    const first = this.#pairs.find(([n]) => n === textOf(name));
    if (first) first[1] = textOf(value);
    else this.#pairs.push([textOf(name), textOf(value)]);
    if (first) this.#pairs = this.#pairs.filter((pair) => pair === first || pair[0] !== first[0]);
    this.#changed?.();
  }

  sort(): void {
    this.#pairs.sort(([a], [b]) => (a < b ? -1 : Number(a > b)));
    this.#changed?.();
  }

  get(name: unknown): string | null {
    return this.getAll(name)[0] ?? null;
  }

  getAll(name: unknown): string[] {
    const wanted = textOf(name);
    return this.#pairs.filter(([n]) => n === wanted).map(([, value]) => value);
  }

  has(name: unknown, value?: unknown): boolean {
    return this.getAll(name).some((v) => value === undefined || v === textOf(value));
  }

  forEach(visit: (value: string, name: string, params: this) => void, self?: unknown): void {
    for (const [name, value] of this) visit.call(self, value, name, this);
  }

  *entries(): Generator<Pair> {
    for (let i = 0; i < this.#pairs.length; i++) yield [...(this.#pairs[i] as Pair)];
  }

  *keys(): Generator<string> {
    for (const [name] of this) yield name;
  }

  *values(): Generator<string> {
    for (const [, value] of this) yield value;
  }

  [Symbol.iterator](): Generator<Pair> {
    return this.entries();
  }

  toString(): string {
    const encode = (text: string) => escapeAll(text, /[^\w*.\- ]/gu).replaceAll(" ", "+");
    return this.#pairs.map(([name, value]) => `${encode(name)}=${encode(value)}`).join("&");
  }
}
