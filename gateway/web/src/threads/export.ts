import type { Message } from "../api/types";
import { modelFailure, shortfall } from "../chat/problems";
import { contentText, isHidden, isQuestion, speaker, visibleText } from "../chat/transcript";
import type { Words } from "../i18n";
import { download } from "../ui/download";
import { fetchThread } from "./threads";

interface Entry {
  type: "human" | "ai";
  id: string;
  content: string;
  /** The names of the files that a person attached, or the paths of those that the agent presented. */
  files?: string[];
  /** Why a reply is not whole. */
  note?: string;
  /** The namespace of the plugin that wrote it in the person's place. */
  plugin?: string;
}

function entryOf(message: Message, t: Words): Entry {
  const { type, id, additional_kwargs } = message;
  if (type === "human") {
    return {
      type,
      id,
      content: visibleText(message),
      files: additional_kwargs?.files?.map(({ filename }) => filename),
      plugin: additional_kwargs?.plugin,
    };
  }
  if (type === "tool") {
    const files = message.name === "present_files" ? Object(message.artifact).files : undefined;
    return { type: "ai", id, content: isQuestion(message) ? contentText(message) : "", files };
  }
  if (additional_kwargs?.deerflow_error_fallback)
    return { type: "ai", id, content: "", note: modelFailure(message, t) };
  return { type: "ai", id, content: visibleText(message), note: shortfall(message, t) };
}

function section({ type, content, files, note, plugin }: Entry, t: Words): string {
  const list = files?.length && `${t.common.artifacts}:\n\n${files.map((file) => `- ${file}`).join("\n")}`;
  const heading = `## ${speaker(type === "human", plugin, t)}`;
  return [heading, content, list, note?.replace(/^/gm, "> ")].filter(Boolean).join("\n\n");
}

/** Saves what the two sides said, asked and attached on the branch that is shown: no reasoning or tool output. */
export async function exportThread(id: string, format: "md" | "json", t: Words): Promise<void> {
  const { values, created_at } = await fetchThread(id);
  const title = values.title || t.threads.untitled;
  const messages = (values.messages ?? [])
    .filter((message) => !isHidden(message))
    .map((message) => entryOf(message, t))
    .filter(({ content, files, note }) => content || files?.length || note);
  const text =
    format === "json"
      ? JSON.stringify({ thread_id: id, title, created_at, messages }, null, 2)
      : [`# ${title}`, ...messages.map((entry) => section(entry, t))].join("\n\n");
  download(`${title.slice(0, 80)}.${format}`, `${text}\n`);
}
