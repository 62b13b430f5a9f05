import { type ReactNode, useEffect, useRef, useState } from "react";
import { useLocale } from "../i18n";
import { useStore } from "../store";
import { frameUrl, serverUrl } from "../urls";
import { createGuest } from "./guest/guest";
import { createViewHost } from "./host";
import { connectFrame, createFrame, guardFocus } from "./isolate";
import type { Plugin } from "./plugin";
import { plugins } from "./plugins";

/** In pixels. A taller view scrolls. */
const maxHeight = 640;
/** In milliseconds: how long a view is inert once it is drawn, and how long after a key the user still counts as typing. */
const [settling, typingPause] = [250, 400];

interface Call {
  /** The tool's name as the model sees it. */
  name: string;
  args: unknown;
  /** The result's text. */
  result: string;
}

/** A plugin's own drawing of its tool's result, if it has one. */
export function ToolView({ name, args, result }: Call): ReactNode {
  const plugin = useStore(plugins).list?.find(({ listed }) => Object.hasOwn(listed.tools, name));
  const tool = plugin?.listed.tools[name];
  if (!plugin || !tool || !plugin.module?.toolViews.includes(tool)) return null;
  return <View plugin={plugin} tool={tool} call={JSON.stringify({ args, result })} />;
}

/**
 * Each view has its own instance of the module, which is given only this call, and can't reach the back end.
 * It lives only while it is near the screen, so a long conversation has few frames.
 */
function View({ plugin, tool, call }: { plugin: Plugin; tool: string; call: string }): ReactNode {
  const locale = useLocale();
  const place = useRef<HTMLDivElement>(null);
  const [near, setNear] = useState(false);
  const [height, setHeight] = useState(0);
  const [failed, setFailed] = useState(false);

  useEffect(() => {
    const observer = new IntersectionObserver((entries) => setNear(!!entries.at(-1)?.isIntersecting), {
      rootMargin: "100%",
      scrollMargin: "100%",
    } as IntersectionObserverInit);
    observer.observe(place.current as HTMLElement);
    return () => observer.disconnect();
  }, []);

  useEffect(() => {
    if (!near || failed) return;
    const left = new AbortController();
    const signal = AbortSignal.any([left.signal, plugin.signal]);
    const { namespace, title, entry, frame, settings } = plugin.listed;
    const element = frame ? createFrame(frameUrl(frame.document), `${title} · ${tool}`) : document.createElement("div");
    place.current?.append(Object.assign(element, { inert: true }));
    signal.addEventListener("abort", () => element.remove());
    function fail(error: unknown): void {
      if (signal.aborted) return;
      console.error(`Plugin ${namespace}: its view of ${tool} failed.`, error);
      setFailed(true);
    }
    async function draw(): Promise<void> {
      const host = createViewHost(title, element, (pixels) => setHeight(Math.min(pixels, maxHeight)));
      if (element instanceof HTMLIFrameElement) guardFocus(element, signal, userTurnedTo(element, signal), () => {});
      const guest =
        element instanceof HTMLIFrameElement
          ? await connectFrame(element, host, signal, fail)
          : createGuest(host, element);
      await guest.load({ namespace, settings, entry: frame ? frameUrl(frame.entry) : serverUrl(entry ?? "") });
      signal.throwIfAborted();
      if (!frame) signal.addEventListener("abort", () => guest.unmount().catch(console.error));
      await guest.drawResult(tool, locale, call);
      setTimeout(() => element.removeAttribute("inert"), settling);
    }
    draw().catch(fail);
    return () => left.abort();
  }, [plugin, tool, call, locale, near, failed]);

  // The call's own row, above this, has the result as text.
  return (
    <div ref={place} className="tool-view" data-drawn={height > 0 && !failed} style={{ height: failed ? 0 : height }} />
  );
}

/**
 * Says whether a frame may keep the focus that it has. The page sees no click in another process, so it takes
 * the user to have made one, unless the view is still being drawn or they were typing a moment ago.
 */
function userTurnedTo(frame: HTMLIFrameElement, signal: AbortSignal): () => boolean {
  let [turned, typedAt] = [false, Number.NEGATIVE_INFINITY];
  const elsewhere = (event: Event): void => {
    turned = false;
    if (event instanceof KeyboardEvent) typedAt = event.key === "Tab" ? Number.NEGATIVE_INFINITY : performance.now();
  };
  for (const type of ["focusin", "keydown"]) addEventListener(type, elsewhere, { signal, capture: true });
  return () => (turned ||= !frame.inert && performance.now() - typedAt > typingPause);
}
