import { session } from "../account/session";
import { ApiError, api, messageOf } from "../api/http";
import { runs } from "../api/langgraph";
import type { Message, Thread, Upload } from "../api/types";
import { fill, locale, words } from "../i18n";
import { createStore, type Store } from "../store";
import { fetchThread, refreshThreads } from "../threads/threads";
import { path } from "../urls";
import { applyEvent, merge, type Progress, type RunEvent, reuse, type View } from "./events";
import { runContext } from "./options";

const reconnectDelayMs = 2000;
const savedProgress = "deerflow.progress";

export interface ChatState extends View {
  /** As last read. Its values are older than the view's. A new conversation has none. */
  thread?: Thread;
  running: boolean;
  reconnecting?: boolean;
  /** Why the thread could not be read. */
  loadError?: unknown;
  /** Why the last run failed, or did not start. */
  runError?: string;
}

type RunInput = { input: { messages: Message[] } } | { command: { resume: unknown } } | { input: null };

/**
 * One thread, kept in step with the server. A run belongs to the server: closing the
 * conversation or the page only stops listening, and `sync` takes the stream up again.
 */
export class Conversation {
  readonly id: string;
  /** Changes at most once a frame while a run streams. */
  readonly store: Store<ChatState>;
  #state: ChatState;
  #exists: boolean;
  #listening = false;
  #stopWanted = false;
  #frame = 0;
  readonly #closed = new AbortController();
  readonly #uploaded = new WeakMap<File, Upload>();

  /** With no ID it is a new conversation, which the server learns of with its first message. */
  constructor(id?: string) {
    this.id = id ?? randomId();
    this.#exists = id !== undefined;
    this.#state = { values: {}, progress: {}, running: false };
    this.store = createStore(this.#state);
  }

  /** Reads the thread, and follows its run if it has one. */
  async sync(): Promise<void> {
    if (!this.#exists || this.#listening) return;
    const before = this.#state;
    try {
      const thread = await fetchThread(this.id, this.#closed.signal);
      if (this.#state !== before) return; // a message was sent meanwhile
      this.#adopt(thread);
      if (thread.status === "busy") await this.#listen();
    } catch (loadError) {
      this.#change({ loadError });
    }
  }

  /** Sends a message, and resolves to whether the server took it. */
  async send(text: string, files: File[] = []): Promise<boolean> {
    if (this.#listening) return false;
    const { values } = this.#state;
    const attached = files.map((file) => ({ filename: file.name, size: file.size }));
    const message: Message = { type: "human", id: randomId(), content: text, additional_kwargs: { files: attached } };
    this.#change({ values: merge(values, { messages: [message] }) });
    const accepted = await this.#start(async () => {
      if (!this.#exists) await api("POST", "/api/threads", { thread_id: this.id });
      this.#exists = true;
      return { input: { messages: [{ ...message, additional_kwargs: { files: await this.#upload(files) } }] } };
    });
    if (!accepted) this.#change({ values });
    return accepted;
  }

  /** Answers what the run was suspended for. */
  answer(interruptId: string, answer: unknown): void {
    this.#start(async () => ({ command: { resume: { [interruptId]: answer } } }));
  }

  /** Goes on from where a run was stopped or failed. */
  goOn(): void {
    this.#start(async () => ({ input: null }));
  }

  async stop(): Promise<void> {
    const { runId } = this.#state.progress;
    this.#stopWanted = !runId; // acted on when the run has an ID
    if (!runId) return;
    await runs.cancel(this.id, runId).catch((error: unknown) => {
      const alreadyEnded = error instanceof ApiError && error.status === 409;
      if (!alreadyEnded) this.#change({ runError: messageOf(error) });
    });
  }

  close(): void {
    this.save();
    this.#closed.abort();
  }

  /** Keeps the half-written reply for this tab's next page: the server holds only a run's latest events. */
  save(): void {
    if (!this.#state.running) return;
    try {
      sessionStorage.setItem(savedProgress, JSON.stringify(this.#state.progress));
    } catch {
      // The reply's start then shows once it is whole.
    }
  }

  async #upload(files: File[]): Promise<Upload[]> {
    const fresh = files.filter((file) => !this.#uploaded.has(file));
    if (fresh.length > 0) {
      const form = new FormData();
      for (const file of fresh) form.append("files", file);
      type Saved = { files: Upload[]; skipped_files: string[] };
      const saved = await api<Saved>("POST", path`/api/threads/${this.id}/uploads`, form);
      if (saved.skipped_files.length > 0) {
        throw new Error(fill(words[locale.get()].chat.skipped, { names: saved.skipped_files.join(", ") }));
      }
      for (const [i, { filename, size }] of saved.files.entries())
        this.#uploaded.set(fresh[i] as File, { filename, size });
    }
    return files.flatMap((file) => this.#uploaded.get(file) ?? []);
  }

  async #start(prepare: () => Promise<RunInput>): Promise<boolean> {
    if (this.#listening) return false;
    this.#listening = true;
    this.#stopWanted = false;
    this.#change({ running: true, runError: undefined, progress: { steps: this.#state.progress.steps } });
    try {
      const input = await prepare();
      // Leaving the page must not cancel a message that is on its way, only the listening after it.
      const leave = new AbortController();
      const stream = runs.stream(this.id, "lead_agent", {
        ...input,
        signal: leave.signal,
        context: runContext(),
        config: { recursion_limit: 1000 },
        streamMode: ["messages-tuple", "updates", "custom"],
        streamResumable: true,
      }) as AsyncGenerator<RunEvent>;
      const first = await stream.next(); // the server has taken the input
      if (!first.done) this.#change(applyEvent(this.#state, first.value));
      if (this.#stopWanted) this.stop();
      refreshThreads();
      this.#listen(stream).finally(() => leave.abort());
      this.#closed.signal.addEventListener("abort", () => leave.abort(), { signal: leave.signal });
      return true;
    } catch (error) {
      this.#listening = false;
      this.#change({ running: false, runError: messageOf(error) });
      // The thread may be busy with a run from another tab.
      if (error instanceof ApiError && error.status === 409) setTimeout(() => this.sync());
      return false;
    }
  }

  /** Follows the thread's runs, from `stream` if given, until it is idle. It outlasts an outage. */
  async #listen(stream?: AsyncIterable<RunEvent>): Promise<void> {
    const { signal } = this.#closed;
    this.#listening = true;
    this.#change({ running: true });
    let ended: string | undefined;
    while (!signal.aborted) {
      try {
        stream ??= await this.#join(ended);
        if (stream) await this.#read(stream);
        ended = this.#state.progress.runId;
        const thread = await fetchThread(this.id, signal);
        this.#adopt(thread);
        if (!stream || thread.status !== "busy") break;
      } catch (error) {
        if (error instanceof ApiError && error.status >= 400 && error.status < 500) {
          this.#change({ runError: error.message });
          break;
        }
        this.#change({ reconnecting: true });
        await new Promise((resolve) => setTimeout(resolve, reconnectDelayMs));
      }
      stream = undefined;
    }
    this.#listening = false;
    this.#change({ running: false, reconnecting: false });
    if (!signal.aborted) refreshThreads();
  }

  async #join(ended?: string): Promise<AsyncIterable<RunEvent> | undefined> {
    const { signal } = this.#closed;
    const [run] = await runs.list(this.id, { status: "running", limit: 1, signal });
    if (!run || run.run_id === ended) return undefined;
    const known = [this.#state.progress, takeSavedProgress()].find((progress) => progress?.runId === run.run_id);
    const progress = known ?? { runId: run.run_id, missed: true };
    this.#change({ progress, reconnecting: false });
    if (this.#stopWanted) this.stop();
    return runs.joinStream(this.id, run.run_id, {
      lastEventId: progress.lastEventId,
      signal,
    }) as AsyncIterable<RunEvent>;
  }

  async #read(stream: AsyncIterable<RunEvent>): Promise<void> {
    for await (const part of stream) {
      if (part.event === "gap") this.#adopt(await fetchThread(this.id, this.#closed.signal));
      if (part.event === "error") this.#change({ runError: part.data.message });
      this.#state = { ...this.#state, ...applyEvent(this.#state, part) };
      this.#frame ||= requestAnimationFrame(() => this.#change({}));
    }
  }

  #adopt(thread: Thread): void {
    this.#change({ thread, values: reuse(this.#state.values, thread.values), loadError: undefined });
  }

  #change(change: Partial<ChatState>): void {
    cancelAnimationFrame(this.#frame);
    this.#frame = 0;
    this.#state = { ...this.#state, ...change };
    this.store.set(this.#state);
  }
}

function takeSavedProgress(): Progress | undefined {
  try {
    const saved = sessionStorage.getItem(savedProgress);
    sessionStorage.removeItem(savedProgress);
    return saved ? JSON.parse(saved) : undefined;
  } catch {
    return undefined;
  }
}

// crypto.randomUUID is missing on plain HTTP beyond localhost.
function randomId(): string {
  return Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => byte.toString(16).padStart(2, "0")).join("");
}

// Only one conversation is open at a time: a browser allows a site six connections, over all its tabs.
let current: Conversation | undefined;

export function openConversation(id?: string): Conversation {
  if (current && current.id === id) return current;
  current?.close();
  current = new Conversation(id);
  return current;
}

addEventListener("pagehide", () => current?.save());
session.subscribe(() => {
  if (!current) return;
  current.close();
  current = undefined;
  takeSavedProgress();
});
