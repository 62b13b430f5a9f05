// The content of files that are attached to a draft. It is in IndexedDB, so that it outlasts the page.

import { api } from "../api/http";
import type { Upload } from "../api/types";
import { fill, locale, words } from "../i18n";
import { ownName, path } from "../urls";

export interface Attachment {
  id: string;
  name: string;
  size: number;
}

/** What this page attached. It serves when the browser stores nothing, as when its disk is full. */
const held = new Map<string, Blob>();
let database: Promise<IDBDatabase> | undefined;

function settled<T>(request: IDBRequest<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

async function stored<T>(use: (files: IDBObjectStore) => IDBRequest<T>): Promise<T | undefined> {
  try {
    if (!database) {
      const request = indexedDB.open(ownName("attachments"));
      request.onupgradeneeded = () => request.result.createObjectStore("files");
      database = settled(request);
    }
    return await settled(use((await database).transaction("files", "readwrite").objectStore("files")));
  } catch {
    return undefined;
  }
}

// crypto.randomUUID is missing on plain HTTP beyond localhost.
export function randomId(): string {
  return Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => byte.toString(16).padStart(2, "0")).join("");
}

export function keep(file: File): Attachment {
  const id = randomId();
  held.set(id, file);
  void stored((files) => files.put(file, id));
  return { id, name: file.name, size: file.size };
}

/** Deletes the content of every attachment but those that are wanted. */
export async function keepOnly(wanted: () => Set<string>): Promise<void> {
  const all = [...held.keys(), ...((await stored((files) => files.getAllKeys())) ?? []).map(String)];
  const kept = wanted();
  for (const id of all.filter((id) => !kept.has(id))) {
    held.delete(id);
    void stored((files) => files.delete(id));
  }
}

/** Uploads files, all or none, and returns them under the names that the server gave them. */
export async function upload(
  threadId: string,
  files: Attachment[],
  isNew: boolean,
  signal: AbortSignal,
): Promise<Upload[]> {
  const t = words[locale.get()].chat;
  const form = new FormData();
  for (const { id, name, size } of files) {
    const content: Blob | undefined = held.get(id) ?? (await stored((files) => files.get(id)));
    // A file that has moved or changed on the disk can't be read, which fetch would report as an outage.
    const readable =
      content &&
      (size === 0 ||
        (await content
          .slice(0, 1)
          .arrayBuffer()
          .catch(() => undefined)));
    if (!readable) throw new Error(fill(t.attachAgain, { name }));
    form.append("files", content, name);
  }
  const route = path`/api/threads/${threadId}/uploads` + (isNew ? "?if_not_exists=create" : "");
  const saved = await api<{ files: Upload[]; skipped_files: string[] }>("POST", route, form, { signal });
  if (saved.skipped_files.length === 0) return saved.files.map(({ filename, size }) => ({ filename, size }));
  await Promise.allSettled(
    saved.files.map((file) => api("DELETE", path`/api/threads/${threadId}/uploads/${file.filename}`)),
  );
  throw new Error(fill(t.skipped, { names: saved.skipped_files.join(", ") }));
}
