// This plugin has the small call of ../bench, in TypeScript.

import { action, definePlugin, s } from "deerflow";

const summarise = action({
  input: s.object({ id: s.integer(), title: s.string(), text: s.string(), tags: s.array(s.string()) }),
  run: ({ id, title, text, tags }) => ({
    id,
    title: title.toUpperCase(),
    words: text.split(" ").filter(Boolean).length,
    tags: tags.join(","),
  }),
});

export default definePlugin({ namespace: "test.bench", title: "Benchmarks", enabled: true, actions: { summarise } });
