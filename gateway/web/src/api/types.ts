// The parts of the server's JSON that the workspace reads. gateway/openapi.yaml has the whole.

export interface Account {
  id: string;
  email: string;
  system_role: "admin" | "user";
}

export interface ToolCall {
  id: string;
  name: string;
  /** Text while the model is still writing it, and in a malformed call. */
  args: Record<string, unknown> | string;
}

export interface Usage {
  input_tokens: number;
  output_tokens: number;
  total_tokens: number;
}

export interface Upload {
  filename: string;
  size: number;
}

export interface Message {
  type: "human" | "ai" | "tool" | "system";
  id: string;
  name?: string | null;
  content: string | { type: string; text?: string }[];
  additional_kwargs?: {
    reasoning_content?: string;
    files?: Upload[];
    hide_from_ui?: boolean;
    deerflow_error_fallback?: boolean;
  };
  response_metadata?: { duration_ms?: number; finish_reason?: string; input_cut?: boolean };
  tool_calls?: ToolCall[];
  invalid_tool_calls?: ToolCall[];
  usage_metadata?: Usage;
  tool_call_id?: string;
  status?: "success" | "error";
  artifact?: unknown;
}

export interface Todo {
  content: string;
  status: "pending" | "in_progress" | "completed";
}

export interface Values {
  title?: string;
  messages?: Message[];
  artifacts?: string[];
  todos?: Todo[];
}

export interface Interrupt {
  id: string;
  value: unknown;
}

/** In a listing, `values` has only the title. */
export interface Thread {
  thread_id: string;
  status: "idle" | "busy" | "interrupted" | "error";
  created_at: string;
  updated_at: string;
  metadata: Record<string, unknown>;
  values: Values;
  interrupts: Record<string, Interrupt[]>;
}

export interface Model {
  name: string;
  display_name: string;
  description: string;
  supports_thinking: boolean;
  supports_reasoning_effort: boolean;
}

export interface ListedPlugin {
  namespace: string;
  title: string;
  description: string;
  version: string;
  viewer_id: string;
  module: string | null;
  entry: string | null;
  /** Where an isolated module runs and loads from. It is null for a trusted one. */
  frame: { document: string; entry: string } | null;
  settings: { enabled: boolean } & Record<string, boolean | number | string>;
  backend_actions: string[];
  permissions: { http?: string[]; secrets?: string[]; files?: "read" | "write"; shared_storage?: boolean };
}
