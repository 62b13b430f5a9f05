import { expect, test } from "@playwright/test";
import { decode, detectEncoding } from "../src/files/encoding";
import { columnName, readCsv, readWorkbook } from "../src/files/tables";

const cells = (text: string, cut = false): string[][] => readCsv(text, cut).map((row) => row.cells);

test("a text's encoding is found from its bytes", () => {
  const text = "name,城市\r\nAnn,北京\r\n";
  const wide = (text: string): Buffer => Buffer.from(text, "utf16le");
  const saved = [text, `\ufeff${text}`].flatMap((each) => [Buffer.from(each), wide(each), wide(each).swap16()]);
  for (const bytes of saved) expect(decode(bytes, detectEncoding(bytes) ?? "", false)).toBe(text);
  expect(detectEncoding(Buffer.from(text).subarray(0, 9))).toBe("utf-8");
  expect(detectEncoding(Buffer.from("Müller;Zürich;café", "latin1"))).toBe("windows-1252");
  expect(detectEncoding(Buffer.from(`${"a,b\n".repeat(100)}\0`))).toBe("utf-8");
  for (const binary of ["0001", "504b0304140000000800", "01000200030004000500"]) {
    expect(detectEncoding(Buffer.from(binary, "hex"))).toBeUndefined();
  }
});

test("the separator is the one that fits", () => {
  expect(cells("a;b\n1,5;2,5\n")).toEqual([
    ["a", "b"],
    ["1,5", "2,5"],
  ]);
  expect(cells("a,b\nx;y,z\r\n")).toEqual([
    ["a", "b"],
    ["x;y", "z"],
  ]);
  expect(cells("sep=|\na,b|c")).toEqual([["a,b", "c"]]);
  expect(cells("one\rtwo")).toEqual([["one"], ["two"]]);
  expect(cells("a,b\n1,2\n3,", true)).toHaveLength(2);
  expect(cells("")).toEqual([]);
  expect([0, 25, 26, 701, 702].map(columnName)).toEqual(["A", "Z", "AA", "ZZ", "AAA"]);
});

test("any cells come back as they were written, from CSV and from a workbook's text", () => {
  const pieces = ["a", "1,5", ";", '"', "\n", "\n\n## Sheet: x\n", " ", "[x]", "中", "\t"];
  let seed = 1;
  function below(limit: number): number {
    seed = (seed * 48271) % 0x7fffffff;
    return seed % limit;
  }
  for (let round = 0; round < 300; round++) {
    const cell = (): string => Array.from({ length: below(4) }, () => pieces[below(pieces.length)]).join("");
    const table = [["h1", "h2", "h3"], ...Array.from({ length: 5 }, () => [cell(), cell(), cell()])];
    const write = (separator: string): string => {
      const quote = (text: string): string =>
        /["\n]/.test(text) || text.includes(separator) ? `"${text.replaceAll('"', '""')}"` : text;
      return table.map((row) => `${row.map(quote).join(separator)}\n`).join("");
    };
    for (const separator of [",", ";", "\t"]) expect(cells(write(separator)), write(separator)).toEqual(table);
    const [sheet, ...others] = readWorkbook(`## Sheet: S\n[Comment on A1: "one\ntwo]\n${write(",")}`, false);
    expect([sheet?.rows.map((row) => row.cells), sheet?.notes.length, others]).toEqual([table, 1, []]);
  }
});
