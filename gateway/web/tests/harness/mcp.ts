import type { RequestListener } from "node:http";
import { json } from "node:stream/consumers";

/** An MCP server over streamable HTTP, with no session and one tool. */
export const echoServer: RequestListener = async (request, response) => {
  if (request.method !== "POST") return void response.writeHead(405).end();
  const { id, method } = (await json(request)) as { id?: number; method: string };
  if (id === undefined) return void response.writeHead(202).end();
  const results: Record<string, object> = {
    initialize: {
      protocolVersion: "2025-06-18",
      capabilities: { tools: {} },
      serverInfo: { name: "echo", version: "1" },
    },
    "tools/list": { tools: [{ name: "echo", description: "Says it back.", inputSchema: { type: "object" } }] },
  };
  const answer = results[method] ? { result: results[method] } : { error: { code: -32601, message: "No such method" } };
  response
    .writeHead(200, { "Content-Type": "application/json" })
    .end(JSON.stringify({ jsonrpc: "2.0", id, ...answer }));
};
