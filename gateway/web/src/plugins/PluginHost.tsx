import "./plugins.css";
import { type ReactNode, useLayoutEffect, useRef } from "react";
import { fill, useT } from "../i18n";
import { useStore } from "../store";
import { FormDialog } from "../ui/Dialog";
import { askedLink } from "./host";
import { runPlugins } from "./plugins";

/** Runs the plugins' modules for as long as one account is signed in, and holds their pages. */
export function PluginHost(): ReactNode {
  const container = useRef<HTMLDivElement>(null);
  // A layout effect, so that one account's plugins have stopped before the next one's page is mounted.
  useLayoutEffect(() => {
    const stop = runPlugins(container.current as HTMLElement);
    return () => {
      stop();
      askedLink.set(undefined);
    };
  }, []);
  return (
    <>
      <div ref={container} className="plugin-pages" />
      <LinkDialog />
    </>
  );
}

/** A link's address can carry whatever the plugin knows, so the user sees it first. */
function LinkDialog(): ReactNode {
  const t = useT();
  const asked = useStore(askedLink);
  if (!asked) return null;
  const { plugin, url } = asked;
  return (
    <FormDialog
      title={t.plugins.linkTitle}
      submit={t.plugins.linkOpen}
      onClose={() => askedLink.set(undefined)}
      onSubmit={() => open(url, "_blank", "noopener,noreferrer")}
    >
      <p>{fill(t.plugins.linkHint, { plugin, host: url.host || url.protocol })}</p>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it */}
      <pre className="plain-text" tabIndex={0}>
        {url.href}
      </pre>
    </FormDialog>
  );
}
