// The plugins of the signed-in account, kept as the server has them.

import { api } from "../api/http";
import { onChange } from "../api/live";
import type { ListedPlugin } from "../api/types";
import { createStore } from "../store";
import { stoppedFor } from "./isolate";
import { Plugin } from "./plugin";

interface Plugins {
  list?: Plugin[];
  error?: unknown;
  retry?: () => void;
}

/** It is set anew whenever one of them changes. */
export const plugins = createStore<Plugins>({});

/** A browser ends a frozen process some time after its last frame is gone, and until then puts new frames in it. */
const thaw = 3000;

/** All that a running module was given, or could have loaded. A frame's token changes daily, and the old one lasts. */
function identity({ namespace, title, module, entry, frame, settings, backend_actions }: ListedPlugin): string {
  return JSON.stringify([namespace, title, module, entry, !!frame, settings, backend_actions]);
}

/** Runs the plugins' modules in `container` until the result is called. */
export function runPlugins(container: HTMLElement): () => void {
  const life = new AbortController();
  const current = (): Plugin[] => plugins.get().list ?? [];
  const create = (listed: ListedPlugin): Plugin =>
    new Plugin(listed, { changed: () => plugins.set({ ...plugins.get() }), froze });

  let asked = 0;
  async function discover(): Promise<void> {
    const turn = ++asked;
    try {
      const all = await api<ListedPlugin[]>("GET", "/api/plugins", undefined, { signal: life.signal });
      if (turn === asked && !life.signal.aborted) follow(all);
    } catch (error) {
      if (!life.signal.aborted && !plugins.get().list) plugins.set({ error, retry: discover });
    }
  }

  /** Leaves each module running unless it has changed, so that its page keeps what the user has typed. */
  function follow(all: ListedPlugin[]): void {
    const before = current();
    const list = all.map((listed) => {
      const same = before.find((plugin) => identity(plugin.listed) === identity(listed));
      return same ? Object.assign(same, { listed }) : create(listed);
    });
    for (const plugin of before) if (!list.includes(plugin)) plugin.stop();
    for (const plugin of list) if (!before.includes(plugin)) plugin.start(container);
    plugins.set({ list });
  }

  /**
   * A browser runs all of a site's isolated frames in one process, so a module that loops as it loads freezes the
   * others too. They are started again one at a time, which shows whose fault it is.
   */
  async function froze(): Promise<void> {
    const suspects = current().filter((plugin) => plugin.importing);
    if (suspects.length === 1) suspects[0]?.fail(stoppedFor("froze"));
    const again: Plugin[] = [];
    const list = current().map((plugin) => {
      if (!plugin.listed.frame || plugin.signal.aborted) return plugin;
      plugin.stop();
      const next = create(plugin.listed);
      again.push(next);
      return next;
    });
    plugins.set({ list });
    await new Promise((resolve) => setTimeout(resolve, thaw));
    for (const plugin of again) await plugin.start(container);
  }

  discover();
  const unsubscribe = onChange("plugins", discover);
  return () => {
    life.abort();
    unsubscribe();
    for (const plugin of current()) plugin.stop();
    plugins.set({});
  };
}
