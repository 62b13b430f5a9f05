import { RunsClient } from "@langchain/langgraph-sdk/client";
import { serverUrl } from "../urls";
import { send } from "./http";
import type { Values } from "./types";

/**
 * The client parses each event itself, which would round a long number among a tool's arguments.
 * So it is given an "updates" event's JSON as a string, and whoever reads the event parses that.
 */
async function sendQuotingUpdates(url: RequestInfo | URL, init?: RequestInit): Promise<Response> {
  const response = await send(url, init);
  if (!response.body || !response.headers.get("Content-Type")?.startsWith("text/event-stream")) return response;
  let rest = "";
  const quoting = new TransformStream<string, string>({
    transform(text, output) {
      const events = (rest + text).split("\n\n");
      rest = events.pop() ?? "";
      for (const event of events) {
        const quoted = event.replace(
          /^(event: updates\ndata: )([^\n]*)/,
          (_, head, data) => head + JSON.stringify(data),
        );
        output.enqueue(`${quoted}\n\n`);
      }
    },
  });
  const text = response.body.pipeThrough(new TextDecoderStream()).pipeThrough(quoting);
  return new Response(text.pipeThrough(new TextEncoderStream()), response);
}

/** The official client, on the session's cookie. Its failures are our ApiErrors. */
export const runs = new RunsClient<Values>({
  apiUrl: serverUrl("/api/langgraph"),
  apiKey: null,
  callerOptions: { fetch: sendQuotingUpdates, maxRetries: 0 },
});
