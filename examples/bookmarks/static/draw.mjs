// @ts-check

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node | string)[]} children
 */
export function element(tag, properties, ...children) {
  const node = document.createElement(tag);
  Object.assign(node, properties);
  node.append(...children);
  return node;
}

/**
 * Draws the commonest Markdown of an answer: code, tables, headings and bold. The rest shows as it was
 * written. It makes elements and texts, never HTML, so an answer cannot bring markup of its own.
 * @param {string} text
 */
export function answer(text) {
  return text.split(/^```.*$/m).flatMap((part, i) => {
    if (i % 2) return element("pre", { textContent: part.replace(/^\n|\n$/g, "") });
    return part.split(/\n{2,}/).flatMap((lines) => (lines.trim() ? block(lines.trim()) : []));
  });
}

/**
 * @param {string} text
 * @returns {HTMLElement}
 */
function block(text) {
  const lines = text.split("\n");
  if (!lines.every((line) => line.startsWith("|")) || !/^[-|: ]+$/.test(lines[1] ?? "")) {
    return element("p", {}, ...inline(text.replace(/^#+ (.*)/gm, "**$1**").replace(/^( *)[-*] /gm, "$1• ")));
  }
  const rows = lines.toSpliced(1, 1).map((line, i) => {
    const cells = line.trim().replace(/^\||\|$/g, "").split("|");
    return element("tr", {}, ...cells.map((cell) => element(i ? "td" : "th", {}, ...inline(cell.trim()))));
  });
  return element("table", {}, ...rows);
}

/** @param {string} text */
function inline(text) {
  return text.split(/(`[^`\n]+`|\*\*[^*\n]+\*\*)/).map((piece, i) => {
    if (i % 2 === 0) return piece;
    return piece.startsWith("`") ? element("code", {}, piece.slice(1, -1)) : element("strong", {}, piece.slice(2, -2));
  });
}
