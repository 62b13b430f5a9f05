/**
 * The JSON merge patch (RFC 7396) from what a form was opened with to what it now has. Only that is
 * sent, so that a form which has been open for long undoes nothing that was changed elsewhere.
 */
export function changesFrom(before: object, after: object): Record<string, unknown> {
  const [old, now] = [new Map(Object.entries(before)), new Map(Object.entries(after))];
  const changes = [...new Set([...old.keys(), ...now.keys()])].flatMap((key) => {
    const [from, to] = [old.get(key) ?? null, now.get(key) ?? null];
    if (to !== null && typeof to === "object" && !Array.isArray(to)) {
      const inner = changesFrom(from ?? {}, to);
      return Object.keys(inner).length ? [[key, inner]] : [];
    }
    return JSON.stringify(from) === JSON.stringify(to) ? [] : [[key, to]];
  });
  return Object.fromEntries(changes);
}
