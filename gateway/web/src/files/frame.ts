// The script of a preview's frame, built on its own as static/preview.js. The frame's policy lets no markup
// start a script, so that a frame within it can run nothing (see gateway/frames.go). So this starts the
// file's scripts and handlers as the parser would have. The file can undo all of it, and gains nothing.

import { passLinks, standInForStorage } from "../plugins/guest/standins";

const runnable = /^(module|(text|application)\/(java|ecma)script)?$/i;

addEventListener("message", function start({ source, data }) {
  if (source !== parent || typeof data !== "string") return;
  removeEventListener("message", start);
  standInForStorage();
  passLinks(() => {});
  addEventListener("submit", (event) => event.preventDefault());
  run(data);
});

async function run(html: string): Promise<void> {
  const page = new DOMParser().parseFromString(html, "text/html");
  document.documentElement.replaceWith(page.documentElement);
  bindAll(document.documentElement);
  new MutationObserver((changes) => {
    for (const { target, attributeName, addedNodes } of changes) {
      if (attributeName) bind(target as Element, attributeName);
      for (const node of addedNodes) if (node instanceof Element) bindAll(node);
    }
  }).observe(document, { subtree: true, childList: true, attributes: true });
  // Once a document has loaded, the browser's own would empty it.
  const write = (...parts: string[]): void => document.currentScript?.insertAdjacentHTML("beforebegin", parts.join(""));
  Object.assign(document, { write, writeln: write });

  const scripts = Array.from(document.scripts).filter(({ type, noModule }) => !noModule && runnable.test(type));
  const isLate = (script: HTMLScriptElement): boolean => script.type === "module" || (script.defer && !!script.src);
  for (const script of [...scripts.filter((script) => !isLate(script)), ...scripts.filter(isLate)])
    await startScript(script);
  document.dispatchEvent(new Event("DOMContentLoaded", { bubbles: true }));
  dispatchEvent(new Event("load"));
}

function startScript(written: HTMLScriptElement): Promise<unknown> | undefined {
  if (!written.isConnected) return undefined;
  const script = document.createElement("script");
  for (const attribute of written.attributes) script.setAttributeNode(attribute.cloneNode() as Attr);
  if (!written.src)
    script.src = URL.createObjectURL(new Blob([written.text], { type: "text/javascript;charset=utf-8" }));
  return new Promise((done) => {
    script.addEventListener("load", done);
    script.addEventListener("error", done);
    written.replaceWith(script);
  });
}

const bound = new WeakSet<Element>();

function bindAll(root: Element): void {
  for (const element of [root, ...root.querySelectorAll("*")]) {
    if (bound.has(element)) continue;
    bound.add(element);
    for (const name of element.getAttributeNames()) bind(element, name);
  }
}

/** Makes a handler of an attribute such as onclick, with the names in scope that a browser gives one. */
function bind(element: Element, name: string): void {
  const code = name.startsWith("on") && name in element && element.getAttribute(name);
  if (!code) return;
  try {
    Reflect.set(element, name, new Function("event", `with (document) with (this.form ?? {}) with (this) {${code}\n}`));
  } catch (error) {
    reportError(error);
  }
}
