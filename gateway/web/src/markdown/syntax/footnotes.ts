import type { MarkedExtension, Token } from "marked";

export type FootnoteToken =
  | { type: "footnote"; raw: string; label: string; tokens: Token[] }
  | { type: "footnoteMark"; raw: string; label: string };

const label = String.raw`\[\^([^\]\s]{1,40})\]`;
/** A note goes on over the indented lines that follow it. */
const note = new RegExp(String.raw`^ {0,3}${label}: *(.*(?:\n(?: {2,}|\t)\S.*)*)(?:\n|$)`);
const noteOpening = new RegExp(String.raw`\n {0,3}${label}:`);
const mark = new RegExp(String.raw`^${label}(?!\(https?:)`);

export const footnotes: MarkedExtension = {
  extensions: [
    {
      name: "footnote",
      level: "block",
      start(source) {
        const end = source.indexOf("\n\n");
        const at = source.slice(0, end < 0 ? undefined : end).search(noteOpening);
        return at < 0 ? undefined : at + 1;
      },
      tokenizer(source): FootnoteToken | undefined {
        const [raw, label, text = ""] = note.exec(source) ?? [];
        if (!raw || !label) return undefined;
        return { type: "footnote", raw, label, tokens: this.lexer.inline(text.replace(/\n\s+/g, "\n")) };
      },
    },
    {
      name: "footnoteMark",
      level: "inline",
      tokenizer(source): FootnoteToken | undefined {
        const [raw, label] = mark.exec(source) ?? [];
        return raw && label ? { type: "footnoteMark", raw, label } : undefined;
      },
    },
  ],
};
