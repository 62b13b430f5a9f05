// The plugin's page. The build bundles it with all that it imports.

import { backendOf, type PageContext, type PluginModule } from "deerflow/page";
import type plugin from "../plugin.js";
import type { Item } from "../plugin.js";
import css from "./page.css";

/** Text among the children stays text, whoever wrote it. */
function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<HTMLElementTagNameMap[Tag]>,
  ...children: (Node | string)[]
) {
  const node = document.createElement(tag);
  Object.assign(node, properties);
  node.append(...children);
  return node;
}

function mount(root: HTMLElement, context: PageContext) {
  // Its functions are the plugin's actions, with their types.
  const backend = backendOf<typeof plugin>(context);
  const input = element("input", {
    placeholder: "What needs doing?",
    ariaLabel: "New item",
    maxLength: 200,
    required: true,
  });
  const add = element("button", { className: "primary" }, "Add");
  const form = element("form", {}, input, add);
  const list = element("ul", {});
  const status = element("p", { role: "status" });

  /** Shows the list that an action returns, and reports whether there was one. */
  async function update(result: Promise<{ items: Item[] }>) {
    try {
      show((await result).items);
      return true;
    } catch {
      status.className = "failed";
      status.textContent = "That didn't work. Please try again.";
      return false;
    }
  }

  function show(items: Item[]) {
    const focused = list.querySelector(":focus")?.id;
    list.replaceChildren(...items.map(row));
    if (focused) (list.querySelector<HTMLElement>(`#${focused}`) ?? input).focus();
    add.disabled = items.length >= Number(context.settings.max_items);
    status.className = "";
    status.textContent =
      items.length === 0
        ? "Nothing here yet. Add an item, or ask the agent to."
        : `${items.filter((item) => item.done).length} of ${items.length} done.${add.disabled ? " The list is full." : ""}`;
  }

  function row({ id, text, done }: Item) {
    const box = element("input", { type: "checkbox", id: `done-${id}`, checked: done });
    box.onchange = async () => {
      if (!(await update(backend.mark({ id, done: box.checked })))) box.checked = done;
    };
    const remove = element(
      "button",
      { id: `remove-${id}`, className: "remove", ariaLabel: `Remove ${text}` },
      "Remove",
    );
    remove.onclick = () => update(backend.remove({ id }));
    return element("li", {}, element("label", {}, box, element("span", {}, text)), remove);
  }

  form.onsubmit = async (event) => {
    event.preventDefault();
    const text = input.value;
    input.value = "";
    if (text.trim() && !(await update(backend.add({ text })))) input.value ||= text;
  };

  root.append(element("style", {}, css), element("div", { className: "page" }, form, list, status));
  update(backend.list());
  return { dispose: () => root.replaceChildren() };
}

export default {
  apiVersion: 1,
  module: "my-plugin.v1",
  icon: "file-text",
  surfaces: [{ id: "list", slot: "page", title: "My plugin", navigation: { label: "My plugin" }, mount }],
} satisfies PluginModule;
