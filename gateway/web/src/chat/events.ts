// How a run's stream changes what the chat shows. Everything here is pure.

import type { Message, Usage, Values } from "../api/types";
import { contentText, visibleText } from "./transcript";

export interface Retry {
  attempt: number;
  max_attempts: number;
  wait_ms: number;
}

/** Why a command is waiting for Python, at its first use. */
export interface PythonSetup {
  stage: "downloading" | "unpacking" | "compiling" | "ready";
  done_bytes?: number;
  total_bytes?: number;
}

export interface Step {
  number: number;
  text: string;
}

/** What is known of a run only from its stream. */
export interface Progress {
  runId?: string;
  lastEventId?: string;
  /** The reply that is being written. It joins the thread's messages when it is whole. */
  draft?: Message;
  /** Events were missed, so the draft's next piece does not follow on from its last. */
  missed?: boolean;
  retry?: Retry;
  /** How long the model has been silent, in milliseconds, once that is worth saying. */
  waited?: number;
  python?: PythonSetup;
  /** Each subagent's steps, by the ID of the call that started it. */
  steps?: Record<string, Step[]>;
}

interface Chunk {
  type: "AIMessageChunk";
  id: string;
  content: string;
  additional_kwargs: { reasoning_content?: string };
  tool_call_chunks: { index: number; id: string | null; name: string | null; args: string }[];
  usage_metadata?: Usage;
}

type Update = Omit<Values, "messages"> & { messages?: (Message | { type: "remove"; id: string })[] };

type Custom =
  | ({ type: "llm_retry" } & Retry)
  | { type: "llm_wait"; waited_ms: number }
  | ({ type: "python_setup" } & PythonSetup)
  | { type: "task_running"; task_id: string; message: Message; message_index: number }
  | { type: "task_started" | "task_completed" };

export type RunEvent = { id?: string } & (
  | { event: "metadata"; data: { run_id: string } }
  | { event: "messages"; data: [Chunk | Message, unknown] }
  | { event: "updates"; data: Record<string, Update | null> }
  | { event: "custom"; data: Custom | null }
  | { event: "error"; data: { name: string; message: string } }
  | { event: "gap" | "end" }
);

export interface View {
  values: Values;
  progress: Progress;
}

/** Applies an event. One that the thread's values already reflect, as in a replay, does no harm. */
export function applyEvent(view: View, part: RunEvent): View {
  let { values } = view;
  const progress = { ...view.progress, lastEventId: part.id || view.progress.lastEventId };
  switch (part.event) {
    case "metadata":
      progress.runId = part.data.run_id;
      progress.missed = false;
      break;
    case "gap":
      progress.missed = true;
      break;
    case "messages": {
      const [piece] = part.data;
      if (piece.type === "AIMessageChunk") {
        progress.draft = extend(progress, piece);
        progress.retry = undefined;
        progress.waited = undefined;
      } else values = merge(values, { messages: [piece] });
      progress.missed = false;
      break;
    }
    case "updates":
      for (const [node, update] of Object.entries(part.data)) {
        if (node !== "__interrupt__" && update) values = merge(values, update);
      }
      progress.missed = false;
      progress.retry = undefined;
      progress.waited = undefined;
      progress.python = undefined;
      if ("model" in part.data) progress.draft = undefined;
      break;
    case "custom":
      if (part.data?.type === "llm_retry") {
        progress.retry = part.data;
        progress.waited = undefined;
        progress.draft = undefined;
      } else if (part.data?.type === "llm_wait") {
        progress.waited = part.data.waited_ms;
      } else if (part.data?.type === "python_setup") {
        progress.python = part.data;
      } else if (part.data?.type === "task_running") {
        const { task_id, message, message_index } = part.data;
        const earlier = progress.steps?.[task_id]?.filter((step) => step.number < message_index) ?? [];
        progress.steps = {
          ...progress.steps,
          [task_id]: [...earlier, { number: message_index, text: describe(message) }],
        };
      }
  }
  return { values, progress };
}

function extend({ draft, missed }: Progress, chunk: Chunk): Message {
  const before = draft?.id === chunk.id ? draft : undefined;
  const join = (text = "", piece = ""): string => text + (missed && piece ? " … " : "") + piece;
  const calls = [...(before?.tool_calls ?? [])];
  for (const { index, id, name, args } of chunk.tool_call_chunks) {
    const at = Math.min(index, calls.length);
    const call = calls[at] ?? { id: id ?? `${chunk.id}-${index}`, name: name ?? "…", args: "" };
    calls[at] = { ...call, args: call.args + args };
  }
  return {
    type: "ai",
    id: chunk.id,
    content: join(before && contentText(before), chunk.content),
    additional_kwargs: {
      reasoning_content: join(before?.additional_kwargs?.reasoning_content, chunk.additional_kwargs.reasoning_content),
    },
    tool_calls: calls,
  };
}

export function merge(values: Values, { messages, artifacts, ...replaced }: Update): Values {
  const merged = { ...values, ...replaced };
  if (artifacts) merged.artifacts = [...new Set([...(values.artifacts ?? []), ...artifacts])];
  if (messages) {
    const byId = new Map(values.messages?.map((message) => [message.id, message]));
    for (const message of messages) {
      if (message.type === "remove") byId.delete(message.id);
      else byId.set(message.id, message);
    }
    merged.messages = [...byId.values()];
  }
  return merged;
}

/** Returns `next` with the unchanged messages of `old`, so that they are not drawn again. */
export function reuse(old: Values, next: Values): Values {
  const known = new Map(old.messages?.map((message) => [message.id, message]));
  const messages = next.messages?.map((message) => {
    const same = known.get(message.id);
    return same && (same === message || JSON.stringify(same) === JSON.stringify(message)) ? same : message;
  });
  return { ...next, messages };
}

function describe(message: Message): string {
  return stepText({ text: visibleText(message), tools: message.tool_calls?.map((call) => call.name) });
}

function stepText({ text = "", tools = [] }: { text?: string; tools?: string[] }): string {
  return [text.slice(0, 300), tools.join(", ")].filter(Boolean).join(" → ");
}

/** A subagent's steps as the result of its task has them. */
export function stepsIn(result: Message | undefined): Step[] | undefined {
  const { steps } = Object(result?.name === "task" && result.artifact);
  return Array.isArray(steps) ? steps.map((step, i) => ({ number: i + 1, text: stepText(step) })) : undefined;
}
