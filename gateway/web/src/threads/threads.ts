import { api } from "../api/http";
import type { Thread } from "../api/types";
import { createStore } from "../store";
import { path } from "../urls";

const [firstBatch, nextBatch] = [100, 300];
/** The most that the server lists at once. */
const pageSize = 1000;

/** The newest of the signed-in user's conversations, newest first. */
export const threads = createStore<{ list?: Thread[]; more?: boolean; error?: unknown }>({});

let wanted = firstBatch;
let reading: Promise<void> = Promise.resolve();
let next: Promise<void> | undefined;

async function read(): Promise<void> {
  threads.set(await readList(wanted).catch((error: unknown) => ({ ...threads.get(), error })));
}

async function readList(count: number): Promise<{ list: Thread[]; more: boolean }> {
  const found = new Map<string, Thread>(); // one that changes meanwhile may be on two pages
  for (let offset = 0, more = true; more && offset <= count; offset += pageSize) {
    const limit = Math.min(pageSize, count + 1 - offset);
    const page = await api<Thread[]>("POST", "/api/threads/search", { limit, offset });
    for (const thread of page) found.set(thread.thread_id, thread);
    more = page.length === limit;
  }
  return { list: [...found.values()].slice(0, count), more: found.size > count };
}

/** Reads the list again. However many ask while it is being read, they share one more reading. */
export function refreshThreads(): Promise<void> {
  next ??= reading.then(() => {
    next = undefined;
    reading = read();
    return reading;
  });
  return next;
}

export function showMoreThreads(): Promise<void> {
  wanted += nextBatch;
  return refreshThreads();
}

/** Reads a thread with all its messages. */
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
