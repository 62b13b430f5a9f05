import { gzipSync } from "node:zlib";
import { build, defineConfig, type Plugin } from "vite";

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

/** Adds the script of a plugin's frame. It is a classic script at a fixed path, which the frame's policy names. */
function frameScript(): Plugin {
  return {
    name: "frame-script",
    async buildStart() {
      const entry = "src/plugins/guest/frame.ts";
      const built = await build({
        configFile: false,
        logLevel: "warn",
        build: { write: false, lib: { entry, name: "frame", formats: ["iife"] } },
      });
      const [result] = [built].flat();
      if (!result || !("output" in result)) return this.error(`${entry} gave no output`);
      this.emitFile({ type: "asset", fileName: "static/frame.js", source: result.output[0].code });
    },
  };
}

export default defineConfig({
  base: "./", // relative to the page's <base>
  plugins: [frameScript(), budget()],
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
