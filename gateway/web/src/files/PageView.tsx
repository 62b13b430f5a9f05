import { Play, Square } from "lucide-react";
import { type ReactNode, useEffect, useMemo, useRef, useState } from "react";
import { useT } from "../i18n";
import { createFrame } from "../plugins/isolate";
import { Button } from "../ui/Button";
import { Loading } from "../ui/states";
import { frameUrl } from "../urls";
import { inert, withParts } from "./page";
import type { Shown } from "./TextView";

/** An HTML file. Its scripts run only once the user asks, and then in a frame like a plugin's. */
export function PageView({ text, url }: Shown): ReactNode {
  const t = useT();
  const [html, setHtml] = useState<string>();
  const [state, setState] = useState<"inert" | "running" | "left">("inert");
  useEffect(() => {
    const controller = new AbortController();
    withParts(text, url, controller.signal).then((whole) => controller.signal.aborted || setHtml(whole));
    return () => controller.abort();
  }, [text, url]);
  const still = useMemo(() => html && inert(html), [html]);

  const holder = useRef<HTMLDivElement>(null);
  const running = state === "running";
  const title = t.common.preview;
  useEffect(() => {
    if (!running) return;
    const frame = createFrame(frameUrl("/api/plugin-frames/preview"), title);
    frame.onload = () => {
      // Only the first document is known to be ours, so no later one is given the file.
      frame.onload = () => setState("left");
      frame.contentWindow?.postMessage(html, "*"); // a document of no origin can be named no other way
    };
    holder.current?.append(frame);
    return () => frame.remove();
  }, [running, html, title]);

  if (!html) return <Loading />;
  return (
    <>
      <div className="row wrap">
        <p className="tab-hint" role="status">
          {t.files[state]}
        </p>
        {/<script|\son[a-z]+=/i.test(html) && (
          <Button icon={running ? Square : Play} onClick={() => setState(running ? "inert" : "running")}>
            {running ? t.files.stop : t.files.run}
          </Button>
        )}
      </div>
      <div ref={holder} className="page-frame">
        {!running && <iframe title={title} sandbox="" srcDoc={still} />}
      </div>
    </>
  );
}
