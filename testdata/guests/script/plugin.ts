// This plugin runs whatever code a test sends it.

import * as kit from "deerflow";
import { fail } from "./faults.js";

const AsyncFunction = (async () => {}).constructor as FunctionConstructor;
const kept = { list: [] as unknown[], drawn: Math.random() };
setTimeout(() => kept.list.push("a timer of start-up"));

const run = kit.action({
  input: kit.s.object({ code: kit.s.string() }),
  run: ({ code }) => new AsyncFunction("kit", "kept", "fail", code)(kit, kept, fail),
});

export default kit.definePlugin({
  namespace: "test.script",
  title: "Script",
  enabled: true,
  permissions: { http: ["127.0.0.1"] },
  actions: { run },
  install: ({ code = "" }) => new AsyncFunction("kit", String(code))(kit),
});
