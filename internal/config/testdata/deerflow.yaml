# A deployment's file as DeerFlow would take it, with the sections of a full one.
# Only MODEL_KEY is set when the tests read it.
config_version: 33
log_level: info
logging:
  enhance: {enabled: false, format: text}
max_recursion_limit: 1000
token_usage:
  enabled: yes
token_budget:
  enabled: false
  max_tokens: 150000
  max_input_tokens: null

models:
  - &shared
    name: 推理
    display_name: Reasoner (深度思考)
    use: deerflow.models.patched_deepseek:PatchedChatDeepSeek
    model: reasoner-2
    api_base: http://127.0.0.1:9/v1
    api_key: $MODEL_KEY  # from .env
    timeout: 90.5
    max_retries: 4
    context_window: 128000
    supports_thinking: true
    pricing:
      currency: EUR
      input_per_million: $UNSET_PRICE
    when_thinking_enabled:
      extra_body:
        thinking:
          type: enabled
  - <<: *shared
    name: quick
    model: 3.10
  - name: responses
    use: langchain_openai:ChatOpenAI
    model: general-5
    base_url: http://127.0.0.1:9/v1
    request_timeout: 600.0
    use_responses_api: true
    output_version: responses/v1
  - name: claude
    use: langchain_anthropic:ChatAnthropic
    model: claude-example
    base_url: http://127.0.0.1:9
    api_key: $MODEL_KEY
    default_request_timeout: 600.0
    max_tokens: 16000
    supports_vision: true
    supports_thinking: true
    when_thinking_enabled:
      thinking: {type: enabled, budget_tokens: 2048}
    when_thinking_disabled:
      thinking: {type: disabled}
  - name: local
    use: langchain_ollama:ChatOllama
    model: small:8b
    base_url: http://127.0.0.1:9
    num_predict: 4096
    reasoning: true
  - name: gemini
    use: langchain_google_genai:ChatGoogleGenerativeAI
    model: gemini-example
    base_url: http://127.0.0.1:9
    gemini_api_key: $MODEL_KEY

tool_groups:
  - name: web
  - name: file:read
  - name: file:write
  - name: bash

tools:
  - name: web_search
    group: web
    use: deerflow.community.tavily.tools:web_search_tool
    api_key: $UNSET_SEARCH_KEY
  # A comment between two records.
  - name: read_file
    group: file:read
    use: deerflow.sandbox.tools:read_file_tool

  - name: bash
    group: bash
    use: deerflow.sandbox.tools:bash_tool

tool_search:
  enabled: true
  auto_promote_top_k: 2
tool_output:
  enabled: true
  exempt_tools:
    - read_file
suggestions: {enabled: true}
input_polish: {enabled: true, model_name: null}
read_before_write: {enabled: true}
safety_finish_reason: {enabled: true}

loop_detection:
  enabled: true
  warn_threshold: 4
  hard_limit: 6
  window_size: 20
  max_tracked_threads: 100
  tool_freq_warn: 30
  tool_freq_hard_limit: 50

uploads:
  max_files: 5
  max_file_size: 10485760    # 10 MiB
  max_total_size: 20971520
  auto_convert_documents: false
  pdf_converter: auto

sandbox:
  use: deerflow.community.aio_sandbox:AioSandboxProvider
  allow_host_bash: true
  bash_command_timeout: 600
  environment:
    TOKEN: $UNSET_SANDBOX_TOKEN

subagents:
  timeout_seconds: 1800
  max_total_per_run: 9
  custom_agents:
    reviewer:
      description: "Reads a draft: finds gaps"
      system_prompt: |
        Read the draft.

        List what it leaves out.

skills:
  # path: /srv/skills

  container_path: /mnt/skills
skill_scan: {enabled: true}

title:
  enabled: true
  max_words: 8
  max_chars: 60
  model_name: null # no model call

summarization:
  enabled: true
  model_name: quick
  trigger:
    - type: tokens
      value: 32000
    - type: fraction
      value: 0.8
  keep:
    type: messages
    value: 10
  trim_tokens_to_summarize: 12000
  summary_prompt: |
    Condense this:
    {messages}
  skill_file_read_tool_names: [read_file]

memory:
  enabled: true
  injection_enabled: true
  shutdown_flush_timeout_seconds: 20.0
  manager_class: deermem
  mode: middleware
  backend_config:
    storage_path: ""
    storage_class: file
    debounce_seconds: 15
    model:
      # provider: openai
    max_facts: 40
    fact_confidence_threshold: 0.6
    max_injection_tokens: 1500
    guaranteed_categories:
      - correction

agents_api: {enabled: false}
skill_evolution: {enabled: false}

database:
  backend: sqlite
  sqlite_dir: .deer-flow/data

# A comment at the margin, inside the section.

  pool_recycle: 300
  checkpoint_delta:
    snapshot_frequency: 10

run_events: {backend: memory}
agent_storage: {backend: file}
scheduler: {enabled: false}
mcp_tasks: {enabled: false}
run_ownership: {lease_seconds: 30}
channels:
  slack:
    enabled: true
    bot_token: $UNSET_SLACK_TOKEN

plugins:
  - name: bookmarks
    use: deerflow_extension_bookmarks:install
    enabled: true
    config:
      enabled: true
      storage_path: $UNSET_BOOKMARKS_PATH

guardrails:
  enabled: true
  fail_closed: true
  provider:
    use: deerflow.guardrails.builtin:AllowlistProvider
    config:
      denied_tools: ["bash", "write_file"]

authorization:
  enabled: false
auth:
  local:
    allow_registration: true
