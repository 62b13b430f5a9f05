// What went wrong in a run, in the reader's language. The server's own words serve for a cause that is not known here.

import type { Message } from "../api/types";
import type { Words } from "../i18n";
import { contentText } from "./transcript";

function known(texts: Record<string, string>, code = ""): string | undefined {
  return Object.hasOwn(texts, code) ? texts[code] : undefined;
}

/** Describes a run's "error" event. */
export function runFailure({ name, message }: { name: string; message: string }, t: Words): string {
  return known(t.runFailures, name)?.replace("{detail}", () => message) ?? message;
}

/** Describes the message that stands in for a model's reply: our advice, and what the provider said. */
export function modelFailure(message: Message, t: Words): string {
  const text = contentText(message).replace("(model request failed: ", "(");
  const advice = known(t.modelFailures, message.response_metadata?.error_class);
  return advice ? [advice, ...text.split("\n\n").slice(1)].join("\n\n") : text;
}

/** Says why a reply is not whole, unless it is. */
export function shortfall(message: Message | undefined, t: Words): string | undefined {
  return known(t.chat.endings, message?.response_metadata?.finish_reason);
}
