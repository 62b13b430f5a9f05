export const en = {
  /** By the `name` in a run's "error" event. */
  runFailures: {
    UnavailableError: "Storage became unavailable, and the run was interrupted. Continue it shortly.",
    QuotaError: "The run was stopped, as your share of the disk is full. Delete some conversations or files.",
    ModelError: "The model failed. ({detail})",
    TimeoutError: "The run timed out.",
    GraphRecursionError: "The agent used all its steps for one turn. Continue lets it go on.",
    ValueError: "The run could not go on. ({detail})",
    InternalError: "The run failed. The server's log has the cause.",
  },
  /** By a failed reply's `error_class`. */
  modelFailures: {
    too_long:
      "The request does not fit the model's context window, even when shortened. Choose a model with a larger one, raise num_ctx, or switch some tools off.",
    picture: "The model did not accept a picture. Send it as a PNG or JPEG, or set supports_vision: false.",
    signature:
      "The provider did not accept the model's earlier reasoning. Compact the conversation, or start a new one.",
    parameter: "The provider did not accept a setting. Correct the one that it names, under models in config.yaml.",
    tool_schema: "The provider did not accept a tool's definition. Switch off the plugin or MCP server that brings it.",
    endpoint: "This model takes tools only through OpenAI's Responses API, which its base_url does not serve.",
    alternation: "The model's chat template did not accept the order of the messages. Use one that supports tools.",
    too_many_tools: "The model takes fewer tools than it was given. Switch some plugins or MCP servers off.",
    no_tools: "This model, or its server, can't call tools. Choose another, or switch tool calling on.",
    no_model: "The provider has no such model. Check model and base_url in config.yaml, or OPENAI_MODEL and the like.",
    filtered: "The provider's content filter blocked this request. Put it another way.",
    busy: "The model provider is temporarily unavailable. Try again in a moment.",
    quota: "The model provider's account is out of quota. Check its billing status.",
    auth: "The model provider rejected the credentials. Check the API key.",
    timeout: "The model sent nothing for too long. Try again, or raise its timeout in config.yaml.",
    transient: "The model provider could not be reached, or failed. Try again; if it goes on, check base_url.",
    other: "The model could not answer this request.",
  },
};

export const zh: typeof en = {
  runFailures: {
    UnavailableError: "存储暂时不可用，运行已中断。请稍后继续。",
    QuotaError: "你的磁盘配额已满，运行已停止。请删除一些对话或文件。",
    ModelError: "模型出错。（{detail}）",
    TimeoutError: "运行超时。",
    GraphRecursionError: "本轮的步数已用完。点击“继续”可接着做。",
    ValueError: "运行无法继续。（{detail}）",
    InternalError: "运行失败，原因见服务器日志。",
  },
  modelFailures: {
    too_long: "即使缩短后，请求仍超出模型的上下文窗口。请换用窗口更大的模型、调大 num_ctx，或关闭一些工具。",
    picture: "模型不接受这张图片。请改用 PNG 或 JPEG，或设置 supports_vision: false。",
    signature: "服务商不接受模型先前的推理内容。请压缩此对话，或开始新对话。",
    parameter: "服务商不接受某项设置。请在 config.yaml 的 models 中修改它指出的那一项。",
    tool_schema: "服务商不接受某个工具的定义。请关闭提供该工具的插件或 MCP 服务器。",
    endpoint: "此模型只能通过 OpenAI 的 Responses API 使用工具，而它的 base_url 不提供该接口。",
    alternation: "模型的对话模板不接受这样的消息顺序。请使用支持工具的模板。",
    too_many_tools: "工具数量超出了模型的上限。请关闭一些插件或 MCP 服务器。",
    no_tools: "此模型或其服务无法调用工具。请换一个模型，或开启工具调用。",
    no_model: "服务商没有这个模型。请检查 config.yaml 中的 model 和 base_url，或 OPENAI_MODEL 等变量。",
    filtered: "服务商的内容过滤拦截了此请求。请换一种说法。",
    busy: "模型服务暂时不可用，请稍后重试。",
    quota: "模型服务商账户的额度已用完，请检查账单。",
    auth: "模型服务商拒绝了凭据，请检查 API 密钥。",
    timeout: "模型长时间没有响应。请重试，或在 config.yaml 中调大 timeout。",
    transient: "无法连接模型服务商，或其服务出错。请重试；若持续如此，请检查 base_url。",
    other: "模型无法回答此请求。",
  },
};
