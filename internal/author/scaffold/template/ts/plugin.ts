// This plugin keeps a to-do list for each user. Its page (ui/) calls the actions,
// and the model calls the tools.

import { action, definePlugin, defineSettings, InvalidInput, s, storage, tool } from "deerflow";

const settings = defineSettings({
  max_items: { title: "Maximum items", default: 50, minimum: 1, maximum: 50 },
});

export interface Item {
  id: number;
  text: string;
  done: boolean;
}

// These need no user id: the host gives each user a storage of their own.
const load = () => storage.get<Item[]>("items") ?? [];

function save(items: Item[]) {
  storage.put("items", items);
  return { items };
}

const list = tool({
  description: "Returns the user's to-do list. Changes nothing.",
  run: () => ({ items: load() }),
});

const add = tool({
  description: "Adds an item to the user's to-do list, and returns the list.",
  // This makes the tool's schema and the type of run's input, which is held to it.
  input: s.object({ text: s.string({ min: 1, max: 200, description: "What is to be done." }) }),
  run({ text }) {
    const items = load();
    if (!text.trim()) throw new InvalidInput("the item is blank");
    if (items.length >= settings.max_items) throw new InvalidInput("the list is full");
    const id = (storage.get<number>("last_id") ?? 0) + 1;
    // A call's writes are kept together, and only if it succeeds.
    storage.put("last_id", id);
    return save([...items, { id, text: text.trim(), done: false }]);
  },
});

const mark = action({
  input: s.object({ id: s.integer(), done: s.boolean() }),
  run({ id, done }) {
    const items = load();
    const item = items.find((one) => one.id === id);
    if (!item) throw new InvalidInput(`there is no item ${id}`);
    item.done = done;
    return save(items);
  },
});

const remove = action({
  input: s.object({ id: s.integer() }),
  run: ({ id }) => save(load().filter((item) => item.id !== id)),
});

export default definePlugin({
  namespace: "my-plugin", // Stored data belongs to this name, so settle it before you ship.
  title: "My plugin",
  description: "A to-do list that you share with the agent.",
  version: "0.1.0",
  frontend: { module: "my-plugin.v1", publicFields: ["max_items"] },
  actions: { list, add, mark, remove },
  tools: {
    list_items: list,
    add_item: add,
  },
});
