// The script of a plugin's frame, built on its own as static/frame.js. It waits for the page's port,
// and stands in for what a document of no origin lacks. The module can undo all of it, and gains nothing.

import { connect } from "./channel";
import { createGuest } from "./guest";
import type { FrameGuest, FrameHost } from "./protocol";
import { passLinks, standInForStorage } from "./standins";
import { allowWorkers } from "./workers";

addEventListener("message", function start({ source, ports: [port] }) {
  if (source !== parent || !port) return;
  removeEventListener("message", start);

  // The guest and the host each need the other, and the guest asks nothing until it is asked.
  const guest = createGuest(
    new Proxy({} as FrameHost, { get: (_, name: keyof FrameHost) => host[name] }),
    document.querySelector("main") as HTMLElement,
  );
  const host: FrameHost = connect<FrameHost>(port, { ...guest, restyle } satisfies FrameGuest);

  standInForStorage();
  const writeText = async (text: string): Promise<void> => void (await host.copy(String(text)));
  Object.defineProperty(navigator, "clipboard", { value: { writeText } });
  allowWorkers();
  passLinks((url) => host.openLink(url).catch(console.error));
});

async function restyle(style: Record<string, string>, locale: string): Promise<void> {
  for (const [name, value] of Object.entries(style)) document.documentElement.style.setProperty(name, value);
  document.documentElement.lang = locale;
}
