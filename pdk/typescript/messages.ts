/** The part of a conversation's message that plugins see. */
export interface Message {
  /** A message that a hook returns with its id keeps what plugins don't see, such as images and reasoning. */
  id?: string;
  type: "human" | "ai" | "tool" | "system";
  content: string;
  /** Those of an "ai" message. */
  toolCalls?: ToolCall[];
  /** These say which call a "tool" message answers, and whether it failed. */
  name?: string;
  toolCallId?: string;
  isError?: boolean;
}

export interface ToolCall {
  id: string;
  name: string;
  args: Record<string, unknown>;
}

export type HostMessage = Pick<Message, "id" | "type" | "content" | "name"> & {
  tool_calls?: ToolCall[];
  tool_call_id?: string;
  is_error?: boolean;
};

export function messageFrom(m: HostMessage): Message {
  const message: Message = { id: m.id, type: m.type, content: m.content };
  if (m.tool_calls) message.toolCalls = m.tool_calls;
  if (m.name) message.name = m.name;
  if (m.tool_call_id) message.toolCallId = m.tool_call_id;
  if (m.is_error) message.isError = true;
  return message;
}

/** A key that is not known here goes to the host, which refuses it by name. */
export function hostMessage({ toolCalls, toolCallId, isError, ...rest }: Message): HostMessage {
  return { tool_calls: toolCalls, tool_call_id: toolCallId, is_error: isError, ...rest };
}
