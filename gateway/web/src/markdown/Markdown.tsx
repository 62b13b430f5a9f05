// Markdown becomes React elements, never a string of HTML. So there is nothing to sanitise:
// only the elements below can appear, and HTML in the text is shown as text.

import "./markdown.css";
import { Square, SquareCheck } from "lucide-react";
import type { Token, Tokens } from "marked";
import { createElement, Fragment, memo, type ReactNode, useRef } from "react";
import { CodeBlock } from "./CodeBlock";
import { Diagram } from "./Diagram";
import { Formula } from "./Formula";
import { Footnote, FootnoteMark, FootnotesContext } from "./footnotes";
import { decodeEntities, type Lexed, lexMore, type Piece } from "./lex";
import { Citation, Link, Picture } from "./links";

const maxDepth = 32;
const citation = /^citation\s*[:：]\s*/i;
const plainTags = { paragraph: "p", blockquote: "blockquote", strong: "strong", em: "em", del: "del" };

export const Markdown = memo(function Markdown({ text, growing }: { text: string; growing?: boolean }): ReactNode {
  const lexed = useRef<Lexed>(undefined);
  lexed.current = lexMore(growing ? lexed.current : undefined, text);
  const blocks = lexed.current.blocks.map((token, i) => <Block key={i} token={token} />);
  const labels = lexed.current.blocks.flatMap((token) => (token.type === "footnote" ? token.label : []));
  return (
    <div className="markdown">
      <FootnotesContext value={labels.join(" ")}>{blocks}</FootnotesContext>
    </div>
  );
});

// While a reply streams, only its last block is drawn again. A definition further on can change a [reference].
const Block = memo(
  ({ token }: { token: Piece }): ReactNode => render(token, 0),
  ({ token: a }, { token: b }) => a === b || (a.raw === b.raw && !a.raw.includes("]")),
);

function renderAll(tokens: Token[], depth: number): ReactNode {
  return tokens.map((token, i) => <Fragment key={i}>{render(token as Piece, depth + 1)}</Fragment>);
}

function render(token: Piece, depth: number): ReactNode {
  if (depth > maxDepth) return token.raw;
  const inner = "tokens" in token && token.tokens ? renderAll(token.tokens, depth) : undefined;
  switch (token.type) {
    case "paragraph":
    case "blockquote":
    case "strong":
    case "em":
    case "del":
      return createElement(plainTags[token.type], null, inner);
    case "heading": // the page has the h1
      return createElement(`h${Math.min(token.depth + 1, 6)}`, null, inner);
    case "list":
      return renderList(token, depth);
    case "checkbox":
      return token.checked ? <SquareCheck role="img" aria-label="☑" /> : <Square role="img" aria-label="☐" />;
    case "table":
      return renderTable(token, depth);
    case "code":
      return renderCode(token);
    case "math":
      return <Formula tex={token.text} source={token.raw.trim()} display={token.display} />;
    case "footnote":
      return <Footnote label={token.label}>{inner}</Footnote>;
    case "footnoteMark":
      return <FootnoteMark label={token.label} />;
    case "codespan":
      return <code>{token.text}</code>;
    case "link":
      if (token.autolink) return <Link href={token.href}>{token.text}</Link>;
      if (citation.test(token.text)) {
        return <Citation href={decodeEntities(token.href)} title={decodeEntities(token.text.replace(citation, ""))} />;
      }
      return <Link href={decodeEntities(token.href)}>{inner}</Link>;
    case "image":
      return <Picture src={decodeEntities(token.href)} alt={decodeEntities(token.text)} />;
    case "html":
      if (/^<br\s*\/?>$/i.test(token.text)) return <br />; // the only way to break a line in a table
      return token.block ? <p className="literal">{token.text}</p> : token.text;
    case "text":
      return inner ?? decodeEntities(token.text);
    case "escape":
      return token.text;
    case "br":
    case "hr":
      return createElement(token.type);
    default:
      return null;
  }
}

/** Items keep the numbers that they were written with, unless those are all the same, which means "count them". */
function renderList({ ordered, start, items }: Tokens.List, depth: number): ReactNode {
  const numbers = items.map(({ raw }) => Number.parseInt(raw, 10));
  const kept = ordered && new Set(numbers).size > 1;
  const item = ({ tokens }: Tokens.ListItem, i: number): ReactNode => (
    <li key={i} value={kept ? numbers[i] : undefined}>
      {renderAll(tokens, depth + 1)}
    </li>
  );
  return createElement(ordered ? "ol" : "ul", { start: ordered ? start : undefined }, items.map(item));
}

/** A diagram or a formula that is still being written shows as its source. */
function renderCode({ raw, text, lang }: Tokens.Code): ReactNode {
  const closed = /\n *(```|~~~)[`~]*$/.test(raw.trimEnd());
  const kind = closed && lang?.split(/\s/, 1)[0]?.toLowerCase();
  if (kind === "mermaid") return <Diagram source={text} />;
  if (kind === "math") return <Formula tex={text} source={text} display />;
  return <CodeBlock code={text} language={lang} />;
}

function renderTable({ header, rows }: Tokens.Table, depth: number): ReactNode {
  const cell = ({ header, align, tokens }: Tokens.TableCell, key: number): ReactNode =>
    createElement(header ? "th" : "td", { key, style: { textAlign: align ?? undefined } }, renderAll(tokens, depth));
  const row = (cells: Tokens.TableCell[], key: number): ReactNode => <tr key={key}>{cells.map(cell)}</tr>;
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it
    <div className="table" tabIndex={0}>
      <table>
        <thead>{row(header, 0)}</thead>
        <tbody>{rows.map(row)}</tbody>
      </table>
    </div>
  );
}
