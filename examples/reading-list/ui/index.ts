import { backendOf, type PageContext, type PluginModule } from "deerflow/page";
import type plugin from "../plugin.js";
import type { Link } from "../plugin.js";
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
  const backend = backendOf<typeof plugin>(context);
  const input = element("input", { type: "url", placeholder: "https://…", ariaLabel: "Address", required: true });
  const save = element("button", { className: "primary" }, "Save");
  const form = element("form", {}, input, save);
  const status = element("p", { role: "status" });
  const list = element("ul", {});
  const more = element("button", { hidden: true }, "Show more");

  /** Runs a step, and shows the message that it gives. */
  async function attempt(step: () => Promise<string>) {
    status.textContent = await step().catch(() => "That didn't work. Please try again.");
  }

  async function load(offset: number) {
    const { total, links } = await backend.search({ offset });
    if (offset === 0) list.replaceChildren();
    list.append(...links.map(row));
    more.hidden = list.children.length >= total;
    return total ? "" : "Nothing to read yet. Save a page, or ask the agent to.";
  }

  function row({ url, title, summary, minutes, read }: Link) {
    const box = element("input", { type: "checkbox", checked: read, ariaLabel: `Read: ${title}` });
    const remove = element("button", { ariaLabel: `Remove ${title}` }, "Remove");
    const link = element("a", { href: url, target: "_blank", rel: "noreferrer" }, title);
    const facts = element("small", {}, `${new URL(url).hostname} · ${minutes} min`);
    const item = element("li", {}, box, element("div", {}, link, element("p", {}, summary), facts), remove);
    box.onchange = () =>
      attempt(async () => {
        const wanted = box.checked;
        await backend.mark({ url, read: wanted }).catch((error) => {
          box.checked = !wanted;
          throw error;
        });
        return "";
      });
    remove.onclick = () =>
      attempt(async () => {
        await backend.remove({ url });
        item.remove();
        input.focus();
        return "Removed.";
      });
    return item;
  }

  form.onsubmit = async (event) => {
    event.preventDefault();
    save.disabled = true;
    status.textContent = "Fetching the page…";
    await attempt(async () => {
      const outcome = await backend.save({ url: input.value });
      if ("problem" in outcome) return outcome.problem;
      input.value = "";
      return load(0);
    });
    save.disabled = false;
  };
  more.onclick = () => attempt(() => load(list.children.length));

  root.append(element("style", {}, css), element("div", { className: "page" }, form, status, list, more));
  attempt(() => load(0));
  return { dispose: () => root.replaceChildren() };
}

export default {
  apiVersion: 1,
  module: "reading.v1",
  icon: "bookmark",
  surfaces: [{ id: "list", slot: "page", title: "Reading list", navigation: { label: "Reading list" }, mount }],
} satisfies PluginModule;
