// This is the TypeScript guest of the conformance suite. ../go is its twin.

import { action, call, definePlugin, defineSettings, RawJSON, s, storage, tool } from "deerflow";
import { manageJobs, migrate, open, signed, tick, url } from "./background.js";
import { hooks } from "./hooks.js";
import { fetchAll, file } from "./outside.js";
import { ask, mine, present, refuse, useThreads } from "./services.js";
import { store } from "./store.js";

const settings = defineSettings({
  loud: { title: "Loud", default: false },
  size: { title: "Size", description: "How many.", default: 3, minimum: 1, maximum: 9 },
  word: { title: "Word", default: "茶", maxLength: 4 },
});

let motto = "";
let calls = 0;

const order = tool({
  description: "Checks an order.",
  input: s.object({
    name: s.string({ min: 1, max: 4, description: "Who it is for." }),
    count: s.optional(s.integer({ min: 1, max: 9 })),
    state: s.optional(s.enum(["open", "closed"])),
    tags: s.optional(s.array(s.string(), { max: 2 })),
    cups: s.optional(s.array(s.object({ size: s.integer({ min: 0, max: 3 }) }))),
  }),
  run: ({ name }) => name,
});

const about = tool({
  description: "Describes the call.",
  run() {
    const { userId, isAdmin, isInternal, roles } = call.principal;
    const { http = [], secrets = [], files = "", sharedStorage = false } = call.grants;
    return {
      principal: { user_id: userId, is_admin: isAdmin, is_internal: isInternal, roles },
      thread: call.threadId ?? "",
      motto,
      calls: ++calls,
      settings: [settings.loud, settings.size, settings.word],
      grants: [http.join(" "), secrets.join(" "), files, sharedStorage],
      minutes_left: Math.floor(call.remainingMs / 60_000),
    };
  },
});

// It reports whether time passes, and whether an earlier call drew the same numbers.
const system = action({
  input: s.object({ sleep_ms: s.integer() }),
  async run({ sleep_ms }) {
    const began = Date.now();
    await new Promise((resolve) => setTimeout(resolve, sleep_ms));
    console.warn("slept %d ms", sleep_ms);
    const drawn = [crypto.randomUUID(), String(Math.random())];
    const repeated = drawn.some((key) => storage.get(key));
    for (const key of drawn) storage.put(key, true);
    return { clock: new Date().getFullYear() > 2020 && Date.now() - began >= sleep_ms, repeated };
  },
});

export default definePlugin({
  namespace: "test.conformance",
  title: "Conformance",
  description: "Uses all of a PDK.",
  version: "1.0.0",
  frontend: {
    module: "conformance.v1",
    code: `export default {apiVersion: 1, module: "conformance.v1"};`,
    publicFields: ["size"],
  },
  dataVersion: 3,
  permissions: {
    http: ["*.example.com"],
    secrets: ["token"],
    files: "write",
    sharedStorage: true,
    hooks: ["before_model", "before_tool", "after_tool", "after_run"],
    jobs: true,
    webhooks: true,
    model: true,
    threads: "run",
    userSecrets: {
      account: {
        title: "Account",
        description: "Yours.",
        hosts: ["api.example.com"],
        oauth: {
          authorizeUrl: "https://id.example.com/authorize",
          tokenUrl: "https://id.example.com/token",
          scopes: ["read"],
        },
      },
      signing: { title: "Signing key" },
    },
  },
  actions: {
    echo: action({ input: s.unknown(), run: () => new RawJSON(call.rawInput) }),
    order,
    about,
    system,
    store,
    fetch: fetchAll,
    mine,
    refuse,
    jobs: manageJobs,
    url,
    model: ask,
    threads: useThreads,
  },
  tools: {
    order,
    about,
    repeat: tool({
      description: "Repeats a letter.",
      group: "letters",
      schema: { type: "object", properties: { times: { type: "integer", multipleOf: 2 } } },
      run: ({ times }: { times: number }) => "x".repeat(times),
    }),
    file,
    refuse,
    present,
  },
  hooks,
  jobs: { tick },
  webhooks: { open, signed },
  migrate,
  install(config) {
    motto = String(config.motto ?? "");
    if (motto === "refuse") throw new Error("the motto is refused");
  },
});
