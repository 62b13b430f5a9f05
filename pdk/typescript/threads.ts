import { engine } from "./engine.js";
import { found, must } from "./errors.js";
import { toRequest } from "./json.js";
import { type HostMessage, type Message, messageFrom } from "./messages.js";

/** A conversation. */
export interface Thread {
  id: string;
  title: string;
  status: "idle" | "busy" | "interrupted" | "error";
  createdAt: Date;
  updatedAt: Date;
  /** Oldest first. `threads.list` gives none. */
  messages: Message[];
  /** There are earlier messages. */
  more: boolean;
  /** The paths of the files that were presented in it. */
  outputs: string[];
}

/** One turn of the agent. */
export interface Run {
  id: string;
  threadId: string;
  /** One that is "interrupted" may be waiting for the user's approval. */
  status: "pending" | "running" | "success" | "interrupted" | "timeout" | "error";
}

type HostThread = Pick<Thread, "title" | "status"> &
  Partial<Pick<Thread, "more" | "outputs">> &
  Record<"thread_id" | "created_at" | "updated_at", string> & { messages?: HostMessage[] };

function threadFrom(t: HostThread): Thread {
  return {
    id: t.thread_id,
    title: t.title,
    status: t.status,
    createdAt: new Date(t.created_at),
    updatedAt: new Date(t.updated_at),
    messages: (t.messages ?? []).map(messageFrom),
    more: t.more ?? false,
    outputs: t.outputs ?? [],
  };
}

function runFrom(text: string): Run {
  const { run_id, thread_id, status } = JSON.parse(text);
  return { id: run_id, threadId: thread_id, status };
}

/** The calling user's conversations. They need `permissions.threads`. What the user does not have is undefined. */
export const threads = {
  /** Gives the most recently changed first. The limit is 100 by default, and at most 1,000. */
  list(options: { limit?: number; offset?: number } = {}): Thread[] {
    return JSON.parse(must(engine.text("deerflow_thread_list", JSON.stringify(options)))).map(threadFrom);
  },
  /** Gives one with its newest messages, or with those before the one that has the id `before`. */
  get(id: string, options: { limit?: number; before?: string } = {}): Thread | undefined {
    const text = found(engine.text("deerflow_thread_get", id, JSON.stringify(options)));
    return text === undefined ? undefined : threadFrom(JSON.parse(text));
  },
  /** Reads a file under /mnt/user-data/outputs, of at most 8 MiB. */
  readFile(id: string, path: string): Uint8Array<ArrayBuffer> | undefined {
    return found(engine.bytes("deerflow_thread_file", id, path));
  },
};

/** The agent's runs for the calling user. */
export const runs = {
  /** It needs `threads: "run"`. The run starts after this call has been committed, so the call can't wait for it. */
  start(request: {
    prompt: string;
    /** With none, the run makes a conversation, with `title` if there is one. */
    threadId?: string;
    title?: string;
    /** A named agent, in place of the lead agent. */
    agent?: string;
  }): Run {
    const { threadId, ...rest } = request;
    return runFrom(must(engine.text("deerflow_run_start", toRequest({ ...rest, thread_id: threadId }))));
  },
  get(threadId: string, id: string): Run | undefined {
    const text = found(engine.text("deerflow_run_get", threadId, id));
    return text === undefined ? undefined : runFrom(text);
  },
};
