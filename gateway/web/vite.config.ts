import { build, defineConfig, type Plugin } from "vite";
import { vendor } from "./vendor.ts";

const licenceFile = "static/licenses.txt";

/** Adds the script of a frame. It is a classic script at a fixed path, which the frame's policy names. */
function frameScript(entry: string, fileName: string): Plugin {
  return {
    name: "frame-script",
    async buildStart() {
      const built = await build({
        configFile: false,
        logLevel: "warn",
        build: { write: false, lib: { entry, name: "frame", formats: ["iife"] } },
      });
      const [result] = [built].flat();
      if (!result || !("output" in result)) return this.error(`${entry} gave no output`);
      this.emitFile({ type: "asset", fileName, source: result.output[0].code });
    },
  };
}

export default defineConfig({
  base: "./", // relative to the page's <base>
  plugins: [
    frameScript("src/plugins/guest/frame.ts", "static/frame.js"),
    frameScript("src/files/frame.ts", "static/preview.js"),
    vendor(licenceFile),
  ],
  worker: { format: "es" },
  build: {
    outDir: "build",
    emptyOutDir: true,
    assetsDir: "static",
    modulePreload: { polyfill: false },
    chunkSizeWarningLimit: 1000,
    license: { fileName: licenceFile },
    reportCompressedSize: false,
    rolldownOptions: { checks: { moduleLevelDirective: false } }, // the libraries' "use client"
  },
});
