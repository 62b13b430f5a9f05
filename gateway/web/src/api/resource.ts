import { useCallback, useEffect, useState } from "react";
import { api } from "./http";

/** What a GET route gave. It has neither data nor error while it loads. */
export interface Resource<T> {
  data?: T;
  error?: unknown;
  /** Replaces the data, as with the answer to a change. */
  set: (data: T) => void;
  reload: () => void;
}

export function useResource<T>(path: string): Resource<T> {
  const [result, setResult] = useState<{ path: string; data?: T; error?: unknown }>();
  const load = useCallback(
    (signal?: AbortSignal) => {
      api<T>("GET", path, undefined, { signal }).then(
        (data) => setResult({ path, data }),
        (error: unknown) => signal?.aborted || setResult({ path, error }),
      );
    },
    [path],
  );
  useEffect(() => {
    const controller = new AbortController();
    load(controller.signal);
    return () => controller.abort();
  }, [load]);
  const current = result?.path === path ? result : undefined;
  return { data: current?.data, error: current?.error, set: (data) => setResult({ path, data }), reload: () => load() };
}
