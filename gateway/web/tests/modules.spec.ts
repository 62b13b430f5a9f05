import { expect } from "./harness";
import { test } from "./harness/chat";
import { modes, record, shown, sidebarLink } from "./harness/plugins";

/** The files of a plugin whose entry is ui/index.mjs. */
function assets(name: string, code: Record<string, string>): Record<string, string> {
  const files = Object.entries(code).map(([file, text]): [string, string] => [`ui/${file}`, text]);
  const declaration = { namespace: name, title: name, enabled: true, frontend: { module: name } };
  const manifest = { schema_version: 1, entry: "ui/index.mjs", files: files.map(([file]) => file) };
  files.push(["plugin.json", JSON.stringify(declaration)], ["ui_manifest.json", JSON.stringify(manifest)]);
  return Object.fromEntries(files.map(([file, text]) => [`${name}/${file}`, text]));
}

const pageOf = (name: string, mount: string): string =>
  `export default { apiVersion: 1, module: "${name}", surfaces: [{ id: "main", slot: "page", title: "${name}",
    navigation: { label: "${name}" }, mount(root) { ${mount}; return { dispose() {} }; } }] };`;

const startWorkers = `for (const [file, type] of [["./module.mjs", "module"], ["./classic.js", "classic"]]) {
  const worker = new Worker(new URL(file, import.meta.url), { type });
  worker.onmessage = ({ data }) => root.append(Object.assign(document.createElement("p"), { textContent: data }));
  worker.postMessage(type);
}`;
const answer = `onmessage = async ({ data }) => postMessage([data, word, await (await fetch("./n.json")).json()].join(" "));`;

const files = {
  ...assets("syntax", { "index.mjs": `import "./page.mjs";`, "page.mjs": "const a = 1;\n\nconst = 2;" }),
  ...assets("unlisted", { "index.mjs": `import "./page.mjs";`, "page.mjs": `import "./gone.mjs";` }),
  ...assets("throws", { "index.mjs": pageOf("throws", "root.missing.key") }),
  ...assets("workers", {
    "index.mjs": pageOf("workers", startWorkers),
    "module.mjs": `import { word } from "./word.mjs"; ${answer}`,
    "word.mjs": `export const word = "imported";`,
    "classic.js": `importScripts("./word.js"); ${answer}`,
    "word.js": `var word = "loaded";`,
    "n.json": "7",
  }),
};

for (const mode of modes) {
  test(`a module's error names its file, and an isolated one's workers run: ${mode}`, async ({ page, open }) => {
    const plugins = ["syntax", "unlisted", "throws", "workers"].map((name) => record(name, mode));
    const server = await open({ files, config: { plugins } });
    await page.goto(`${server.url}/workspace/capabilities?tab=extensions`);
    await expect(page.getByRole("article", { name: "syntax" })).toContainText("ui/page.mjs:3: Unexpected token");
    await expect(page.getByRole("article", { name: "unlisted" })).toContainText("ui/gone.mjs is imported, and is not");
    await sidebarLink(page, "throws").click();
    await expect(page.getByText("ui/index.mjs:2: Cannot read properties")).toBeVisible();
    if (mode === "trusted") return; // There, a worker is the browser's own.
    await sidebarLink(page, "workers").click();
    await expect(shown(page, mode).getByText("module imported 7")).toBeVisible();
    await expect(shown(page, mode).getByText("classic loaded 7")).toBeVisible();
  });
}
