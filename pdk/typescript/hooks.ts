import type { Handler } from "./handler.js";
import { type HostMessage, hostMessage, type Message, messageFrom } from "./messages.js";
import { type HostUsage, type Usage, usageFrom } from "./model.js";
import type { HookPoint } from "./permissions.js";

type Args = Record<string, unknown>;

/** What a hook gets at each point. `tool` is the name that the model sees. */
export interface HookInputs {
  before_model: { messages: Message[] };
  before_tool: { tool: string; args: Args };
  after_tool: { tool: string; args: Args; text: string; isError: boolean };
  /** The messages are the run's own. */
  after_run: { status: string; runId: string; usage: Usage; messages: Message[] };
}

type OneOf<T> = { [Key in keyof T]: Pick<T, Key> & { [Other in Exclude<keyof T, Key>]?: never } }[keyof T];

/** What a hook may return at each point. With nothing, it changes nothing. */
export interface HookResults {
  /** Either is for this request only. */
  before_model: OneOf<{ context: string; messages: Message[] }>;
  before_tool: OneOf<{ deny: string; ask: string; args: Args }>;
  after_tool: { text: string };
  after_run: never;
}

/** A handler that the agent calls at a point in its loop. That point must be in `permissions.hooks`. */
export interface Hook extends Handler {
  readonly on: HookPoint;
}

// biome-ignore lint/suspicious/noConfusingVoidType: This is the result of a hook with no return statement.
type Outcome<On extends HookPoint> = HookResults[On] | null | undefined | void;

interface HostInput {
  messages?: HostMessage[] | null;
  is_error?: boolean;
  run_id?: string;
  usage?: HostUsage;
}

function inputAt(on: HookPoint, input: HostInput): object {
  if (on === "before_tool") return input;
  const { messages, is_error, run_id, usage, ...rest } = input;
  if (on === "after_tool") return { ...rest, isError: is_error ?? false };
  const history = { ...rest, messages: (messages ?? []).map(messageFrom) };
  return on === "before_model" ? history : { ...history, runId: run_id, usage: usageFrom(usage ?? {}) };
}

function resultOf(result: unknown): unknown {
  const messages = (result as { messages?: unknown } | undefined)?.messages;
  return Array.isArray(messages) ? { ...(result as object), messages: messages.map(hostMessage) } : result;
}

export function hook<On extends HookPoint>(definition: {
  on: On;
  /** If it throws, the run fails at before_model, the call is denied at before_tool, and the result is withheld at after_tool. */
  run(input: HookInputs[On]): NoInfer<Outcome<On> | Promise<Outcome<On>>>;
}): Hook {
  const { on, run } = definition;
  const handle = (input: unknown) => {
    const result = run(inputAt(on, input as HostInput) as HookInputs[On]);
    return result instanceof Promise ? result.then(resultOf) : resultOf(result);
  };
  return { on, handle, origin: new Error().stack };
}
