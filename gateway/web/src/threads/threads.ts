import { session } from "../account/session";
import { api } from "../api/http";
import type { Thread } from "../api/types";
import { createStore } from "../store";
import { path } from "../urls";

const pageSize = 1000;

/** The signed-in user's conversations, newest first. */
export const threads = createStore<{ list?: Thread[]; error?: unknown }>({});

let latestRequest = 0;

session.subscribe(() => {
  latestRequest++;
  threads.set({});
});

export async function refreshThreads(): Promise<void> {
  const request = ++latestRequest;
  try {
    const found = new Map<string, Thread>(); // one that changes meanwhile may be on two pages
    for (let offset = 0, more = true; more; offset += pageSize) {
      const page = await api<Thread[]>("POST", "/api/threads/search", { limit: pageSize, offset });
      for (const thread of page) found.set(thread.thread_id, thread);
      more = page.length === pageSize;
    }
    if (request === latestRequest) threads.set({ list: [...found.values()] });
  } catch (error) {
    if (request === latestRequest) threads.set({ ...threads.get(), error });
  }
}

export function fetchThread(threadId: string, signal?: AbortSignal): Promise<Thread> {
  return api("GET", path`/api/threads/${threadId}`, undefined, { signal });
}

export async function renameThread(id: string, title: string): Promise<void> {
  await api("POST", path`/api/threads/${id}/state`, { values: { title } });
  await refreshThreads();
}

export async function deleteThread(id: string): Promise<void> {
  await api("DELETE", path`/api/threads/${id}`);
  await refreshThreads();
}
