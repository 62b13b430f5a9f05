import { expect, test } from "@playwright/test";
import { type Lexed, lex, lexMore, type Piece } from "../src/markdown/lex";

const lines = [
  ...["", "", "", "Some *text*", "# Title", "===", "---", "> quoted", "- item", "  - inner", "  more", "1. first"],
  ...["$$", "$x$ and $5", "[^1]: note", "see [^1]"],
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

/** A text as it is read, with each part that is not plain text as kind⟨content⟩. */
function read(tokens: Piece[]): string {
  const each = (token: Piece): string => {
    const inner =
      "tokens" in token && token.tokens ? read(token.tokens as Piece[]) : "text" in token ? token.text : token.raw;
    if (token.type === "math") return `${token.display ? "display" : "math"}⟨${token.text}⟩`;
    return ["text", "paragraph", "escape", "space", "br"].includes(token.type) ? inner : `${token.type}⟨${inner}⟩`;
  };
  return tokens.map(each).join("");
}

test("what only looks like markup stays as it was written", () => {
  for (const text of [
    ...["3~5 days or 6~8 weeks", "3~5天或6~8周", "about ~5 or ~6", "~/a and ~/b", "3~~5 or 6~~8", "好的~谢谢~"],
    ...["2*3*4 and a*b*c", "2**8 and 2**16", "(a+b)*(c+d)*2", "see __init__.py", "[Note]: important"],
    ...["$5 and $6", "$5-$6", "$5/$6", "US$5 or CA$x", "$1,000, $2,000 and $3.50", "价格$5，另一个$6。", "5$ or 6$"],
    ...["$ 5 and $ 6", "$5（约36元）或更多$", "$5 a month ($)", "$HOME/$USER", "$PATH:$HOME", "$$ or $$$"],
  ]) {
    expect(read(lex(text))).toBe(text);
  }
  expect(read(lex("~~gone~~, *this*, **that**, 是**粗体**字 and \\[1\\]"))).toBe(
    "del⟨gone⟩, em⟨this⟩, strong⟨that⟩, 是strong⟨粗体⟩字 and [1]",
  );
});

test("a bare address ends where the sentence goes on", () => {
  for (const [address, rest] of [
    ...["。下一句", "，还有", "）", "、", "；", "！", "？", "”", "…", "了解更多", ".", " 和"].map((rest) => [
      "https://example.com/a",
      rest,
    ]),
    ["https://example.com", "获取"],
    ["https://zh.wikipedia.org/wiki/北京", "。"],
    ["https://example.com/2024年?q=茶&n=1#x", "，"],
    ["https://münchen.de/café_(x)", "."],
  ]) {
    expect(read(lex(`见${address}${rest}`))).toBe(`见link⟨${address}⟩${rest}`);
  }
});

test("mathematics is found between each kind of mark", () => {
  for (const [text, want] of Object.entries({
    "$a_1$ and $b_1$, 即$x*y*z$。": "math⟨a_1⟩ and math⟨b_1⟩, 即math⟨x*y*z⟩。",
    "It costs $5 while $x$ is $ y = 2 $ or $2n$": "It costs $5 while math⟨x⟩ is math⟨y = 2⟩ or math⟨2n⟩",
    "So \\( a \\) and \\[a^2\\] and $$b$$.": "So math⟨a⟩ and display⟨a^2⟩ and display⟨b⟩.",
    "Thus:\n$$\na\n=\n- b\n$$\nDone": "Thus:display⟨a\n=\n- b⟩Done",
    "\\[\n\\{a\\} \\\\ b\n\\]": "display⟨\\{a\\} \\\\ b⟩",
    "**$x$** `$y$` \\$z$": "strong⟨math⟨x⟩⟩ codespan⟨$y$⟩ $z$",
  })) {
    expect(read(lex(text))).toBe(want);
  }
});
