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

export interface Lexed {
  text: string;
  blocks: MarkedToken[];
}

/**
 * Lexes a text that has grown, from its last blocks only, so that each piece of a long reply costs no
 * more than one of a short reply. A [reference] and its definition may miss each other.
 */
export function lexMore(before: Lexed | undefined, text: string): Lexed {
  const open = 4; // two blocks with the space after each: a new line can still join them
  const tail = before?.blocks.slice(-open).reduce((raw, block) => raw + block.raw, "") ?? "";
  if (!before?.text.endsWith(tail) || !text.startsWith(before.text)) return { text, blocks: lex(text) };
  return { text, blocks: [...before.blocks.slice(0, -open), ...lex(text.slice(before.text.length - tail.length))] };
}

/** Resolves references such as "&amp;", which the lexer leaves as they are. */
export function decodeEntities(text: string): string {
  return text.replace(/&\w{2,31};/g, (entity) => new DOMParser().parseFromString(entity, "text/html").body.textContent);
}
