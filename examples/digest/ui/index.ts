import type { PluginModule, ToolViewOf } from "deerflow/page";
import type plugin from "../plugin.js";
import css from "./view.css";

const words = {
  "en-US": { urgent: "Urgent", checked: (time: string) => `Checked ${time}` },
  "zh-CN": { urgent: "紧急", checked: (time: string) => `检查于 ${time}` },
};

/** Text among the children stays text, whoever wrote it. */
function element(tag: string, properties: object, ...children: (Node | string)[]): HTMLElement {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

const digestView: ToolViewOf<typeof plugin, "issue_digest"> = {
  tool: "issue_digest",
  mount(root, { result, locale }) {
    const t = words[locale];
    const time = new Date(result.checkedAt).toLocaleString(locale, { dateStyle: "medium", timeStyle: "short" });
    const rows = result.issues.map(({ number, title, url, labels }) =>
      element(
        "li",
        {},
        element("small", {}, `#${number}`),
        element("a", { href: url, target: "_blank", rel: "noreferrer" }, title),
        result.urgent.includes(number) ? element("span", { className: "urgent" }, t.urgent) : "",
        ...labels.map((label) => element("span", {}, label)),
      ),
    );
    const header = element("header", {}, element("h3", {}, result.repository), element("small", {}, t.checked(time)));
    const summary = element("p", {}, result.summary);
    root.append(element("style", {}, css), element("section", {}, header, summary, element("ul", {}, ...rows)));
  },
};

export default { apiVersion: 1, module: "digest.v1", icon: "bell", toolViews: [digestView] } satisfies PluginModule;
