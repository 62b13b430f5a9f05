// The parts of the server's JSON that the workspace reads. gateway/openapi.yaml has the whole.

export interface Account {
  id: string;
  email: string;
  system_role: "admin" | "user";
  has_password: boolean;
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
    /** The namespace of the plugin that wrote the message in the person's place. */
    plugin?: string;
    deerflow_error_fallback?: boolean;
  };
  response_metadata?: { duration_ms?: number; finish_reason?: string; input_cut?: boolean; error_class?: string };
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

/** A place at which a conversation has gone on in several ways. */
export interface Fork {
  /** The last message that the branches share, or "" if there is none. */
  after: string;
  /** Each branch's latest checkpoint. That of the branch which is shown is "". */
  tips: string[];
}

export interface Values {
  title?: string;
  messages?: Message[];
  artifacts?: string[];
  todos?: Todo[];
  branches?: Fork[];
  context_usage?: { tokens: number; window: number };
  compaction?: { summary?: string; summarised_through?: string };
}

export interface Interrupt {
  id: string;
  value: unknown;
}

/** In a listing, `values` has only the title. */
export interface Thread {
  thread_id: string;
  status: "idle" | "busy" | "interrupted" | "error";
  awaits_answer?: boolean;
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
  /** The declared name of each tool, by the name that the model sees. */
  tools: Record<string, string>;
  permissions: {
    http?: string[];
    secrets?: string[];
    user_secrets?: Record<string, { title?: string }>;
    files?: "read" | "write";
    shared_storage?: boolean;
    hooks?: ("before_model" | "before_tool" | "after_tool" | "after_run")[];
    jobs?: boolean;
    webhooks?: boolean;
    model?: boolean;
    threads?: "read" | "run";
  };
}
