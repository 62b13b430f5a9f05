import { action, HostError, type Infer, InvalidInput, type Storage, s, sharedStorage, storage } from "deerflow";

const operation = s.object({
  do: s.string(),
  key: s.optional(s.string()),
  value: s.optional(s.unknown()),
  after: s.optional(s.string()),
  count: s.optional(s.integer()),
});

/** How a handler reports an error that it could deal with. */
export function fault(error: unknown) {
  if (error instanceof DOMException && error.name === "TimeoutError") return { error: "timeout" };
  return { error: error instanceof HostError ? error.kind.replace("_", " ") : "failed" };
}

/** Gives a value, or the fault in its place. */
export function orFault(work: () => unknown): unknown {
  try {
    return work();
  } catch (error) {
    return fault(error);
  }
}

export const seconds = (time: Date) => Math.floor(time.getTime() / 1000);

function apply(scope: Storage, { do: verb, key = "", value, after, count = 0 }: Infer<typeof operation>) {
  switch (verb) {
    case "get":
      return scope.get(key);
    case "peek":
      return scope.peek(key);
    case "put":
      return scope.put(key, value);
    case "delete":
      return scope.delete(key);
    case "put_bytes":
      return scope.put(key, new Uint8Array(count));
    case "get_bytes":
      return scope.getBytes(key)?.length;
    case "fill":
      for (let i = 0; i < count; i++) scope.put(key + String(i).padStart(4, "0"), i);
      return null;
    case "scan":
      return [...scope.scan(key, { after })];
    default: {
      const keys = [...scope.keys(key, { after })];
      return [keys.length, keys.at(-1) ?? ""];
    }
  }
}

export const store = action({
  // biome-ignore lint/suspicious/noThenProperty: The suite names it, and it is no function.
  input: s.object({ shared: s.optional(s.boolean()), ops: s.array(operation), then: s.optional(s.string()) }),
  run({ shared, ops, then }) {
    const results = ops.map((op) => {
      try {
        return apply(shared ? sharedStorage : storage, op);
      } catch (error) {
        return fault(error);
      }
    });
    if (then === "refuse") throw new InvalidInput("refused on purpose");
    if (then === "fail") throw new Error("failed on purpose");
    // JavaScript has no panic apart from an exception, whose name leads its text.
    if (then === "panic") throw Object.assign(new Error("panicked on purpose"), { name: "panic" });
    return results;
  },
});
