import { Refusal } from "./errors.js";
import { accepted, type Schema, type Shape, s } from "./schema.js";

/** A result that is JSON text already, and is sent as it is. */
export class RawJSON {
  readonly json: string;

  constructor(json: string) {
    this.json = json;
  }
}

/** What every kind of handler has. */
export interface Handler {
  /** Checks a payload, and runs the handler. */
  readonly handle: (payload: unknown) => unknown;
  /** The stack at its definition, which is the place of an error in its result. */
  readonly origin: string | undefined;
}

/** A handler that the plugin's page calls by name. In is what the page sends. */
export interface Action<In = unknown, Out = unknown> extends Handler {
  readonly input: Shape<unknown> | Schema;
  /** It exists only as a type. */
  readonly types?: { in: In; out: Out };
}

/** A handler that the model calls. It is an action too, so one can be listed as both. */
export interface Tool<In = unknown, Out = unknown> extends Action<In, Out> {
  readonly description: string;
  readonly group?: string;
  readonly schema?: object;
}

export interface Definition<In, Checked, Out> {
  /** Made by `s.object`, or by a library such as zod. Input that doesn't fit is refused, by its field's name. With none, it must be {}. */
  input?: Shape<Checked> | Schema<In, Checked>;
  /** If it throws, none of its writes to storage are kept, and the error's text goes to the log. */
  run(input: Checked): Out;
}

interface ToolDefinition<In, Checked, Out> extends Definition<In, Checked, Out> {
  /** Say what the tool returns, and whether it changes anything. */
  description: string;
  /** The default is "extensions". */
  group?: string;
  /** A JSON Schema, in place of the one made from `input`. The host holds the model's input to it. */
  schema?: object;
}

export type Nothing = Record<string, never>;

/** The name under which the plugin lists each job and webhook. */
export const names = new Map<Handler, string>();

export function nameOf(handler: Handler | string, list: "jobs" | "webhooks"): string {
  const name = typeof handler === "string" ? handler : names.get(handler);
  if (name === undefined)
    throw new TypeError(`this handler is not among the plugin's ${list}; list it in definePlugin`);
  return name;
}

export function action<Out, Checked = Nothing, In = Checked>(
  definition: Definition<In, Checked, Out>,
): Action<In, Awaited<Out>> {
  const { input = s.object({}), run } = definition;
  const origin = new Error().stack;
  if ("~standard" in input) {
    const standard = input["~standard"];
    const handle = (payload: unknown) => {
      const verdict = standard.validate(payload);
      return verdict instanceof Promise ? verdict.then(accepted).then(run) : run(accepted(verdict));
    };
    return { input, handle, origin };
  }
  const { fault } = input;
  if (typeof fault !== "function") {
    throw new TypeError("input must come from s.object or a library such as zod; a tool's JSON Schema goes in schema");
  }
  const handle = (payload: unknown) => {
    const why = fault(payload);
    if (why) throw new Refusal(why);
    return run(payload as Checked);
  };
  return { input, handle, origin };
}

export function tool<Out, Checked = Nothing, In = Checked>(
  definition: ToolDefinition<In, Checked, Out>,
): Tool<In, Awaited<Out>> {
  const { description, group, schema, run } = definition;
  const input = definition.input ?? (schema && (s.unknown() as Shape<Checked>));
  return { ...action({ input, run }), description, group, schema };
}
