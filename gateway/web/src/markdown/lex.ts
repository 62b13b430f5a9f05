import { Marked, type MarkedToken, type TokenizerExtension } from "marked";

/** Beyond this, parsing at every frame of a stream would stall the page. */
const maxLength = 200_000;

// CommonMark wants a space after "**注意：**", and Chinese has none.
const chineseBold: TokenizerExtension = {
  name: "strong",
  level: "inline",
  tokenizer(source) {
    const [raw, text] = /^\*\*([^\s*][^*`\n]{0,500})\*\*/.exec(source) ?? [];
    if (!raw || !text || !/^[“‘（《「『【]|[”’）》」』】。，、：；！？]$/.test(text)) return undefined;
    return { type: "strong", raw, text, tokens: this.lexer.inlineTokens(text) };
  },
};

const marked = new Marked({ gfm: true, breaks: true, extensions: [chineseBold] });

/** A text's blocks. One that is too long or too deeply nested to parse is a block of code. */
export function lex(text: string): MarkedToken[] {
  try {
    if (text.length <= maxLength) return marked.lexer(text) as MarkedToken[];
  } catch {
    // The stack overflowed.
  }
  return [{ type: "code", raw: text, text }];
}

/** Resolves references such as "&amp;", which the lexer leaves as they are. */
export function decodeEntities(text: string): string {
  return text.replace(/&\w{2,31};/g, (entity) => new DOMParser().parseFromString(entity, "text/html").body.textContent);
}
