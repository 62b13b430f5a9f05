import { engine } from "./engine.js";
import { HostError, must } from "./errors.js";
import { toRequest } from "./json.js";
import { jsonSchemaOf, listed, type Schema, type Shape } from "./schema.js";

export interface ModelMessage {
  role: "system" | "user" | "assistant";
  content: string;
}

export interface Usage {
  inputTokens: number;
  outputTokens: number;
  totalTokens: number;
}

export interface ModelReply<T = undefined> {
  text: string;
  /** The object that `schema` asks for. */
  json: T;
  /** The configured name of the model that answered. */
  model: string;
  usage: Usage;
}

interface Options {
  /** Instructions, which go before the messages. */
  system?: string;
  /** The most tokens in the reply. One that is cut off is an error. */
  maxTokens?: number;
}

export type HostUsage = Partial<Record<"input_tokens" | "output_tokens" | "total_tokens", number>>;

export function usageFrom({ input_tokens = 0, output_tokens = 0, total_tokens = 0 }: HostUsage): Usage {
  return { inputTokens: input_tokens, outputTokens: output_tokens, totalTokens: total_tokens };
}

const FAILED = 1;

const isShape = (schema: object): schema is Shape<unknown> => "fault" in schema && typeof schema.fault === "function";
const isStandard = (schema: object): schema is Schema => "~standard" in schema;

/** The host has held the object to the JSON Schema. A library's validator may refine and transform it further. */
function refined(schema: Schema, json: unknown): unknown {
  const verdict = schema["~standard"].validate(json);
  if (verdict instanceof Promise) throw new TypeError("the schema of a model's reply must not be async");
  if (!verdict.issues) return verdict.value;
  throw new HostError([FAILED, `the model's reply does not fit the schema: ${listed(verdict.issues)}`]);
}

type Prompt = string | readonly ModelMessage[];

function ask<T>(prompt: Prompt, options: Options & { schema: Shape<T> | Schema<unknown, T> }): ModelReply<T>;
function ask<T = unknown>(prompt: Prompt, options: Options & { schema: Record<string, unknown> }): ModelReply<T>;
function ask(prompt: Prompt, options?: Options): ModelReply;
function ask(prompt: Prompt, options: Options & { schema?: object } = {}): ModelReply<unknown> {
  const { system, maxTokens, schema, ...unknown } = options;
  const messages = typeof prompt === "string" ? [{ role: "user", content: prompt }] : prompt;
  const request = {
    ...unknown,
    messages: system ? [{ role: "system", content: system }, ...messages] : messages,
    schema: schema && (isStandard(schema) ? jsonSchemaOf(schema) : isShape(schema) ? schema.json : schema),
    max_tokens: maxTokens,
  };
  const reply = JSON.parse(must(engine.text("deerflow_model", toRequest(request))));
  const json = schema && isStandard(schema) ? refined(schema, reply.json) : reply.json;
  return { text: reply.text, json, model: reply.model, usage: usageFrom(reply.usage) };
}

/** The model that the operator names. It needs `permissions.model`. */
export const model = {
  /**
   * Sends a user's message, or a list that ends with one. `schema` comes from `s.object` or a library such as zod,
   * or is a JSON Schema. Past the user's daily budget, it throws a HostError of the kind "limit".
   */
  ask,
};
