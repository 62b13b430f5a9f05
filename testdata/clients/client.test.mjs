// The official JavaScript client against a real server. gateway/clients_test.go starts
// the server, and says how its model answers each word.
import assert from "node:assert/strict";
import { test } from "node:test";
import { Client } from "@langchain/langgraph-sdk";

const connect = (apiKey) => new Client({ apiUrl: process.env.DEERFLOW_URL, apiKey });
const client = connect(process.env.DEERFLOW_TOKEN);
const agent = "lead_agent";

const say = (content) => ({ messages: [{ role: "user", content }] });
const newThread = async (options) => (await client.threads.create(options)).thread_id;
const lastText = (values) => values.messages.at(-1).content;
const aiText = (parts) =>
  parts
    .filter((part) => part.event === "messages" && part.data[0].type === "AIMessageChunk")
    .map((part) => part.data[0].content)
    .join("");

async function collect(stream, last = () => false) {
  const parts = [];
  for await (const part of stream) {
    parts.push(part);
    if (last(part)) break;
  }
  return parts;
}

test("threads are made, found, renamed and deleted", async () => {
  assert.equal((await client.assistants.search())[0].assistant_id, agent);
  const thread = await newThread({ metadata: { suite: "js" }, graphId: agent });
  await client.threads.update(thread, { metadata: { pinned: true } });
  const { configurable } = await client.threads.updateState(thread, { values: { title: "Renamed" } });
  assert.equal((await client.threads.getState(thread, configurable.checkpoint_id)).values.title, "Renamed");

  const found = await client.threads.search({ metadata: { suite: "js", pinned: true }, sortBy: "updated_at" });
  assert.deepEqual(
    found.map((t) => [t.thread_id, t.values.title]),
    [[thread, "Renamed"]],
  );
  await assert.rejects(connect(process.env.DEERFLOW_OTHER_TOKEN).threads.get(thread), { status: 404 });
  await client.threads.delete(thread);
  assert.equal(await client.threads.count({ metadata: { suite: "js" } }), 0);
});

test("a streamed run calls a plugin's tool, and history holds each step", async () => {
  const thread = await newThread();
  let created;
  const parts = await collect(
    client.runs.stream(thread, agent, {
      input: say("count"),
      streamMode: ["values", "messages-tuple", "updates"],
      streamSubgraphs: true,
      onRunCreated: (run) => (created = run),
    }),
  );
  assert.deepEqual(parts[0].data, created);
  assert.equal(aiText(parts), 'The tool said {"count":1}');
  assert.equal((await client.runs.get(thread, created.run_id)).status, "success");

  const history = await client.threads.getHistory(thread, { limit: 100 });
  assert.deepEqual(history[0].values, parts.findLast((part) => part.event === "values").data);
  assert.deepEqual(
    history[0].values.messages.map((m) => m.type),
    ["human", "ai", "tool", "ai"],
  );
  assert.deepEqual(
    history.map((state) => state.parent_checkpoint?.checkpoint_id),
    [...history.slice(1).map((state) => state.checkpoint.checkpoint_id), undefined],
  );
  const older = await client.threads.getHistory(thread, { limit: 1, before: { configurable: history[0].checkpoint } });
  assert.deepEqual(older, [history[1]]);
  assert.deepEqual(await client.threads.getState(thread, history[1].checkpoint), history[1]);
});

test("the client reconnects by itself when the connection breaks", async () => {
  const thread = await newThread({ threadId: "flaky-js" });
  let reconnects = 0;
  const parts = await collect(
    client.runs.stream(thread, agent, {
      input: say("pause"),
      streamMode: "messages-tuple",
      streamResumable: true,
      reconnectDelayMs: () => 0,
      onReconnect: () => reconnects++,
    }),
  );
  assert.equal(reconnects, 1);
  assert.equal(aiText(parts), "one two three");
});

test("a stream is joined again after its last event", async () => {
  const thread = await newThread();
  const stream = client.runs.stream(thread, agent, { input: say("pause"), streamMode: "messages-tuple", onDisconnect: "continue" });
  const before = await collect(stream, (part) => part.event === "messages");
  const run = before[0].data.run_id;
  const after = await collect(client.runs.joinStream(thread, run, { lastEventId: before.at(-1).id }));
  assert.equal(aiText([...before, ...after]), "one two three");
  assert.equal(lastText(await client.runs.join(thread, run)), "one two three");
});

test("a run is cancelled, and the thread goes on", async () => {
  const thread = await newThread();
  const run = await client.runs.create(thread, agent, { input: say("hang") });
  await assert.rejects(client.runs.create(thread, agent, { input: say("hello") }), { status: 409 });
  await client.runs.cancel(thread, run.run_id, true);
  assert.equal((await client.runs.list(thread))[0].status, "interrupted");
  assert.equal(lastText(await client.runs.wait(thread, agent, { input: say("hello") })), "Hello.");
});

test("a suspended run is resumed", async () => {
  const thread = await newThread();
  const suspended = await client.runs.wait(thread, agent, { input: say("search") });
  assert.equal(suspended.__interrupt__[0].value.type, "tool_approval");
  assert.deepEqual((await client.threads.getState(thread)).tasks[0].interrupts, suspended.__interrupt__);
  const parts = await collect(client.runs.stream(thread, agent, { command: { resume: true }, streamMode: "messages-tuple" }));
  assert.match(aiText(parts), /^The tool said .*"total":0/);
});

test("the mode tools follows a call, also one that waited for approval", async () => {
  const thread = await newThread();
  const progress = async (options) =>
    (await collect(client.runs.stream(thread, agent, { ...options, streamMode: ["values", "tools", "lifecycle"] })))
      .filter((part) => part.event === "tools")
      .map((part) => part.data);
  const [waiting, ...more] = await progress({ input: say("search") });
  assert.deepEqual([waiting.event, waiting.input, more], ["on_tool_start", { query: "tea" }, []]);
  const [start, end] = await progress({ command: { resume: true } });
  assert.deepEqual(start, waiting);
  assert.deepEqual([end.event, end.toolCallId, end.name], ["on_tool_end", start.toolCallId, start.name]);
  assert.match(end.output.content, /"total":0/);
});

test("the mode messages gives each message so far, and then whole", async () => {
  const thread = await newThread();
  const parts = await collect(client.runs.stream(thread, agent, { input: say("count"), streamMode: "messages" }));
  const sent = (event) => parts.filter((part) => part.event === event).map((part) => part.data);
  const stored = (await client.threads.getState(thread)).values.messages.slice(1);
  assert.deepEqual(sent("messages/complete").flat(), stored);
  assert.deepEqual(
    sent("messages/metadata").flatMap(Object.keys),
    stored.map((m) => m.id),
  );
  assert.ok(sent("messages/partial").some(([m]) => m.content === "The tool "));
});

test("wait throws when a run fails", async () => {
  await assert.rejects(client.runs.wait(null, agent, { input: say("count"), config: { recursion_limit: 1 } }), /GraphRecursionError/);
});
