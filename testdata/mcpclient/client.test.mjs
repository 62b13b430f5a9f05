// cmd/deerflow/mcpclient_test.go starts the server, and runs this.
import assert from "node:assert/strict";
import { test } from "node:test";
import * as v2 from "@modelcontextprotocol/client";
import * as v2Stdio from "@modelcontextprotocol/client/stdio";
import * as v1 from "@modelcontextprotocol/sdk/client/index.js";
import * as v1Stdio from "@modelcontextprotocol/sdk/client/stdio.js";
import * as v1HTTP from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const { DEERFLOW, DEERFLOW_DIR, DEERFLOW_URL, DEERFLOW_TOKEN } = process.env;
const stateless = { versionNegotiation: { mode: { pin: "2026-07-28" } } };
const sdks = {
  "version 1": { ...v1, ...v1Stdio, ...v1HTTP },
  "version 2": { ...v2, ...v2Stdio },
  "version 2, protocol 2026-07-28": { ...v2, ...v2Stdio, options: stateless },
};

const stdio = (sdk) =>
  new sdk.StdioClientTransport({
    command: DEERFLOW,
    args: ["mcp", "notes", "tools.wasm"],
    cwd: DEERFLOW_DIR,
    env: { XDG_CACHE_HOME: `${DEERFLOW_DIR}/cache`, XDG_CONFIG_HOME: `${DEERFLOW_DIR}/home` },
  });

const http = (sdk, token = DEERFLOW_TOKEN) =>
  new sdk.StreamableHTTPClientTransport(new URL(`${DEERFLOW_URL}/mcp`), {
    requestInit: { headers: { Authorization: `Bearer ${token}` } },
  });

/** Connects, and gives a function that calls a tool by its title. */
async function connect(t, client, transport) {
  const errors = [];
  client.onerror = (error) => errors.push(error);
  await client.connect(transport);
  t.after(async () => {
    assert.deepEqual(errors.slice(), []);
    await client.close();
  });
  const { tools } = await client.listTools();
  const find = (title) => tools.find((tool) => tool.title === title);
  return { find, call: (title, input) => client.callTool({ name: find(title).name, arguments: input }) };
}

for (const [version, sdk] of Object.entries(sdks)) {
  const newClient = () => new sdk.Client({ name: "test", version: "1" }, sdk.options);

  for (const transport of [stdio, http]) {
    test(`${version} lists and calls tools over ${transport.name}`, async (t) => {
      const { find, call } = await connect(t, newClient(), transport(sdk));
      assert.match(find("acme.notes: count_notes").description, /how many notes/);
      assert.deepEqual(find("tools: echo_back").inputSchema.required, ["config_1"]);

      assert.deepEqual((await call("acme.notes: count_notes")).structuredContent, { count: 0 });
      assert.deepEqual((await call("tools: say", { text: "你好\n" })).content, [{ type: "text", text: "你好\n" }]);
      const echoed = await call("tools: echo_back", { config_1: { depth: 1 } });
      assert.deepEqual(echoed.structuredContent, { config: { depth: 1 } });
      assert.equal((await call("tools: refuse", {})).isError, true);
      assert.equal((await call("tools: say", { text: 1 })).isError, true);

      // Only the gateway has guardrails.
      assert.equal(find("tools: use") === undefined, transport === http);
      assert.equal((await call("tools: draw", {})).content[0].type, transport === http ? "text" : "image");
    });
  }

  test(`${version} is refused with a wrong token`, async () => {
    await assert.rejects(newClient().connect(http(sdk, "wrong")), /401|Authentication required/);
  });
}

test("a person approves a call through the client", async (t) => {
  const client = new v2.Client({ name: "test", version: "1" }, { ...stateless, capabilities: { elicitation: {} } });
  const answers = ["decline", "accept"];
  client.setRequestHandler("elicitation/create", () => ({ action: answers.shift(), content: {} }));
  const { call } = await connect(t, client, http(v2));
  assert.equal((await call("tools: draw", {})).isError, true);
  assert.equal((await call("tools: draw", {})).content[0].type, "image");
  assert.deepEqual(answers, []);
});
