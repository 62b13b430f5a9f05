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
 * @param {() => Promise<void>} refresh
 */
function card(bookmark, context, refresh) {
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
    const confirm = button(words.confirmRemove, () => context.callBackend("delete", { id }).then(refresh));
    const cancel = button(words.cancel, backToControls);
    confirm.className = "failed";
    controls.replaceChildren(confirm, cancel);
    cancel.focus();
  }

  showControls();
  const time = element("time", { dateTime: created.toISOString(), textContent: when });
  return element("li", {}, heading, time, text, controls, problem);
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
  const page = element("div", { className: "bookmarks", hidden: true }, query, picture, status, list);
  const reveal = () => page.removeAttribute("hidden"); // not before its styles have come
  root.append(element("link", { rel: "stylesheet", crossOrigin, href: asset("page.css"), onload: reveal, onerror: reveal }), page);

  let latest = 0; // an earlier search may answer after a later one
  async function refresh() {
    const mine = ++latest;
    /** @type {Promise<{ items: Bookmark[], total: number }>} */
    const search = context.callBackend("search", { query: query.value });
    const found = await search.catch(() => null);
    if (mine !== latest || context.signal.aborted) return;
    status.classList.toggle("failed", !found);
    picture.hidden = found?.total !== 0;
    list.replaceChildren(...(found?.items ?? []).map((bookmark) => card(bookmark, context, refresh)));
    if (!found) status.textContent = words.loadFailed;
    else if (found.total > 0) status.textContent = words.count(found.items.length, found.total);
    else status.textContent = query.value.trim() ? words.noMatch : words.empty;
  }

  let pause = 0;
  function searchSoon() {
    clearTimeout(pause);
    pause = window.setTimeout(refresh, 200);
  }

  query.addEventListener("input", searchSoon, { signal: context.signal });
  refresh();
  return {
    dispose() {
      clearTimeout(pause);
      root.replaceChildren();
    },
  };
}
