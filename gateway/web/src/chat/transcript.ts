// What a person is shown of a conversation. The chat, its exports and plugins all go by this.

import type { Message } from "../api/types";
import type { Words } from "../i18n";

const internalNames = ["summary", "loop_warning", "todo_reminder", "todo_completion_reminder"];
// Each of these counts only at the very start. Anywhere else it is text, such as an example in code.
const thinkBlock = /^\s*<think>([\s\S]*?)(?:<\/think>|$)/;
/** The server puts an empty list before typed words that look like one, so the first is always its own. */
const uploadList = /^<uploaded_files>\n[\s\S]*?<\/uploaded_files>\n\n/;

export function isHidden(message: Message): boolean {
  if (message.type === "system" || message.additional_kwargs?.hide_from_ui) return true;
  return message.type !== "tool" && internalNames.includes(message.name ?? "");
}

export function isQuestion(result?: Message): boolean {
  return result?.name === "ask_clarification" && result.status === "success" && !!result.artifact;
}

export function contentText({ content }: Message): string {
  return typeof content === "string" ? content : content.flatMap((block) => block.text ?? []).join("\n");
}

/** A reply whose reasoning came apart from its text has no more of it there. */
function inlineReasoning(message: Message): RegExpExecArray | null {
  return message.additional_kwargs?.reasoning_content ? null : thinkBlock.exec(contentText(message));
}

/** A message's text without reasoning or the list of uploads. It is empty for tool and hidden messages. */
export function visibleText(message: Message): string {
  if (message.type === "tool" || isHidden(message)) return "";
  const text = contentText(message);
  const ours = message.type === "ai" ? inlineReasoning(message) : uploadList.exec(text);
  return text.slice(ours?.[0].length).trim();
}

export function reasoningText(message: Message): string {
  return (inlineReasoning(message)?.[1] ?? message.additional_kwargs?.reasoning_content ?? "").trim();
}

/** Who said a message. A plugin may have written one in the person's place. */
export function speaker(human: boolean, plugin: string | undefined, t: Words): string {
  if (!human) return t.chat.assistant;
  return plugin ? t.chat.plugin : t.chat.you;
}
