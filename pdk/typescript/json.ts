/** Is JSON.stringify, but refuses a value that it would write as {} or null, and so lose without a word. */
export function toJSON(value: unknown): string | undefined {
  const text: string | undefined = JSON.stringify(value);
  // A replacer is slow, so only a text that may have lost something gets one.
  if (text?.includes("{}") || text?.includes("null")) JSON.stringify(value, refuseLossy);
  return text;
}

/** Encodes a host function's argument. Cutting a text to length can split a surrogate pair, and the host would refuse the half. */
export function toRequest(request: object): string {
  return JSON.stringify(request, (key, value) =>
    typeof value === "string" ? value.toWellFormed() : refuseLossy(key, value),
  );
}

function refuseLossy(key: string, value: unknown): unknown {
  const lossy =
    typeof value === "object"
      ? value instanceof Map || value instanceof Set || value instanceof Promise || value instanceof ArrayBuffer
      : typeof value === "number" && !Number.isFinite(value);
  if (lossy) throw new TypeError(`${String(value)}${key && ` at "${key}"`} has no JSON form`);
  return value;
}
