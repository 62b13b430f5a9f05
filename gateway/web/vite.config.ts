import { gzipSync } from "node:zlib";
import { defineConfig, type Plugin } from "vite";

const scriptBudget = 300_000;

/** Fails the build if the scripts weigh too much. It counts them all, so no first load can be heavier. */
function budget(): Plugin {
  return {
    name: "script-budget",
    generateBundle(_, files) {
      let size = 0;
      for (const file of Object.values(files)) {
        if (file.fileName.endsWith(".js")) size += gzipSync(file.type === "chunk" ? file.code : file.source).length;
      }
      if (size > scriptBudget) this.error(`the scripts are ${size} bytes compressed; the budget is ${scriptBudget}`);
    },
  };
}

export default defineConfig({
  base: "./", // relative to the page's <base>
  plugins: [budget()],
  build: {
    outDir: "build",
    emptyOutDir: true,
    assetsDir: "static",
    modulePreload: { polyfill: false },
    chunkSizeWarningLimit: 1000,
    license: { fileName: "static/licenses.txt" },
    rolldownOptions: { checks: { moduleLevelDirective: false } }, // the libraries' "use client"
  },
});
