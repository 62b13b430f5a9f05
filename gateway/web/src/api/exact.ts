declare global {
  interface JSON {
    rawJSON(text: string): unknown;
  }
}

/** Like JSON.parse, but a number that JavaScript would change keeps its text, which JSON.stringify writes back. */
export function parseExact(text: string): unknown {
  return JSON.parse(text, (_, value: unknown, context?: { source?: string }) =>
    typeof value === "number" && context?.source && context.source !== String(value)
      ? JSON.rawJSON(context.source)
      : value,
  );
}
