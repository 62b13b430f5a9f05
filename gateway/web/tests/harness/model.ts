import { once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";

export interface Reply {
  /** The pieces to stream. The stream waits at a promise, and goes on with its text if it has one. */
  text?: string | (string | Promise<unknown>)[];
  reasoning?: string;
  /** Arguments that are a string are sent as they are. */
  calls?: [name: string, args: unknown][];
  /** The finish_reason of a reply that is not whole. */
  ending?: string;
  /** Refuses the request. */
  status?: number;
}

export interface ModelRequest {
  model: string;
  stream?: boolean;
  reasoning_effort?: string;
  tools?: { function: { name: string } }[];
  messages: { role: string; content: string; tool_calls?: { id: string }[]; tool_call_id?: string }[];
}

/** A server of OpenAI's chat protocol that plays the replies it is given, in order. */
export interface LocalModel {
  /** An entry for `models` in config.yaml. */
  config: Record<string, unknown>;
  requests: ModelRequest[];
  push: (...replies: Reply[]) => void;
  /** Forgets the requests so far, and the replies that were not asked for. */
  reset: () => void;
  stop: () => void;
}

/** A promise to put among a reply's pieces, and what lets the reply go on. */
export function gate(): [Promise<void>, () => void] {
  let open = (): void => {};
  const opened = new Promise<void>((resolve) => {
    open = resolve;
  });
  return [opened, open];
}

export async function startModel(): Promise<LocalModel> {
  const replies: Reply[] = [];
  const requests: ModelRequest[] = [];
  const server = createServer(async (request, response) => {
    const body = (await json(request)) as ModelRequest;
    requests.push(body);
    const unanswered = body.messages.some(({ tool_calls = [] }, i) =>
      tool_calls.some(({ id }, j) => body.messages[i + j + 1]?.tool_call_id !== id),
    );
    const reply = unanswered ? undefined : replies.shift();
    if (reply && !reply.status) return play(reply, requests.length, response);
    const message = unanswered ? "a tool call is not followed by its result" : "the model has no reply";
    response.writeHead(reply?.status ?? 400, { "Content-Type": "application/json" });
    response.end(JSON.stringify({ error: { message } }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const base_url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`;
  return {
    config: { name: "local", display_name: "Local model", use: "openai", model: "local", base_url, api_key: "test" },
    requests,
    push: (...more) => replies.push(...more),
    reset: () => void [replies.splice(0), requests.splice(0)],
    stop: () => server.close().closeAllConnections(),
  };
}

async function play(
  { text = [], reasoning, calls = [], ending }: Reply,
  number: number,
  response: ServerResponse,
): Promise<void> {
  const send = (chunk: object): boolean =>
    response.write(`data: ${JSON.stringify({ id: `reply-${number}`, object: "chat.completion.chunk", ...chunk })}\n\n`);
  const delta = (delta: object, finish_reason?: string): boolean =>
    send({ choices: [{ index: 0, delta, finish_reason }] });

  response.writeHead(200, { "Content-Type": "text/event-stream" });
  delta({ role: "assistant", reasoning_content: reasoning });
  for (const piece of [text].flat()) {
    const content = await piece;
    if (typeof content === "string") delta({ content });
  }
  for (const [index, [name, args]] of calls.entries()) {
    const call = { index, id: `call-${number}-${index}`, type: "function" };
    const written = typeof args === "string" ? args : JSON.stringify(args);
    delta({ tool_calls: [{ ...call, function: { name, arguments: written } }] });
  }
  delta({}, ending ?? (calls.length ? "tool_calls" : "stop"));
  send({ choices: [], usage: { prompt_tokens: 1200, completion_tokens: 34, total_tokens: 1234 } });
  response.end("data: [DONE]\n\n");
}
