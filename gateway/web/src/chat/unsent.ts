import { createStore, type Store } from "../store";

/** What has been typed and attached, but not sent. */
export interface Unsent {
  text: string;
  files: File[];
}

const all = new Map<string, Store<Unsent>>();

/** It outlasts a visit to another page, and signing in again. */
export function unsentIn(accountId: string, threadId = ""): Store<Unsent> {
  const key = `${accountId}/${threadId}`;
  const store = all.get(key) ?? createStore<Unsent>({ text: "", files: [] });
  all.set(key, store);
  return store;
}

export function attach(unsent: Store<Unsent>, files: Iterable<File>): void {
  unsent.set({ ...unsent.get(), files: [...unsent.get().files, ...files] });
}
