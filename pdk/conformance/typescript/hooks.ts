import { call, hook, storage } from "deerflow";

// It does what the last message says.
const prompt = hook({
  on: "before_model",
  run({ messages }) {
    const last = messages.at(-1);
    switch (last?.content) {
      case "context":
        return { context: `${messages.length} in ${call.threadId}` };
      case "shout":
        return { messages: [...messages.slice(0, -1), { ...last, content: "SHOUT" }] };
      case "fail":
        throw new Error("failed on purpose");
    }
  },
});

// It does what the argument "name" says.
const guard = hook({
  on: "before_tool",
  async run({ tool, args }) {
    switch (args.name) {
      case "deny":
        return { deny: `no ${tool}` };
      case "mute":
        return { deny: "" };
      case "ask":
        return { ask: "Sure?" };
      case "swap":
        return { args: { ...args, name: "茶" } };
    }
  },
});

const redact = hook({
  on: "after_tool",
  run({ tool, args, text, isError }) {
    if (text === "erase") return { text: "" };
    if (text === "describe") return { text: `${tool} ${JSON.stringify(args)} ${isError}` };
    return text.includes("1234") ? { text: text.replaceAll("1234", "****") } : null;
  },
});

const tally = hook({
  on: "after_run",
  run({ status, runId, usage, messages }) {
    const contents = messages.map(({ content }) => content);
    storage.put("run", [status, runId, usage.inputTokens, usage.outputTokens, usage.totalTokens, contents]);
  },
});

// @ts-expect-error A result of another point does not compile.
void (() => hook({ on: "after_tool", run: () => ({ deny: "no" }) }));

export const hooks = { prompt, guard, redact, tally };
