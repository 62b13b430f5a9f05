import { locale, type Words, words } from "../i18n";
import { theme } from "../theme";
import { connect } from "./guest/channel";
import type { FrameGuest, FrameHost, Guest } from "./guest/protocol";

/** The same as in the frame's own policy. Never add allow-same-origin or allow-popups. */
const sandbox = "allow-scripts allow-forms allow-modals allow-downloads";

/** Far more than a page has use for, and far less than would keep the workspace busy. */
const maxMessagesASecond = 2000;

/** Why the workspace has stopped a plugin's page, in the user's language. */
export function stoppedFor(cause: keyof Words["plugins"]["stopped"]): Error {
  return new Error(words[locale.get()].plugins.stopped[cause]);
}

const sharedStyle = [
  "color-scheme",
  "--font",
  "--background",
  "--foreground",
  "--card",
  "--primary",
  "--primary-foreground",
  "--muted",
  "--muted-foreground",
  "--border",
  "--destructive",
];

export function createFrame(url: string, title: string): HTMLIFrameElement {
  const frame = document.createElement("iframe");
  frame.sandbox = sandbox;
  frame.title = title;
  frame.referrerPolicy = "no-referrer";
  frame.src = url;
  return frame;
}

/** Gives the guest in a frame once that has loaded. `stop` is called if the frame misbehaves. */
export async function connectFrame(
  frame: HTMLIFrameElement,
  host: FrameHost,
  signal: AbortSignal,
  stop: (error: Error) => void,
): Promise<Guest> {
  await new Promise((resolve) => {
    frame.addEventListener("load", resolve, { once: true });
    signal.addEventListener("abort", resolve);
  });
  signal.throwIfAborted();
  // Only the first document is known to be ours, so no later one gets a port.
  frame.addEventListener("load", () => stop(stoppedFor("left")), { signal });

  const { port1: port, port2: handed } = new MessageChannel();
  const overLimit = meter(maxMessagesASecond);
  const count = (): unknown => overLimit() && stop(stoppedFor("flooded"));
  port.addEventListener("message", count);
  addEventListener("message", ({ source }) => source === frame.contentWindow && count(), { signal });
  const guest = connect<FrameGuest>(port, host, signal);
  frame.contentWindow?.postMessage("deerflow", "*", [handed]); // a document of no origin can be named no other way

  function restyle(): void {
    const style = getComputedStyle(document.documentElement);
    const values = Object.fromEntries(sharedStyle.map((name) => [name, style.getPropertyValue(name)]));
    guest.restyle(values, locale.get()).catch(() => {}); // it only spoils its own look
  }
  restyle();
  for (const store of [theme, locale]) signal.addEventListener("abort", store.subscribe(restyle));
  return guest;
}

/**
 * A frame can take the focus, and so read what is typed next, even while it is hidden and inert.
 * No style prevents that, and Chromium does not enforce focus-without-user-activation,
 * so unless it is `allowed` the page takes it back, and calls `taken`.
 */
export function guardFocus(
  frame: HTMLIFrameElement,
  signal: AbortSignal,
  allowed: () => boolean,
  taken: () => void,
): void {
  let last = document.activeElement as HTMLElement | null;
  function check(): void {
    if (document.activeElement !== frame || allowed()) return;
    last?.focus({ preventScroll: true });
    if (document.activeElement === frame) frame.closest("main")?.focus();
    if (document.activeElement === frame) window.focus();
    taken();
  }
  const remember = ({ target }: Event): void => {
    last = target as HTMLElement;
  };
  addEventListener("focusin", remember, { signal });
  addEventListener("blur", () => setTimeout(check), { signal });
  // There is no event when the focus comes from another frame, or while the window is in the background.
  const timer = setInterval(check, 200);
  signal.addEventListener("abort", () => clearInterval(timer));
}

/** Counts events, and says whether this second has had more than `most`. */
function meter(most: number): () => boolean {
  let [since, count] = [0, 0];
  return () => {
    if (performance.now() - since > 1000) [since, count] = [performance.now(), 0];
    return ++count > most;
  };
}
