// @ts-check
// The plugin's page. Every file that it loads must be listed in ui_manifest.json.

/**
 * @import { PageContext, PluginModule } from "../../../../../../pdk/browser.js"
 * @typedef {{ id: number, text: string, done: boolean }} Item
 */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node | string)[]} children Text stays text, whoever wrote it.
 */
function element(tag, properties, ...children) {
  const node = document.createElement(tag);
  Object.assign(node, properties);
  node.append(...children);
  return node;
}

/**
 * @param {HTMLElement} root
 * @param {PageContext} context
 */
function mount(root, context) {
  const input = element("input", { placeholder: "What needs doing?", ariaLabel: "New item", maxLength: 200, required: true });
  const add = element("button", { className: "primary" }, "Add");
  const form = element("form", {}, input, add);
  const list = element("ul", {});
  const status = element("p", { role: "status" });

  /**
   * Calls an action, and shows the list that it returns.
   * @param {string} action
   * @param {object} payload
   */
  async function call(action, payload) {
    try {
      /** @type {{ items: Item[] }} */
      const { items } = await context.callBackend(action, payload);
      show(items);
      return true;
    } catch {
      status.className = "failed";
      status.textContent = "That didn't work. Please try again.";
      return false;
    }
  }

  /** @param {Item[]} items */
  function show(items) {
    const focused = list.querySelector(":focus")?.id;
    list.replaceChildren(...items.map(row));
    if (focused) /** @type {HTMLElement} */ (list.querySelector(`#${focused}`) ?? input).focus();
    add.disabled = items.length >= Number(context.settings.max_items);
    status.className = "";
    status.textContent =
      items.length === 0
        ? "Nothing here yet. Add an item, or ask the agent to."
        : `${items.filter((item) => item.done).length} of ${items.length} done.${add.disabled ? " The list is full." : ""}`;
  }

  /** @param {Item} item */
  function row({ id, text, done }) {
    const box = element("input", { type: "checkbox", id: `done-${id}`, checked: done });
    box.onchange = async () => {
      if (!(await call("mark", { id, done: box.checked }))) box.checked = done;
    };
    const remove = element("button", { id: `remove-${id}`, className: "remove", ariaLabel: `Remove ${text}` }, "Remove");
    remove.onclick = () => call("remove", { id });
    return element("li", {}, element("label", {}, box, element("span", {}, text)), remove);
  }

  form.onsubmit = async (event) => {
    event.preventDefault();
    const text = input.value;
    input.value = "";
    if (text.trim() && !(await call("add", { text }))) input.value ||= text;
  };

  const page = element("div", { className: "page", hidden: true }, form, list, status);
  const reveal = () => page.removeAttribute("hidden");
  const href = new URL("./page.css", import.meta.url).href;
  root.append(element("link", { rel: "stylesheet", crossOrigin: "use-credentials", href, onload: reveal, onerror: reveal }), page);
  call("list", {});
  return { dispose: () => root.replaceChildren() };
}

/** @type {PluginModule} */
export default {
  apiVersion: 1,
  module: "my-plugin.v1",
  icon: "file-text",
  surfaces: [{ id: "list", slot: "page", title: "My plugin", navigation: { label: "My plugin" }, mount }],
};
