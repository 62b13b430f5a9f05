// A reading list that the user shares with the agent. It fetches each page that is saved, for its title and length.
//
//     npm ci && deerflow run --dev .

import { action, definePlugin, defineSettings, InvalidInput, storage, tool } from "deerflow";
import * as z from "zod";
import { type Article, readArticle } from "./article.js";

const settings = defineSettings({
  max_links: { title: "Maximum links", default: 200, minimum: 1, maximum: 1000 },
});

export interface Link extends Article {
  url: string;
  savedAt: string;
  read: boolean;
}

// An address is a key, so saving a page twice keeps one link. The bound leaves room in a key for its prefix.
const PREFIX = "link/";
const address = z
  .url({ protocol: /^https?$/ })
  .transform((text) => Object.assign(new URL(text), { hash: "", username: "", password: "" }).href)
  .refine((url) => url.length <= 1000, "is too long");

const search = tool({
  description: "Searches the user's reading list, newest first. Returns the number of matches and the first of them.",
  input: z.object({
    query: z.string().max(200).default("").describe("Words that must all be in the title, summary or address."),
    unread: z.boolean().default(false).describe("Leave out what the user has read."),
    offset: z.int().min(0).max(1000).default(0).describe("How many matches to skip."),
  }),
  run({ query, unread, offset }) {
    const words = query.toLowerCase().split(/\s+/);
    const matches = Array.from(storage.scan<Link>(PREFIX), ([, link]) => link)
      .filter((link) => !(unread && link.read))
      .filter((link) => words.every((word) => `${link.title} ${link.summary} ${link.url}`.toLowerCase().includes(word)))
      .sort((a, b) => Date.parse(b.savedAt) - Date.parse(a.savedAt));
    // Twenty of the largest links are within a tool's 64 KiB.
    return { total: matches.length, links: matches.slice(offset, offset + 20) };
  },
});

const save = tool({
  description: "Fetches a web page and saves it to the user's reading list. Returns the link, or why it was not saved.",
  input: z.object({ url: address.describe("The page's http or https address.") }),
  // The text of a thrown error goes only to the log, so what the user should read is a result.
  async run({ url }): Promise<{ link: Link } | { problem: string }> {
    // The request comes before any use of storage, whose lock would hold up the user's other calls meanwhile.
    const article = await readArticle(url);
    if ("problem" in article) return article;
    const earlier = storage.get<Link>(PREFIX + url);
    if (!earlier && [...storage.keys(PREFIX)].length >= settings.max_links) return { problem: "The list is full." };
    const link = { url, savedAt: new Date().toISOString(), read: false, ...earlier, ...article };
    storage.put(PREFIX + url, link);
    return { link };
  },
});

const mark = action({
  input: z.object({ url: address, read: z.boolean() }),
  run({ url, read }) {
    const link = storage.get<Link>(PREFIX + url);
    if (!link) throw new InvalidInput("there is no such link");
    storage.put(PREFIX + url, { ...link, read });
  },
});

const remove = action({
  input: z.object({ url: address }),
  run: ({ url }) => storage.delete(PREFIX + url),
});

export default definePlugin({
  namespace: "acme.reading",
  title: "Reading list",
  description: "Pages to read later, which the agent can save and search.",
  version: "1.0.0",
  frontend: { module: "reading.v1" },
  // This asks for whichever hosts the operator grants.
  permissions: { http: ["*"] },
  actions: { search, save, mark, remove },
  tools: { search_links: search, save_link: save },
});
