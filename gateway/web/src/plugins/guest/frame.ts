// The script of a plugin's frame, built on its own as static/frame.js. It waits for the page's port,
// and stands in for what a document of no origin lacks. The module can undo all of it, and gains nothing.

import { connect } from "./channel";
import { createGuest } from "./guest";
import type { FrameGuest, FrameHost } from "./protocol";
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

  for (const name of ["localStorage", "sessionStorage"]) Object.defineProperty(window, name, { value: storage() });
  const writeText = async (text: string): Promise<void> => void (await host.copy(String(text)));
  Object.defineProperty(navigator, "clipboard", { value: { writeText } });
  allowWorkers();
  passLinks((url) => host.openLink(url).catch(console.error));
});

async function restyle(style: Record<string, string>, locale: string): Promise<void> {
  for (const [name, value] of Object.entries(style)) document.documentElement.style.setProperty(name, value);
  document.documentElement.lang = locale;
}

/** Web storage that lasts as long as the frame. */
function storage(): Storage {
  const items: Record<string, string> = {};
  const methods = {
    getItem: (key: string) => (Object.hasOwn(items, key) ? String(items[key]) : null),
    setItem: (key: string, value: unknown) => void Object.assign(items, { [key]: String(value) }),
    removeItem: (key: string) => void delete items[key],
    key: (index: number) => Object.keys(items)[index] ?? null,
    clear() {
      for (const key of Object.keys(items)) delete items[key];
    },
    get length() {
      return Object.keys(items).length;
    },
  };
  return Object.setPrototypeOf(items, methods);
}

/** The frame may go nowhere and open nothing, so the page asks the user instead. */
function passLinks(open: (url: string) => void): void {
  function follow(event: MouseEvent): void {
    const link = event.composedPath().find((node) => node instanceof HTMLAnchorElement);
    const href = link?.getAttribute("href");
    if (!link || href == null || event.defaultPrevented || event.button > 1) return;
    if (link.hasAttribute("download") && /^(blob|data):/.test(link.href)) return;
    event.preventDefault();
    if (href.startsWith("#")) {
      (link.getRootNode() as Document | ShadowRoot).getElementById(href.slice(1))?.scrollIntoView();
    } else {
      open(link.href);
    }
  }
  addEventListener("click", follow);
  addEventListener("auxclick", follow);
  window.open = (url = "") => {
    open(new URL(url, location.href).href);
    return null;
  };
}
