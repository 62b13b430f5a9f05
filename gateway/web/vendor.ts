// Large libraries are copied into the build as their makers built them, since bundling them again
// would take most of its time. The page fetches each only when a reply needs it.

import { appendFileSync, cpSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Plugin } from "vite";

interface Library {
  name: string;
  licences: string[];
  /** Gives the files to copy, by their paths in the package's dist folder. */
  files: (dist: string) => string[];
}

/** Drawing as text, an editor's support and web fonts are never used, and ZenUML is large and rarely written. */
const unusedInMermaid = /ascii|language|web-fonts|zenuml/;

/** Mermaid's entry, and the chunks that can be reached from it. */
function mermaidFiles(dist: string): string[] {
  const files = new Set(["mermaid.esm.min.mjs"]);
  for (const file of files) {
    for (const [, name] of readFileSync(join(dist, file), "utf8").matchAll(/[/"]([\w-]+\.mjs)"/g)) {
      const chunk = `chunks/${name}`;
      if (!unusedInMermaid.test(chunk) && existsSync(join(dist, chunk))) files.add(chunk);
    }
  }
  return [...files];
}

function katexFiles(dist: string): string[] {
  const fonts = readdirSync(join(dist, "fonts")).filter((name) => name.endsWith(".woff2"));
  return ["katex.min.js", "katex.min.css", "contrib/mhchem.min.js", ...fonts.map((name) => `fonts/${name}`)];
}

const libraries: Library[] = [
  { name: "katex", licences: ["LICENSE"], files: katexFiles },
  { name: "mermaid", licences: ["LICENSE", "THIRD_PARTY_NOTICES"], files: mermaidFiles },
];

/** Copies each library to static/NAME, and adds its licence to `licenceFile`. */
export function vendor(licenceFile: string): Plugin {
  return {
    name: "vendor",
    writeBundle({ dir = "" }) {
      for (const { name, licences, files } of libraries) {
        const root = join(import.meta.dirname, "node_modules", name);
        const read = (file: string): string => readFileSync(join(root, file), "utf8");
        for (const file of files(join(root, "dist"))) cpSync(join(root, "dist", file), join(dir, "static", name, file));
        const { version, license } = JSON.parse(read("package.json"));
        const terms = licences.map(read).join("\n");
        appendFileSync(join(dir, licenceFile), `\n## ${name} - ${version} (${license})\n\n${terms}`);
      }
    },
  };
}
