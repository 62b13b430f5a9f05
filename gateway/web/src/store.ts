import { useSyncExternalStore } from "react";
import { ownName } from "./urls";

/** A value that lives outside React, and that components can follow. */
export interface Store<T> {
  get: () => T;
  set: (value: T) => void;
  subscribe: (listener: () => void) => () => void;
}

export function createStore<T>(initial: T): Store<T> {
  let current = initial;
  const listeners = new Set<() => void>();
  return {
    get: () => current,
    set(value) {
      current = value;
      for (const listener of listeners) listener();
    },
    subscribe(listener) {
      listeners.add(listener);
      return () => listeners.delete(listener);
    },
  };
}

export function useStore<T>(store: Store<T>): T {
  return useSyncExternalStore(store.subscribe, store.get);
}

/** Follows one value that is worked out from a store's, and draws again only when that changes. */
export function useStorePart<T, Part>(store: Store<T>, part: (value: T) => Part): Part {
  return useSyncExternalStore(store.subscribe, () => part(store.get()));
}

/** A store that the browser remembers. `read` makes a valid value of whatever was saved, or of null. */
export function savedStore<T>(key: string, read: (saved: unknown) => T): Store<T> {
  const name = ownName(key);
  let saved: unknown = null;
  try {
    saved = JSON.parse(localStorage.getItem(name) ?? "null");
  } catch {
    // Storage may be switched off; the choice then lasts as long as the page.
  }
  const store = createStore(read(saved));
  store.subscribe(() => {
    try {
      localStorage.setItem(name, JSON.stringify(store.get()));
    } catch {
      // As above.
    }
  });
  return store;
}
