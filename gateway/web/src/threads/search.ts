import { useEffect, useState } from "react";
import { api } from "../api/http";
import type { Thread } from "../api/types";
import { useStore } from "../store";
import { threads } from "./threads";

/** How long typing must pause before the server is asked. */
const typingMs = 200;

export interface Hit {
  thread: Thread;
  matches: { message_id: string; excerpt: string }[];
}

interface Results {
  query: string;
  hits: Hit[];
  /** The search has ended, at the last conversation or with as many hits as were wanted. */
  done?: boolean;
  more?: boolean;
  error?: unknown;
}

/** Searches until there are so many hits, and again whenever the conversations change. */
export function useSearch(query: string, wanted: number): Results | undefined {
  const [results, setResults] = useState<Results>();
  const listed = useStore(threads);
  // A new list means that the results may be out of date.
  useEffect(() => {
    if (!query) return setResults(undefined);
    const controller = new AbortController();
    const { signal } = controller;
    async function search(): Promise<void> {
      type Part = { data: Hit[]; next_cursor: string | null };
      for (let hits: Hit[] = [], cursor = "", done = false; !done; ) {
        const part = await api<Part>("POST", "/api/messages/search", { query, cursor }, { signal });
        [hits, cursor] = [[...hits, ...part.data], part.next_cursor ?? ""];
        done = !cursor || hits.length >= wanted;
        const now = { query, hits, done, more: !!cursor };
        // What an earlier search for the same words found stays until this one has all of its own.
        if (!signal.aborted) setResults((old) => (old?.query === query && old.done && !now.done ? old : now));
      }
    }
    const fail = (error: unknown): unknown => signal.aborted || setResults({ query, hits: [], done: true, error });
    const timer = setTimeout(() => search().catch(fail), typingMs);
    return () => {
      clearTimeout(timer);
      controller.abort();
    };
  }, [query, wanted, listed]);
  return results && (results.query === query ? results : { query, hits: results.hits });
}
