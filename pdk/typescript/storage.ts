import { engine, frames } from "./engine.js";
import { found, must } from "./errors.js";
import { toJSON } from "./json.js";

const parsed = (text: string | undefined) => (text === undefined ? undefined : JSON.parse(text));

function checked(key: string): string {
  if (typeof key !== "string") throw new TypeError(`a key must be a string, not ${typeof key}`);
  return key;
}

/**
 * Keys and values, in the order of the keys' bytes. A call reads its own writes, and they are kept together, only if it
 * succeeds. The first use takes a lock, which is held to the end of the call. A value's type is not checked.
 */
export class Storage {
  readonly #scope: "storage" | "shared";

  constructor(scope: "storage" | "shared") {
    this.#scope = scope;
  }

  get<T = unknown>(key: string): T | undefined {
    return parsed(found(engine.text(`deerflow_${this.#scope}_get`, checked(key))));
  }

  /** Like get, but it takes no lock and waits for none. Use it before a slow request, and never to read what you then change. */
  peek<T = unknown>(key: string): T | undefined {
    return parsed(found(engine.text(`deerflow_${this.#scope}_peek`, checked(key))));
  }

  getBytes(key: string): Uint8Array<ArrayBuffer> | undefined {
    return found(engine.bytes(`deerflow_${this.#scope}_get`, checked(key)));
  }

  /** Stores a Uint8Array as it is, for getBytes, and any other value as JSON. */
  put(key: string, value: unknown): void {
    const encoded = value instanceof Uint8Array ? value : toJSON(value);
    if (encoded === undefined) throw new TypeError(`${typeof value} can't be stored; use delete to remove a key`);
    must(engine.text(`deerflow_${this.#scope}_put`, checked(key), encoded));
  }

  /** Does nothing if the key is absent. */
  delete(key: string): void {
    must(engine.text(`deerflow_${this.#scope}_delete`, checked(key)));
  }

  /** Gives the entries whose keys start with the prefix, and sort after `after`. It reads a page at a time. */
  *scan<T = unknown>(prefix = "", { after = "" } = {}): Generator<[key: string, value: T], undefined> {
    for (const [key, value] of this.#entries(prefix, after, "")) yield [key, JSON.parse(engine.decode(value))];
  }

  /** Like scan, but it reads no values. */
  *keys(prefix = "", { after = "" } = {}): Generator<string, undefined> {
    for (const [key] of this.#entries(prefix, after, '{"keys_only":true}')) yield key;
  }

  *#entries(prefix: string, after: string, options: string): Generator<[string, Uint8Array]> {
    for (let cursor = checked(after), more = true; more; ) {
      const page = must(engine.bytes(`deerflow_${this.#scope}_scan`, checked(prefix), cursor, options));
      more = page[0] === 1;
      const parts = frames(page.subarray(1));
      for (const key of parts) {
        cursor = engine.decode(key);
        yield [cursor, parts.next().value as Uint8Array];
      }
    }
  }
}

/** The calling user's own storage. No other user's can be named. */
export const storage = new Storage("storage");

/** The storage that all users share. It needs `permissions.sharedStorage`. */
export const sharedStorage = new Storage("shared");
