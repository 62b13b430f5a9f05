import { expect, test } from "@playwright/test";
import { type Lexed, lex, lexMore } from "../src/markdown/lex";

const lines = [
  ...["", "", "", "Some *text*", "# Title", "===", "---", "> quoted", "- item", "  - inner", "  more", "1. first"],
  ...["```", "```go", "    indented", "| a | b |", "|---|---|", "<div>", "</div>", "<!--", "-->", "注意", "crlf\r"],
];

test("a text lexed piece by piece is the same as one lexed whole", () => {
  let seed = 1;
  function below(limit: number): number {
    seed = (seed * 48271) % 0x7fffffff;
    return seed % limit;
  }
  for (let round = 0; round < 300; round++) {
    const whole = Array.from({ length: 25 }, () => lines[below(lines.length)]).join("\n");
    let lexed: Lexed | undefined;
    for (let end = 0; end < whole.length; ) {
      end += 1 + below(8);
      lexed = lexMore(lexed, whole.slice(0, end));
    }
    expect([...(lexed?.blocks ?? [])], JSON.stringify(whole)).toEqual([...lex(whole)]);
  }
});

test("the blocks that a reply has finished are not lexed again", () => {
  const start = lexMore(undefined, "One\n\nTwo\n\nThree\n\nFour");
  expect(lexMore(start, `${start.text} more`).blocks[0]).toBe(start.blocks[0]);
  expect(
    lexMore(start, "Another")
      .blocks.map(({ raw }) => raw)
      .join(),
  ).toBe("Another");
});
