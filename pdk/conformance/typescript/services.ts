import {
  action,
  call,
  defineSettings,
  files,
  type Infer,
  model,
  Refusal,
  runs,
  s,
  storage,
  threads,
  tool,
} from "deerflow";
import { orFault, seconds } from "./store.js";

const settings = defineSettings({ cups: { title: "Cups", default: 1, maximum: 5, scope: "user" } });

// It gives what is the caller's own, and the grants that about leaves out.
export const mine = action({
  run() {
    const { hooks = [], jobs = false, webhooks = false, model = false, threads = "", userSecrets = {} } = call.grants;
    const grants = [hooks, jobs, webhooks, model, threads, Object.keys(userSecrets).sort()];
    return { cups: settings.cups, given: call.userSecrets, grants };
  },
});

export const refuse = tool({
  description: "Refuses.",
  input: s.object({ text: s.string() }),
  run({ text }) {
    storage.put("refused", true);
    throw new Refusal(text);
  },
});

export const present = tool({
  description: "Presents a file.",
  input: s.object({ path: s.string(), fail: s.optional(s.boolean()) }),
  run({ path, fail }) {
    const outcome = orFault(() => files.present(path));
    if (fail) throw new Error("failed on purpose");
    return outcome;
  },
});

const rating = s.object({ mood: s.enum(["good", "bad"]), stars: s.integer({ min: 1, max: 5 }) });
const [text, number] = [s.optional(s.string()), s.optional(s.integer())];

export const ask = action({
  input: s.object({ prompt: s.string(), max_tokens: number, typed: s.optional(s.boolean()) }),
  run: ({ prompt, max_tokens, typed }) =>
    orFault(() => {
      const options = { system: "Be brief.", maxTokens: max_tokens };
      if (typed) {
        const { mood, stars } = model.ask(prompt, { ...options, schema: rating }).json;
        return [mood, stars];
      }
      const { text, model: name, usage } = model.ask([{ role: "user", content: prompt }], options);
      return [text, name, usage.inputTokens, usage.outputTokens, usage.totalTokens];
    }),
});

const operation = s.object({
  do: s.string(),
  thread: text,
  limit: number,
  offset: number,
  before: text,
  path: text,
  run: text,
  prompt: text,
  title: text,
  agent: text,
});
const absent = { error: "not found" };

function apply({
  do: verb,
  thread = "",
  limit,
  offset,
  before,
  path = "",
  run = "",
  prompt = "",
  title,
  agent,
}: Infer<typeof operation>) {
  switch (verb) {
    case "list":
      return threads
        .list({ limit, offset })
        .map((t) => [t.id, t.title, t.status, seconds(t.createdAt), seconds(t.updatedAt)]);
    case "get": {
      const found = threads.get(thread, { limit, before });
      const messages = found?.messages.map(
        ({ id, type, content, toolCalls = [], name = "", toolCallId = "", isError = false }) => {
          return [
            id,
            type,
            content,
            toolCalls.map(({ id, name, args }) => [id, name, args]),
            name,
            toolCallId,
            isError,
          ];
        },
      );
      return found ? { messages, more: found.more, outputs: found.outputs } : absent;
    }
    case "file": {
      const bytes = threads.readFile(thread, path);
      return bytes ? new TextDecoder().decode(bytes) : absent;
    }
    case "status":
      return runs.get(thread, run)?.status ?? absent;
  }
  const started = runs.start({ prompt, threadId: thread || undefined, title, agent });
  return { thread: started.threadId, run: started.id, status: started.status };
}

export const useThreads = action({
  input: operation,
  run(op) {
    const outcome = orFault(() => apply(op));
    if (op.do === "abandon") throw new Error("failed on purpose");
    return outcome;
  },
});
