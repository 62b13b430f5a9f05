// Reads a conversation a page at a time, newest first.

import { readExact } from "../api/http";
import type { Message, Thread, Usage, Values } from "../api/types";
import { path } from "../urls";
import { reuse } from "./events";

export const pageSize = 50;
/** The most that the server gives at once, less the one by which pages overlap. */
export const longPageSize = 199;

/** The messages from some place to the end, with the thread's other values. */
export interface Loaded {
  values: Values;
  /** The place of the first message in the whole conversation, from 1. */
  first: number;
}

export interface Latest extends Loaded {
  /** Its values have no messages. */
  thread: Thread;
  checkpointId: string;
  /** Of the whole conversation. */
  usage: Usage;
}

interface Page {
  data: { seq: number; content: Message }[];
  thread: Thread;
  checkpoint_id: string;
  usage: Usage;
}

export function readPage(threadId: string, query = "", signal?: AbortSignal): Promise<Page> {
  return readExact(`${path`/api/threads/${threadId}/messages/page`}?${query}`, signal);
}

/** Returns the messages before one, or nothing if that one is no longer at its place, as on another branch. */
export async function readBefore(
  threadId: string,
  { first, values }: Loaded,
  count: number,
  signal: AbortSignal,
): Promise<Message[] | undefined> {
  const { data } = await readPage(threadId, `limit=${count + 1}&before_seq=${first + 1}`, signal);
  const overlap = data.pop();
  const joins = overlap?.seq === first && overlap.content.id === values.messages?.[0]?.id;
  return joins ? data.map(({ content }) => content) : undefined;
}

/** Reads the newest page, and as many before it as it takes to join or replace what is shown. */
export async function readLatest(threadId: string, shown: () => Loaded, signal: AbortSignal): Promise<Latest> {
  const { data, thread, checkpoint_id, usage } = await readPage(threadId, `limit=${pageSize}`, signal);
  let first = data[0]?.seq ?? 1;
  let messages = data.map(({ content }) => content);
  for (let old = shown(); old.values.messages?.length && first > old.first; old = shown()) {
    const kept = first - old.first;
    const older =
      old.values.messages[kept]?.id === messages[0]?.id
        ? old.values.messages.slice(0, kept)
        : await readBefore(threadId, { first, values: { messages } }, Math.min(kept, longPageSize), signal);
    if (!older) return readLatest(threadId, shown, signal);
    [first, messages] = [first - older.length, [...older, ...messages]];
  }
  const values = reuse(shown().values, { ...thread.values, messages });
  return { first, values, thread, checkpointId: checkpoint_id, usage };
}
