// What a person is shown of a conversation. The chat, its exports and plugins all go by this.

import type { Message } from "../api/types";

const internalNames = ["summary", "loop_warning", "todo_reminder", "todo_completion_reminder"];
const thinkBlock = /<think>([\s\S]*?)(?:<\/think>|$)/g;
const uploadMarker = /<(uploaded_files|current_uploads)>[\s\S]*?(?:<\/\1>|$)/g;

export function isHidden(message: Message): boolean {
  if (message.type === "system" || message.additional_kwargs?.hide_from_ui) return true;
  return message.type !== "tool" && internalNames.includes(message.name ?? "");
}

export function contentText({ content }: Message): string {
  return typeof content === "string" ? content : content.flatMap((block) => block.text ?? []).join("\n");
}

/** A message's text without reasoning or upload markers. It is empty for tool and hidden messages. */
export function visibleText(message: Message): string {
  if (message.type === "tool" || isHidden(message)) return "";
  return contentText(message)
    .replace(message.type === "ai" ? thinkBlock : uploadMarker, "")
    .trim();
}

export function reasoningText(message: Message): string {
  const inline = Array.from(contentText(message).matchAll(thinkBlock), (match) => match[1]);
  return [message.additional_kwargs?.reasoning_content, ...inline].join("\n\n").trim();
}
