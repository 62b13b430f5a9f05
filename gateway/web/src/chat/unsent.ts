// What has been typed and attached, but not sent. The browser keeps it for each account and
// conversation, and all its tabs show the same.

import { createStore, type Store } from "../store";
import { ownName } from "../urls";
import { type Attachment, keep, keepOnly } from "./attachments";
import { readPage } from "./history";

/** A message that has left the box. It is kept until the server is known to have it. */
export interface Outgoing {
  threadId: string;
  messageId: string;
  text: string;
  files: Attachment[];
}

export interface Unsent {
  text: string;
  files: Attachment[];
  outgoing: Outgoing[];
  /** The new wording of an earlier message. */
  editing?: { id: string; text: string };
}

export const nothing: Unsent = { text: "", files: [], outgoing: [] };

const prefix = ownName("draft/");
const all = new Map<string, Store<Unsent>>();
/** What is in memory only, or came from the browser's storage, and so is not to be written there. */
let unsaved: Unsent | undefined;

function load(key: string): Unsent {
  try {
    return { ...nothing, ...JSON.parse(localStorage.getItem(key) ?? "{}") };
  } catch {
    return nothing;
  }
}

function save(key: string, unsent: Unsent): void {
  const empty = !unsent.text && !unsent.editing && unsent.files.length + unsent.outgoing.length === 0;
  try {
    if (empty) localStorage.removeItem(key);
    else localStorage.setItem(key, JSON.stringify(unsent));
  } catch {
    // The draft then lasts as long as the page.
  }
}

function attachedTo({ files, outgoing }: Unsent): string[] {
  return [...files, ...outgoing.flatMap((message) => message.files)].map(({ id }) => id);
}

function attachedAnywhere(): Set<string> {
  const drafts = Array.from(all.values(), (store) => store.get());
  try {
    drafts.push(...Object.keys(localStorage).flatMap((key) => (key.startsWith(prefix) ? load(key) : [])));
  } catch {
    // No other tab can have saved one.
  }
  return new Set(drafts.flatMap(attachedTo));
}

function show(store: Store<Unsent>, unsent: Unsent): void {
  unsaved = unsent;
  store.set(unsent);
}

export function unsentIn(accountId: string, threadId = ""): Store<Unsent> {
  const key = `${prefix}${accountId}/${threadId}`;
  const known = all.get(key);
  if (known) return known;
  const store = createStore(load(key));
  all.set(key, store);
  let attached = attachedTo(store.get());
  store.subscribe(() => {
    const [before, now] = [attached, store.get()];
    attached = attachedTo(now);
    if (now === unsaved) return;
    save(key, now);
    if (before.some((id) => !attached.includes(id))) void keepOnly(attachedAnywhere);
  });
  for (const message of store.get().outgoing) void recover(store, message);
  return store;
}

/** Settles a message that an earlier page was sending. Another tab may still be, so its return is not saved. */
async function recover(store: Store<Unsent>, message: Outgoing): Promise<void> {
  const page = await readPage(message.threadId, "limit=200").catch(() => undefined);
  if (page?.data.some(({ content }) => content.id === message.messageId))
    store.set(settled(store.get(), message, true));
  else if (store.get().outgoing.includes(message)) show(store, settled(store.get(), message, false));
}

/** Ends a message's time as outgoing. One that the server did not take goes back into the box. */
export function settled(unsent: Unsent, message: Outgoing, taken: boolean): Unsent {
  const outgoing = unsent.outgoing.filter(({ messageId }) => messageId !== message.messageId);
  if (taken) return { ...unsent, outgoing };
  const text = [message.text, unsent.text].filter(Boolean).join("\n");
  return { ...unsent, outgoing, text, files: [...message.files, ...unsent.files] };
}

export function change(unsent: Store<Unsent>, part: Partial<Unsent>): void {
  unsent.set({ ...unsent.get(), ...part });
}

export function attach(unsent: Store<Unsent>, files: Iterable<File>): void {
  change(unsent, { files: [...unsent.get().files, ...Array.from(files, keep)] });
}

addEventListener("storage", ({ key }) => {
  const store = all.get(key ?? "");
  if (key && store) show(store, load(key));
});
