import "./plugins.css";
import { type ReactNode, useLayoutEffect, useRef } from "react";
import { api } from "../api/http";
import type { ListedPlugin } from "../api/types";
import { fill, useT } from "../i18n";
import { createStore, useStore } from "../store";
import { FormDialog } from "../ui/Dialog";
import { askedLink } from "./host";
import { Plugin } from "./plugin";

interface Plugins {
  list?: Plugin[];
  error?: unknown;
  retry?: () => void;
}

/** The plugins as they were when the user arrived. It is set anew whenever one of them changes. */
export const plugins = createStore<Plugins>({});

/** Runs the plugins' modules for as long as one account is signed in, and holds their pages. */
export function PluginHost(): ReactNode {
  const container = useRef<HTMLDivElement>(null);
  // A layout effect, so that one account's plugins have stopped before the next one's page is mounted.
  useLayoutEffect(() => {
    const controller = new AbortController();
    const { signal } = controller;
    async function discover(): Promise<void> {
      try {
        const listed = await api<ListedPlugin[]>("GET", "/api/plugins", undefined, { signal });
        signal.throwIfAborted();
        const list = listed.map((each) => new Plugin(each, () => plugins.set({ ...plugins.get() })));
        for (const plugin of list) plugin.start(container.current as HTMLElement);
        plugins.set({ list });
      } catch (error) {
        if (!signal.aborted) plugins.set({ error, retry: discover });
      }
    }
    discover();
    return () => {
      controller.abort();
      for (const plugin of plugins.get().list ?? []) plugin.stop();
      plugins.set({});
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
