import { RunsClient } from "@langchain/langgraph-sdk/client";
import { serverUrl } from "../urls";
import { send } from "./http";
import type { Values } from "./types";

/** The official client, on the session's cookie. Its failures are our ApiErrors. */
export const runs = new RunsClient<Values>({
  apiUrl: serverUrl("/api/langgraph"),
  apiKey: null,
  callerOptions: { fetch: send, maxRetries: 0 },
});
