import { useEffect, useMemo, useState } from "react";
import { ApiError, api } from "./http";
import { type Topic, useChange } from "./live";

/** What a GET route gave. It has neither data nor error while it loads, and both when a reload has failed. */
export interface Resource<T> {
  data?: T;
  error?: unknown;
  /** Replaces the data, as with the answer to a change. */
  set: (data: T) => void;
  /** Resolves when its answer, or its failure, has been taken. */
  reload: () => Promise<void>;
}

interface Result<T> {
  path: string;
  data?: T;
  error?: unknown;
}

/** With a topic, the route is read again whenever the server says that it has changed. */
export function useResource<T>(path: string, topic?: Topic): Resource<T> {
  const [result, setResult] = useState<Result<T>>();
  const { open, reload, set } = useMemo(() => reader<T>(path, !!topic, setResult), [path, topic]);
  useEffect(open, [open]);
  useChange(topic, reload);
  const current = result?.path === path ? result : undefined;
  return { data: current?.data, error: current?.error, set, reload };
}

/** Reads one route. An answer is never shown after that of a later request. */
function reader<T>(
  path: string,
  live: boolean,
  show: (result: Result<T>) => void,
): Pick<Resource<T>, "set" | "reload"> & { open: () => () => void } {
  let data: T | undefined;
  let closed = false;
  /** The requests whose answers are still wanted, oldest first. */
  const waiting: AbortController[] = [];

  function drop(count: number): void {
    for (const request of waiting.splice(0, count)) request.abort();
  }

  async function reload(): Promise<void> {
    if (closed) return;
    // The oldest is kept so that constant change still shows something, and the newest so that it ends right.
    if (waiting.length > 1) waiting.pop()?.abort();
    const request = new AbortController();
    waiting.push(request);
    const answer = await api<T>("GET", path, undefined, { signal: request.signal }).then(
      (data) => ({ data, error: undefined }),
      (error: unknown) => ({ data: isGone(error) ? undefined : data, error }),
    );
    if (request.signal.aborted) return;
    drop(waiting.indexOf(request) + 1);
    data = answer.data;
    show({ path, ...answer });
  }

  function set(given: T): void {
    if (closed) return;
    // What is given may itself be older than a change that was announced meanwhile.
    const doubtful = live || waiting.length > 0;
    drop(waiting.length);
    data = given;
    show({ path, data });
    if (doubtful) void reload();
  }

  function open(): () => void {
    closed = false;
    void reload();
    return () => {
      closed = true;
      drop(waiting.length);
    };
  }

  return { open, reload, set };
}

/** Whether the server says that the thing is no longer there, or no longer the caller's to see. */
function isGone(error: unknown): boolean {
  return error instanceof ApiError && (error.status === 403 || error.status === 404);
}
