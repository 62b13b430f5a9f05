// A test names the lines of this file.

interface Gone {
  fromTheScript: true;
}

export async function fail(how: string, value?: Gone) {
  await null;
  if (how === "fetch") await fetch("https://example.com/");
  if (how === "cause") throw new Error("茶 outer", { cause: new RangeError("inner") });
  return [value]
    .filter(() => true)
    .map((gone) => (gone as Gone).fromTheScript);
}
