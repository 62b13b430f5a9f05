// Where Markdown's rules would change what a sentence says, these keep it as it was written.
// A tokenizer that gives false leaves the choice to the library's own, and one that gives undefined refuses.

import { type MarkedExtension, Tokenizer, type TokenizerExtension } from "marked";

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

// "__init__" is a name, and not bold.
const pythonName: TokenizerExtension = {
  name: "pythonName",
  level: "inline",
  tokenizer(source) {
    const [raw] = /^__[a-z][a-z_]{0,40}__/.exec(source) ?? [];
    return raw ? { type: "text", raw, text: raw } : undefined;
  },
};

const cjk = String.raw`[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}]`;

/**
 * A bare address, up to what can only be the sentence around it: punctuation that is not ASCII, or CJK
 * text in the host or straight after a Latin letter. A path such as /wiki/北京 stays whole.
 */
const bareAddress = new RegExp(
  String.raw`^(?:(?:https?|ftp)://|www\.)[\w.:@\[\]-]*(?:(?:[/?#]|(?!${cjk})\p{L})(?:(?![A-Za-z]${cjk})[^\s\u2010-\u2027\u3000-\u3004\u3008-\u303f\uff00-\uff65«»])*[A-Za-z]?)?`,
  "iu",
);

export const prose: MarkedExtension = {
  extensions: [chineseBold, pythonName],
  tokenizer: {
    // "3~5 days or 6~8 weeks" has two ranges, and so has "3~~5".
    del: (source, _, before = "") =>
      source.startsWith("~~") && !/\d~~\d/.test(before + source.slice(0, 3)) ? false : undefined,
    // "2*3*4" and "2**8" are arithmetic.
    emStrong: (source, _, before = "") => (/[\w)*]/.test(before) && /^\*{1,2}[\w(]/.test(source) ? undefined : false),
    url(source) {
      const [address] = bareAddress.exec(source) ?? [];
      return address ? Tokenizer.prototype.url.call(this, address) : false;
    },
    // "[Note]: important" would define a link, and so vanish.
    def: (source) => (/^ {0,3}\[[^\]\n]+\]:\s*<?(?:[a-z][a-z\d+.-]*:|[/#])/i.test(source) ? false : undefined),
  },
};
