import { Marked, type MarkedToken } from "marked";
import { type FootnoteToken, footnotes } from "./syntax/footnotes";
import { type MathToken, math } from "./syntax/math";
import { prose } from "./syntax/prose";

export type Piece = MarkedToken | MathToken | FootnoteToken;

/** Beyond this, parsing at every frame of a stream would stall the page. */
const maxLength = 200_000;

const marked = new Marked({ gfm: true, breaks: true }, prose, math, footnotes);

/** A text's blocks. One that is too long or too deeply nested to parse is a block of code. */
export function lex(text: string): Piece[] {
  try {
    if (text.length <= maxLength) return marked.lexer(text) as Piece[];
  } catch {
    // The stack overflowed.
  }
  return [{ type: "code", raw: text, text }];
}

export interface Lexed {
  text: string;
  blocks: Piece[];
}

/**
 * Lexes a text that has grown, from its last blocks only, so that each piece of a long reply costs no
 * more than one of a short reply. A [reference] and its definition may miss each other.
 */
export function lexMore(before: Lexed | undefined, text: string): Lexed {
  // A new line can still join the last two blocks, with the space after each. The end of a formula can join all since a blank line.
  const afterBlank = before?.blocks.toReversed().findIndex(({ type }) => type === "space") ?? 0;
  const open = afterBlank < 0 ? Infinity : Math.max(4, afterBlank + 2);
  const tail = before?.blocks.slice(-open).reduce((raw, block) => raw + block.raw, "") ?? "";
  if (!before?.text.endsWith(tail) || !text.startsWith(before.text)) return { text, blocks: lex(text) };
  return { text, blocks: [...before.blocks.slice(0, -open), ...lex(text.slice(before.text.length - tail.length))] };
}

/** Resolves references such as "&amp;", which the lexer leaves as they are. */
export function decodeEntities(text: string): string {
  return text.replace(/&\w{2,31};/g, (entity) => new DOMParser().parseFromString(entity, "text/html").body.textContent);
}
