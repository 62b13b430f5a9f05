import { visibleText } from "../chat/transcript";
import type { Words } from "../i18n";
import { download } from "../ui/download";
import { fetchThread } from "./threads";

/** Saves what the two sides said: no reasoning, tool output or hidden messages. */
export async function exportThread(id: string, format: "md" | "json", t: Words): Promise<void> {
  const { values, created_at } = await fetchThread(id);
  const title = values.title || t.threads.untitled;
  const messages = (values.messages ?? [])
    .map((message) => ({ type: message.type, id: message.id, content: visibleText(message) }))
    .filter(({ content }) => content);
  const sections = messages.map(
    ({ type, content }) => `## ${type === "human" ? t.chat.you : t.chat.assistant}\n\n${content}`,
  );
  const text =
    format === "json"
      ? JSON.stringify({ thread_id: id, title, created_at, messages }, null, 2)
      : [`# ${title}`, ...sections].join("\n\n");
  download(`${title.slice(0, 80)}.${format}`, `${text}\n`);
}
