import { build, defineConfig, type Plugin } from "vite";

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
  plugins: [frameScript()],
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
