// Models write mathematics between $ and $, $$ and $$, \( and \), or \[ and \]. A dollar is also
// a price or a shell's variable, and \[ an escaped bracket, so a doubtful case stays text.

import { type MarkedExtension, type Token, Tokenizer } from "marked";

export interface MathToken {
  type: "math";
  raw: string;
  text: string;
  display: boolean;
}

// The bounds keep an opening that is never closed from costing the rest of the text each time.
const dollarLines = String.raw`\$\$((?:(?!\n *\n|\$\$)[^]){1,10000})\$\$`;
const bracketLines = String.raw`\\\[((?:(?!\n *\n|\\\])[^]){1,10000})\\\]`;
const block = new RegExp(String.raw`^ {0,3}(?:${dollarLines}|${bracketLines}) *(?:\n|$)`);
const displayed = new RegExp(String.raw`^(?:${dollarLines}(?!\$)|${bracketLines})`);
const parenthesised = /^\\\(((?:(?!\\\)).){1,2000})\\\)/s;
const dollars = /^\$((?:\\.|[^\\$`\n]){1,2000})\$(?![\w${])/;
const blockOpening = /\n {0,3}(?:\$\$|\\\[)/;

/** Reports whether a text has something that only a formula would. */
function isPlainlyMath(text: string): boolean {
  return /\\[a-zA-Z]|[\^_=<>]|^\s*[a-zA-Z]\s*$|[a-zA-Z\d]\s*[+*]\s*[a-zA-Z\d]/.test(text);
}

function token(raw: string, text: string, display: boolean): MathToken {
  return { type: "math", raw, text: text.trim(), display };
}

function blockAt(source: string): MathToken | undefined {
  const [raw, inDollars, inBrackets] = block.exec(source) ?? [];
  const text = inDollars ?? inBrackets;
  if (!raw || !text?.trim()) return undefined;
  return inDollars || text.includes("\n") || isPlainlyMath(text) ? token(raw, text, true) : undefined;
}

function inlineAt(source: string, before: Token[]): MathToken | undefined {
  if (source[0] !== "$" && source[0] !== "\\") return undefined;
  const [whole, inner] = parenthesised.exec(source) ?? [];
  if (whole && inner?.trim()) return token(whole, inner, false);

  const [shown, inDollars, inBrackets] = displayed.exec(source) ?? [];
  const tex = inDollars ?? inBrackets;
  if (shown && tex && (isPlainlyMath(tex) || /^\S+$/.test(inDollars ?? ""))) return token(shown, tex, true);

  const [raw, text] = dollars.exec(source) ?? [];
  if (!raw || !text?.trim() || /[\w$]$/.test(before.at(-1)?.raw.slice(-1) ?? "")) return undefined;
  const [opensTight, closesTight] = [/^\S/.test(text), /\S$/.test(text)];
  if (opensTight !== closesTight) return undefined;
  // What lies between a price and a later dollar sign has words in it, or ends in the middle of something.
  const followsPrice = /^\d/.test(text) && /\p{L}{3}|[^ -~]|[(/,-]$/u.test(text);
  return (opensTight && !followsPrice) || isPlainlyMath(text) ? token(raw, text, false) : undefined;
}

/** Where the first formula on lines of its own begins, within the first paragraph. */
function nextBlock(source: string): number | undefined {
  const end = source.indexOf("\n\n");
  const at = source.slice(0, end < 0 ? undefined : end).search(blockOpening) + 1;
  return at > 0 && blockAt(source.slice(at)) ? at : undefined;
}

export const math: MarkedExtension = {
  extensions: [
    { name: "math", level: "block", start: nextBlock, tokenizer: blockAt },
    { name: "math", level: "inline", start: (source) => source.indexOf("$"), tokenizer: inlineAt },
  ],
  tokenizer: {
    // A formula's line of "=" or "-" does not make a heading of the sentence before it.
    lheading(source) {
      const heading = Tokenizer.prototype.lheading.call(this, source);
      return heading && (nextBlock(source) ?? Infinity) < heading.raw.length ? undefined : heading;
    },
  },
};
