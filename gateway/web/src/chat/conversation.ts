import { session } from "../account/session";
import { leadAgent } from "../api/agents";
import { ApiError, api, messageOf } from "../api/http";
import { runs } from "../api/langgraph";
import type { Message, Upload } from "../api/types";
import { locale, words } from "../i18n";
import { createStore, type Store } from "../store";
import { refreshThreads } from "../threads/threads";
import { ownName, path } from "../urls";
import { type Attachment, randomId, upload } from "./attachments";
import { applyEvent, merge, type Progress, type RunEvent, type View } from "./events";
import { claimStream, type OpenStream, pause, runEvents, streamMode } from "./follow";
import { type Latest, type Loaded, longPageSize, pageSize, readBefore, readLatest, readPage } from "./history";
import { runContext } from "./options";
import { runFailure } from "./problems";

const reconnectDelayMs = 2000;
const savedProgress = ownName("progress");

/** `thread`, `checkpointId` and `usage` are as last read, and a new conversation has none. */
export interface ChatState extends View, Loaded, Partial<Omit<Latest, keyof Loaded>> {
  running: boolean;
  /** The agent that the user has picked, until a run has made it the thread's. */
  chosenAgent?: string;
  /** What this page is doing to the thread, other than following a run. */
  doing?: "uploading" | "compacting" | "switching";
  /** Counts the runs that this page has asked for. */
  asked: number;
  reconnecting?: boolean;
  /** Why the thread could not be read. */
  loadError?: unknown;
  /** Why the last run failed, or why something that was asked for did not happen. */
  runError?: string;
}

interface RunRequest {
  input?: { messages: Message[] } | null;
  command?: { resume: unknown };
  configurable?: { replace_message_id?: string; if_checkpoint_id?: string };
}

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
  #syncing = false;
  /** The thread may have changed since the last read of it began. */
  #stale = false;
  #stopWanted = false;
  #frame = 0;
  #uploading?: AbortController;
  readonly #reads = { begun: 0, shown: 0 };
  readonly #closed = new AbortController();
  readonly #uploaded = new Map<string, Upload>();

  /** With no ID it is a new conversation, which the server learns of with its first message. */
  constructor(id?: string) {
    this.id = id ?? randomId();
    this.#exists = id !== undefined;
    this.#state = { values: {}, first: 1, progress: {}, running: false, asked: 0 };
    this.store = createStore(this.#state);
  }

  get busy(): boolean {
    return this.#state.running || !!this.#state.doing;
  }

  /** The name of its agent, or "" for the lead agent. */
  get agent(): string {
    const name = this.#state.chosenAgent ?? this.#state.thread?.metadata.agent_name;
    return typeof name === "string" && name !== leadAgent ? name.toLowerCase() : "";
  }

  chooseAgent(chosenAgent: string | undefined): void {
    if (chosenAgent !== this.#state.chosenAgent) this.#change({ chosenAgent, runError: undefined });
  }

  /** Reads the thread, and follows its run if it has one. */
  async sync(): Promise<void> {
    this.#stale = true;
    if (this.#syncing) return;
    this.#syncing = true;
    while (this.#stale && this.#exists && !this.busy && !this.#closed.signal.aborted) {
      try {
        const latest = await this.#read();
        if (latest?.thread.status === "busy" && !this.busy) void this.#listen();
      } catch (loadError) {
        this.#change({ loadError });
      }
    }
    this.#syncing = false;
  }

  /** Adds the page before the first message that is shown. */
  async loadOlder(count = pageSize): Promise<void> {
    const before = this.#state;
    if (before.first === 1) return;
    const older = await readBefore(this.id, before, count, this.#closed.signal);
    if (!older) return void (await this.#read());
    const { first, values } = this.#state;
    if (first !== before.first || values.messages?.[0]?.id !== before.values.messages?.[0]?.id) return;
    this.#change({
      first: first - older.length,
      values: { ...values, messages: [...older, ...(values.messages ?? [])] },
    });
  }

  /** Loads older messages until there is one that is wanted, or there are no more. */
  async loadBackTo(wanted: (messages: Message[]) => boolean): Promise<void> {
    while (this.#state.first > 1 && !wanted(this.#state.values.messages ?? [])) await this.loadOlder(longPageSize);
  }

  /** Sends a message, and resolves to whether the server took it. */
  async send(text: string, files: Attachment[] = [], id = randomId()): Promise<boolean> {
    if (this.busy) return false;
    const attached = files.map((file) => ({ filename: file.name, size: file.size }));
    const message: Message = { type: "human", id, content: text, additional_kwargs: { files: attached } };
    this.#change({ values: merge(this.#state.values, { messages: [message] }) });
    const accepted = await this.#start(async () => ({
      input: { messages: [{ ...message, additional_kwargs: { files: await this.#upload(files) } }] },
    }));
    if (accepted) return true;
    this.#change({ values: merge(this.#state.values, { messages: [{ type: "remove", id }] }) });
    if (!this.#exists && files.length > 0) await this.#deleteIfEmpty();
    return false;
  }

  /** Begins a branch in which a person's message has other words. It keeps its files and pictures. */
  edit({ id, content, additional_kwargs }: Message, text: string): Promise<boolean> {
    const pictures = typeof content === "string" ? [] : content.filter(({ type }) => type !== "text");
    const message: Message = {
      type: "human",
      id: randomId(),
      content: pictures.length > 0 ? [{ type: "text", text }, ...pictures] : text,
      additional_kwargs: { files: additional_kwargs?.files },
    };
    return this.#start(() => ({ input: { messages: [message] }, configurable: { replace_message_id: id } }));
  }

  /** Begins a branch in which the turn that a reply belongs to is answered again. */
  regenerate(replyId: string): void {
    void this.#start(() => ({ input: null, configurable: { replace_message_id: replyId } }));
  }

  /** Answers what the run was suspended for. The server resumes it with its own model and switches. */
  answer(interruptId: string, answer: unknown): void {
    const configurable = { if_checkpoint_id: this.#state.checkpointId };
    void this.#start(() => ({ command: { resume: { [interruptId]: answer } }, configurable }));
  }

  /** Goes on from where a run was stopped or failed. */
  goOn(): void {
    void this.#start(() => ({ input: null, configurable: { if_checkpoint_id: this.#state.checkpointId } }));
  }

  async switchBranch(tip: string): Promise<void> {
    await this.#do("switching", () => api("POST", path`/api/threads/${this.id}/branch`, { tip }));
  }

  /** Has the finished turns summarised for the model. It resolves to false if there was nothing to summarise. */
  async compact(): Promise<boolean | undefined> {
    const { model_name, agent_name } = runContext(this.agent);
    const route = path`/api/threads/${this.id}/compact`;
    return (await this.#do("compacting", () => api<{ compacted: boolean }>("POST", route, { model_name, agent_name })))
      ?.compacted;
  }

  async stop(): Promise<void> {
    this.#uploading?.abort();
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

  /** Shows the thread as the server has it, unless this page has asked for a run meanwhile. */
  async #read(): Promise<Latest | undefined> {
    this.#stale = false;
    const [{ asked }, number] = [this.#state, ++this.#reads.begun];
    const latest = await readLatest(this.id, () => this.#state, this.#closed.signal);
    if (asked !== this.#state.asked) return undefined;
    if (number < this.#reads.shown) return latest; // A later read has overtaken it.
    this.#reads.shown = number;
    const { chosenAgent } = this.#state;
    const kept = latest.thread.metadata.agent_name === chosenAgent;
    this.#change({ ...latest, loadError: undefined, chosenAgent: kept ? undefined : chosenAgent });
    return latest;
  }

  async #do<T>(doing: ChatState["doing"], request: () => Promise<T>): Promise<T | undefined> {
    if (this.busy) return undefined;
    this.#change({ doing, runError: undefined });
    try {
      const result = await request();
      await this.#read();
      return result;
    } catch (error) {
      this.#change({ runError: messageOf(error) });
      return undefined;
    } finally {
      this.#change({ doing: undefined });
      void this.sync();
    }
  }

  async #upload(files: Attachment[]): Promise<Upload[]> {
    const fresh = files.filter(({ id }) => !this.#uploaded.has(id));
    if (fresh.length > 0) {
      this.#uploading = new AbortController();
      this.#change({ doing: "uploading" });
      const saved = await upload(this.id, fresh, !this.#exists, this.#uploading.signal).finally(() =>
        this.#change({ doing: undefined }),
      );
      for (const [i, { id }] of fresh.entries()) this.#uploaded.set(id, saved[i] as Upload);
    }
    return files.flatMap(({ id }) => this.#uploaded.get(id) ?? []);
  }

  /** Deletes a thread that was made for the files of a message which was then refused. */
  async #deleteIfEmpty(): Promise<void> {
    this.#uploaded.clear();
    try {
      const { data, thread } = await readPage(this.id, "limit=1");
      if (data.length === 0 && thread.status !== "busy") await api("DELETE", path`/api/threads/${this.id}`);
    } catch {
      // The server has deleted it, or can't be reached.
    }
  }

  async #start(prepare: () => RunRequest | Promise<RunRequest>): Promise<boolean> {
    if (this.busy) return false;
    this.#stopWanted = false;
    const { asked, progress } = this.#state;
    this.#change({ running: true, asked: asked + 1, runError: undefined, progress: { steps: progress.steps } });
    try {
      const { configurable, ...input } = await prepare();
      // Leaving the page must not cancel a message that is on its way, only the listening after it.
      const [leave, lost] = [new AbortController(), claimStream()];
      const events = runs.stream(this.id, "lead_agent", {
        ...(input as { input: null }),
        signal: leave.signal,
        context: runContext(this.agent),
        metadata: { agent_name: this.#state.chosenAgent }, // The thread keeps it.
        config: { recursion_limit: 1000, configurable },
        streamMode,
        streamResumable: true,
        ifNotExists: this.#exists ? "reject" : "create",
      }) as AsyncGenerator<RunEvent>;
      const first = await events.next(); // the server has taken the input
      this.#exists = true;
      if (!first.done) this.#change(applyEvent(this.#state, first.value));
      if (this.#stopWanted) void this.stop();
      void refreshThreads();
      for (const over of [lost, this.#closed.signal]) {
        if (over.aborted) leave.abort();
        over.addEventListener("abort", () => leave.abort(), { signal: leave.signal });
      }
      void this.#listen({ events, lost }).finally(() => leave.abort());
      return true;
    } catch (error) {
      const stopped = error instanceof DOMException && error.name === "AbortError";
      this.#change({ running: false, runError: stopped ? undefined : messageOf(error) });
      setTimeout(() => this.sync()); // Another window may be the cause.
      return false;
    }
  }

  /** Follows the thread's runs, beginning with `open` if given, until it is idle. It outlasts an outage. */
  async #listen(open?: OpenStream): Promise<void> {
    const { signal } = this.#closed;
    this.#change({ running: true });
    let ended: string | undefined;
    while (!signal.aborted) {
      try {
        const runId = open ? this.#state.progress.runId : await this.#findRun(ended);
        if (runId) await this.#take(runEvents(this.id, runId, this.#state.progress.lastEventId, signal, open));
        ended = runId;
        const latest = await this.#read();
        if (!runId || latest?.thread.status !== "busy") break;
      } catch (error) {
        if (error instanceof ApiError && error.status >= 400 && error.status < 500) {
          this.#change({ runError: error.message });
          this.#stale = true;
          break;
        }
        this.#change({ reconnecting: true });
        await pause(reconnectDelayMs);
      }
      open = undefined;
    }
    if (signal.aborted) return;
    this.#stopWanted = false;
    // The thread has whatever was kept of the reply, so a draft could only show on the wrong branch.
    this.#change({ running: false, reconnecting: false, progress: { steps: this.#state.progress.steps } });
    void refreshThreads();
    if (this.#stale) void this.sync();
  }

  async #findRun(ended?: string): Promise<string | undefined> {
    const [run] = await runs.list(this.id, { status: "running", limit: 1, signal: this.#closed.signal });
    if (!run || run.run_id === ended) return undefined;
    const known = [this.#state.progress, takeSavedProgress()].find((progress) => progress?.runId === run.run_id);
    // A replay may repeat any message of the turn, and one that is not loaded would be taken for new.
    await this.loadBackTo((messages) => messages.length > 300 || messages.some(({ type }) => type === "human"));
    this.#change({ progress: known ?? { runId: run.run_id, missed: true }, reconnecting: false, runError: undefined });
    if (this.#stopWanted) void this.stop();
    return run.run_id;
  }

  async #take(events: AsyncIterable<RunEvent>): Promise<void> {
    for await (const part of events) {
      if (part.event === "gap") await this.#read();
      if (part.event === "error") this.#change({ runError: runFailure(part.data, words[locale.get()]) });
      this.#state = { ...this.#state, ...applyEvent(this.#state, part) };
      this.#frame ||= requestAnimationFrame(() => this.#change({}));
    }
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

let current: Conversation | undefined;

/** A tab has one conversation open at a time, and this closes the one before. */
export function openConversation(id?: string): Conversation {
  if (current && current.id === id) return current;
  current?.close();
  current = new Conversation(id);
  return current;
}

addEventListener("pagehide", () => current?.save());
session.subscribe(() => {
  if (!current || session.get()) return;
  current.close();
  current = undefined;
  takeSavedProgress();
});
