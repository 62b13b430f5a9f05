// Markdown becomes React elements, never a string of HTML. So there is nothing to sanitise:
// only the elements below can appear, and HTML in the text is shown as text.

import "./markdown.css";
import { Square, SquareCheck } from "lucide-react";
import type { MarkedToken, Token, Tokens } from "marked";
import { createElement, Fragment, memo, type ReactNode, useRef } from "react";
import { CodeBlock } from "./CodeBlock";
import { decodeEntities, type Lexed, lexMore } from "./lex";
import { Link, Picture } from "./links";

const maxDepth = 32;
const plainTags = { paragraph: "p", blockquote: "blockquote", strong: "strong", em: "em", del: "del", list_item: "li" };

export const Markdown = memo(function Markdown({ text, growing }: { text: string; growing?: boolean }): ReactNode {
  const lexed = useRef<Lexed>(undefined);
  lexed.current = lexMore(growing ? lexed.current : undefined, text);
  const blocks = lexed.current.blocks.map((token, i) => <Block key={i} token={token} />);
  return <div className="markdown">{blocks}</div>;
});

// While a reply streams, only its last block is drawn again. A definition further on can change a [reference].
const Block = memo(
  ({ token }: { token: MarkedToken }): ReactNode => render(token, 0),
  ({ token: a }, { token: b }) => a === b || (a.raw === b.raw && !a.raw.includes("]")),
);

function renderAll(tokens: Token[], depth: number): ReactNode {
  return tokens.map((token, i) => <Fragment key={i}>{render(token as MarkedToken, depth + 1)}</Fragment>);
}

function render(token: MarkedToken, depth: number): ReactNode {
  if (depth > maxDepth) return token.raw;
  const inner = "tokens" in token && token.tokens ? renderAll(token.tokens, depth) : undefined;
  switch (token.type) {
    case "paragraph":
    case "blockquote":
    case "strong":
    case "em":
    case "del":
    case "list_item":
      return createElement(plainTags[token.type], null, inner);
    case "heading": // the page has the h1
      return createElement(`h${Math.min(token.depth + 1, 6)}`, null, inner);
    case "list":
      return createElement(
        token.ordered ? "ol" : "ul",
        { start: token.ordered ? token.start : undefined },
        renderAll(token.items, depth),
      );
    case "checkbox":
      return token.checked ? <SquareCheck role="img" aria-label="☑" /> : <Square role="img" aria-label="☐" />;
    case "table":
      return renderTable(token, depth);
    case "code":
      return <CodeBlock code={token.text} language={token.lang} />;
    case "codespan":
      return <code>{token.text}</code>;
    case "link":
      return token.autolink ? (
        <Link href={token.href}>{token.text}</Link>
      ) : (
        <Link href={decodeEntities(token.href)}>{inner}</Link>
      );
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
