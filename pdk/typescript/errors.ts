import { engine, type Failure } from "./engine.js";

/** A fault in the caller's input, whose text goes only to the log. An action that throws it answers 422; any other error is a 502. */
export class InvalidInput extends Error {
  override name = "InvalidInput";
}

/** An InvalidInput whose text is public: the page gets it as the error's message, and the model as the tool's result. */
export class Refusal extends InvalidInput {
  override name = "Refusal";
}

const KINDS = ["failed", "failed", "malformed", "denied", "limit", "not_found", "timeout"] as const;

/** The host's refusal or failure, in any of its functions. */
export class HostError extends Error {
  override name = "HostError";
  /** "denied" is the use of something that the plugin has not both asked for and been granted. */
  readonly kind: (typeof KINDS)[number];

  constructor([status, message]: Failure) {
    super(message);
    this.kind = KINDS[status] ?? "failed";
  }
}

/** Gives the value of a reply, or throws its refusal. */
export function must<T extends string | Uint8Array>(reply: T | Failure): T {
  if (Array.isArray(reply)) throw new HostError(reply);
  return reply;
}

const NOT_FOUND = 5;

/** Is must, but gives undefined for something that does not exist. */
export function found<T extends string | Uint8Array>(reply: T | Failure): T | undefined {
  return Array.isArray(reply) && reply[0] === NOT_FOUND ? undefined : must(reply);
}

/** Gives what was thrown as text, with the places in the author's own files. */
export function describe(thrown: unknown, depth = 0): string {
  if (!(thrown instanceof Error)) return show(thrown);
  let text = `${thrown.name}: ${thrown.message}`;
  const locate = locator();
  for (const [, name, line, column] of String(thrown.stack).matchAll(/at (?:(.*) \()?plugin\.js:(\d+):(\d+)/g)) {
    const place = locate(Number(line), Number(column));
    if (place) text += !name || name === "<anonymous>" ? `\n\tat ${place}` : `\n\tat ${name} (${place})`;
  }
  return thrown.cause === undefined || depth === 3 ? text : `${text}\ncaused by ${describe(thrown.cause, depth + 1)}`;
}

/** Gives any value as text, and never throws. */
export function show(value: unknown): string {
  const plain = (_: string, item: unknown) => {
    if (item instanceof Map || item instanceof Set) return [...item];
    return typeof item === "bigint" || item instanceof Error || item instanceof RegExp ? String(item) : item;
  };
  try {
    return typeof value === "object" ? JSON.stringify(value, plain) : String(value);
  } catch {
    return "[an object that has no JSON form]";
  }
}

/**
 * Reads the tables that the build wrote. plugin.lines has four numbers for each stretch of plugin.js, in order:
 * the line and column at which it starts, an index of plugin.files, and the line there. The kit's own files have no name.
 */
function locator(): (line: number, column: number) => string {
  const table = new Uint32Array(must(engine.bytes("file", "plugin.lines")).buffer);
  const names: string[] = JSON.parse(must(engine.text("file", "plugin.files")));
  const cell = (row: number, index: number) => table[4 * row + index] ?? 0;
  return (line, column) => {
    let low = 0;
    for (let high = table.length / 4; high - low > 1; ) {
      const middle = (low + high) >> 1;
      if ((cell(middle, 0) - line || cell(middle, 1) - column) <= 0) low = middle;
      else high = middle;
    }
    const name = names[cell(low, 2)];
    return name ? `${name}:${cell(low, 3)}` : "";
  };
}
