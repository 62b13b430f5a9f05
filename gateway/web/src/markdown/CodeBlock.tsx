import type { ReactNode } from "react";
import { parse, type TokenType } from "sugar-high/core";
import { lang, languages } from "sugar-high/lang";
import { CopyButton } from "../ui/CopyButton";

const maxHighlighted = 30_000;
const coloured: TokenType[] = ["keyword", "string", "comment", "class", "entity"];

function highlight(code: string, name: string): ReactNode {
  const id = lang(name);
  const language = languages.find((known) => known.id === id);
  if (!language || code.length > maxHighlighted) return code;
  const pieces: ReactNode[] = [];
  let plain = "";
  for (const line of parse(code, language.config).lines) {
    if (line.index > 0) plain += "\n";
    for (const { type, value } of line.tokens) {
      if (coloured.includes(type)) {
        pieces.push(
          plain,
          <span key={pieces.length} className={`code-${type}`}>
            {value}
          </span>,
        );
        plain = "";
      } else plain += value;
    }
  }
  return [...pieces, plain];
}

interface Props {
  code: string;
  /** A fence's name, or a file's extension. */
  language?: string;
  /** Shown in place of the language. */
  label?: string;
  /** More buttons, before Copy. */
  tools?: ReactNode;
  /** Shown under the code. */
  note?: ReactNode;
  /** Shown in place of the code. */
  children?: ReactNode;
}

export function CodeBlock({ code, language = "", label, tools, note, children }: Props): ReactNode {
  const [name = ""] = language.split(/\s/, 1);
  return (
    <div className="code-block">
      <div className="row">
        <span className="grow clip">{label ?? name}</span>
        {tools}
        <CopyButton text={code} />
      </div>
      {children || (
        // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it
        <pre tabIndex={0}>
          <code>{highlight(code, name)}</code>
        </pre>
      )}
      {note}
    </div>
  );
}
