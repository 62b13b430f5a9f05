// Mermaid runs here, where there is no document, the policy allows no request, and it can be stopped.

import type Mermaid from "mermaid";
import type { Drawn, Order } from "./draw";

addEventListener("message", async ({ data: { library, source, dark } }: MessageEvent<Order>) => {
  let answer: Drawn;
  try {
    const mermaid: typeof Mermaid = (await import(/* @vite-ignore */ library)).default;
    mermaid.initialize({ startOnLoad: false, securityLevel: "strict", theme: dark ? "dark" : "default" });
    const { svg, width, height } = await mermaid.render("diagram", source);
    // A blob's address would have the workspace's origin if it were opened in a tab.
    answer = { image: `data:image/svg+xml,${encodeURIComponent(svg.toWellFormed())}`, width, height };
  } catch (error) {
    answer = {
      problem: error instanceof Error ? error.message : String(error),
      inSource: Object(error).code === "SYNTAX",
    };
  }
  postMessage(answer);
});
