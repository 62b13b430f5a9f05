// @ts-check
import { answer, element } from "./draw.mjs";
import { wordsFor } from "./words.mjs";

/**
 * @typedef {{ id: string, thread_id: string, label: string, text: string, created_at: string, truncated?: boolean }} Bookmark
 * @import { PageContext } from "../../../pdk/browser.js"
 */

/** @param {string} name */
const asset = (name) => new URL(name, import.meta.url).href;

/**
 * @param {Bookmark} bookmark
 * @param {PageContext} context
 * @param {(item: HTMLElement) => void} removed
 */
function card(bookmark, context, removed) {
  const words = wordsFor(context.locale);
  const { id } = bookmark;
  const created = new Date(`${bookmark.created_at.replace(" ", "T")}Z`);
  const when = created.toLocaleString(context.locale, { dateStyle: "medium", timeStyle: "short" });
  const heading = element("h2", { textContent: bookmark.label });
  const text = element("div", { className: "answer" }, ...answer(bookmark.text + (bookmark.truncated ? "…" : "")));
  const controls = element("div", { className: "controls" });
  const problem = element("p", { className: "failed", role: "alert" });

  /** @type {(work: () => unknown, failure?: string) => (event: Event) => Promise<void>} */
  const attempt =
    (work, failure = words.changeFailed) =>
    async (event) => {
      event.preventDefault();
      problem.textContent = "";
      try {
        await work();
      } catch {
        problem.textContent = failure;
      }
    };

  /** @type {(textContent: string, work: () => unknown, failure?: string) => HTMLButtonElement} */
  const button = (textContent, work, failure) =>
    element("button", { type: "button", textContent, onclick: attempt(work, failure) });

  function showControls() {
    controls.replaceChildren(
      ...(bookmark.truncated ? [button(words.showAll, showAll)] : []),
      button(words.open, () => context.openConversation(bookmark.thread_id), words.openFailed),
      button(words.rename, askForLabel),
      button(words.remove, askToRemove),
    );
  }

  function backToControls() {
    showControls();
    controls.querySelector("button")?.focus();
  }

  async function showAll() {
    /** @type {Bookmark} */
    const whole = await context.callBackend("get", { id });
    text.replaceChildren(...answer(whole.text));
    bookmark.truncated = false;
    backToControls();
  }

  function askForLabel() {
    const input = element("input", { value: bookmark.label, ariaLabel: words.label, maxLength: 120, required: true });
    const onsubmit = attempt(async () => {
      await context.callBackend("rename", { id, label: input.value });
      heading.textContent = bookmark.label = input.value.trim();
      backToControls();
    });
    const save = element("button", { textContent: words.save, className: "primary" });
    controls.replaceChildren(element("form", { onsubmit }, input, save, button(words.cancel, backToControls)));
    input.focus();
    input.select();
  }

  function askToRemove() {
    const confirm = button(words.confirmRemove, () => context.callBackend("delete", { id }).then(() => removed(item)));
    const cancel = button(words.cancel, backToControls);
    confirm.className = "failed";
    controls.replaceChildren(confirm, cancel);
    cancel.focus();
  }

  showControls();
  const time = element("time", { dateTime: created.toISOString(), textContent: when });
  const item = element("li", {}, heading, time, text, controls, problem);
  return item;
}

/**
 * @param {HTMLElement} root
 * @param {PageContext} context
 */
export function mount(root, context) {
  const words = wordsFor(context.locale);
  const crossOrigin = "use-credentials";
  const query = element("input", { type: "search", placeholder: words.search, ariaLabel: words.search, maxLength: 200 });
  const status = element("p", { role: "status", textContent: words.loading });
  const picture = element("img", { crossOrigin, src: asset("ribbon.svg"), alt: "", hidden: true });
  const list = element("ul", {});
  const more = element("button", { className: "more", textContent: words.more, hidden: true, onclick: () => load(next) });
  const page = element("div", { className: "bookmarks", hidden: true }, query, picture, status, list, more);
  const reveal = () => page.removeAttribute("hidden"); // not before its styles have come
  root.append(element("link", { rel: "stylesheet", crossOrigin, href: asset("page.css"), onload: reveal, onerror: reveal }), page);

  let latest = 0; // an earlier search may answer after a later one
  let total = 0;
  let next = ""; // where the older bookmarks begin, if there are any

  function showCount() {
    status.className = "";
    picture.hidden = total > 0;
    more.hidden = !next;
    if (total > 0) status.textContent = words.count(list.children.length, total);
    else status.textContent = query.value.trim() ? words.noMatch : words.empty;
  }

  /** @param {HTMLElement} item */
  function removed(item) {
    if (!item.isConnected) return load(); // A search has replaced the list meanwhile.
    ((item.nextElementSibling ?? item.previousElementSibling)?.querySelector("button") ?? query).focus();
    item.remove();
    total--;
    showCount();
  }

  /** Shows the newest matches, or adds those that follow `after`. */
  async function load(after = "") {
    const mine = ++latest;
    /** @type {Promise<{ items: Bookmark[], total: number, next?: string }>} */
    const search = context.callBackend("search", after ? { query: query.value, after } : { query: query.value });
    const found = await search.catch(() => null);
    if (mine !== latest || context.signal.aborted) return;
    if (!after) list.replaceChildren();
    if (!found) return void Object.assign(status, { textContent: words.loadFailed, className: "failed" });
    const cards = found.items.map((bookmark) => card(bookmark, context, removed));
    list.append(...cards);
    if (after) cards[0]?.querySelector("button")?.focus();
    total = found.total;
    next = found.next ?? "";
    showCount();
  }

  let pause = 0;
  function searchSoon() {
    more.hidden = true; // It would continue the search before.
    clearTimeout(pause);
    pause = window.setTimeout(() => load(), 200);
  }

  query.addEventListener("input", searchSoon, { signal: context.signal });
  load();
  return {
    dispose() {
      clearTimeout(pause);
      root.replaceChildren();
    },
  };
}
