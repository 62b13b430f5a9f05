package refusal

import (
	"errors"
	"testing"
	"time"

	"github.com/deerflow-wasm/deerflow/agent"
)

// The messages are the providers' own, since the patterns must match those.
func TestEachProvidersWordsAreRead(t *testing.T) {
	for _, c := range []struct {
		from          string
		status        int
		code, message string
		kind          Kind
		limit         int
	}{
		{"OpenAI", 400, "context_length_exceeded", "This model's maximum context length is 128000 tokens. However, your messages resulted in 130201 tokens.", TooLong, 128000},
		{"OpenAI", 400, "context_length_exceeded", "Input tokens exceed the configured limit of 272000 tokens. Your messages resulted in 300000 tokens.", TooLong, 272000},
		{"Responses", 0, "context_length_exceeded", "Your input exceeds the context window of this model.", TooLong, 0},
		{"OpenAI", 429, "rate_limit_exceeded", "Request too large for gpt-4o in organization org-x on tokens per min (TPM): Limit 30000, Requested 45000.", TooLong, 30000},
		{"Groq", 413, "rate_limit_exceeded", "Request too large for model `m` on tokens per minute (TPM): Limit 6000, Requested 9000. Upgrade at /settings/billing", TooLong, 6000},
		{"Anthropic", 400, "invalid_request_error", "prompt is too long: 212000 tokens > 200000 maximum", TooLong, 200000},
		{"Anthropic", 400, "invalid_request_error", "input length and `max_tokens` exceed context limit: 195000 + 8192 > 200000", TooLong, 200000},
		{"Gemini", 400, "INVALID_ARGUMENT", "The input token count (1200000) exceeds the maximum number of tokens allowed (1048576).", TooLong, 1048576},
		{"llama.cpp", 400, "exceed_context_size_error", "request (3031 tokens) exceeds the available context size (2048 tokens), try increasing it", TooLong, 2048},
		{"vLLM", 400, "BadRequestError", "'max_tokens' or 'max_completion_tokens' is too large: 8192. This model's maximum context length is 8192 tokens", TooLong, 8192},
		{"OpenRouter", 400, "", "This endpoint's maximum context length is 65536 tokens. However, you requested about 70000 tokens (60000 of text input, 2000 of image input).", TooLong, 65536},
		{"Mistral", 400, "", "Prompt contains 40000 tokens, too large for model with 32768 maximum context length", TooLong, 32768},
		{"Moonshot", 400, "invalid_request_error", "Your request exceeded model token limit: 131072", TooLong, 131072},
		{"DashScope", 400, "invalid_parameter_error", "Range of input length should be [1, 30720]", TooLong, 30720},
		{"Ollama", 400, "", "the prompt is longer than the context length currently available to the model; shorten the prompt", TooLong, 0},
		{"nginx", 413, "", "<h1>413 Request Entity Too Large</h1>", TooLong, 0},

		{"Anthropic", 400, "invalid_request_error", "messages.0.content.0.image.source.base64: image exceeds 5 MB maximum: 8388608 bytes > 5242880 bytes", Picture, 0},
		{"OpenAI", 400, "invalid_image_url", "Error while downloading https://example.com/a.png.", Picture, 0},
		{"DeepSeek", 400, "invalid_request_error", "messages[0]: unknown variant `image_url`, expected `text`", Picture, 0},
		{"llama.cpp", 500, "server_error", "image input is not supported - hint: if this is unexpected, you may need to provide the mmproj", Picture, 0},

		{"Anthropic", 400, "invalid_request_error", "messages.1.content.0: Invalid `signature` in `thinking` block", Signature, 0},
		{"Anthropic", 400, "invalid_request_error", "`thinking` or `redacted_thinking` blocks in the latest assistant message cannot be modified", Signature, 0},
		{"Responses", 400, "invalid_encrypted_content", "The encrypted content for item rs_1 could not be verified.", Signature, 0},
		{"Gemini", 400, "INVALID_ARGUMENT", "Corrupted thought signature.", Signature, 0},

		{"OpenAI", 400, "unsupported_value", "Unsupported value: 'temperature' does not support 0.7 with this model.", Parameter, 0},
		{"Responses", 400, "unsupported_parameter", "Unsupported parameter: 'reasoning.summary' is not supported with this model.", Parameter, 0},
		{"OpenAI", 400, "invalid_value", "max_tokens is too large: 32000. This model supports at most 16384 completion tokens", Parameter, 16384},
		{"Anthropic", 400, "invalid_request_error", "max_tokens: 128000 > 64000, which is the maximum allowed number of output tokens", Parameter, 64000},
		{"DeepSeek", 400, "invalid_request_error", "Invalid max_tokens value, the valid range of max_tokens is [1, 8192]", Parameter, 8192},
		{"Ollama", 400, "", `"llama3.2" does not support thinking`, Parameter, 0},
		{"OpenAI", 400, "", "Function tools with reasoning_effort are not supported for gpt-5.4 in /v1/chat/completions. Please use /v1/responses instead.", Endpoint, 0},
		{"OpenAI", 404, "", "This model is only supported in v1/responses and not in v1/chat/completions.", Endpoint, 0},
		{"llama.cpp", 500, "server_error", "Conversation roles must alternate user/assistant/user/assistant/...", Alternation, 0},

		{"OpenAI", 400, "array_above_max_length", "Invalid 'tools': array too long. Expected an array with maximum length 128, but got an array with length 131 instead.", TooManyTools, 128},
		{"Gemini", 400, "INVALID_ARGUMENT", "At most 512 function declarations can be specified.", TooManyTools, 512},
		{"Ollama", 400, "", "library/gemma3:1b does not support tools", NoTools, 0},
		{"Ollama", 404, "", "model 'qwen9' not found", NoModel, 0},
		{"Azure", 400, "content_filter", "The response was filtered due to the prompt triggering Azure OpenAI's content management policy.", Filtered, 0},
		{"DeepSeek", 400, "invalid_request_error", "Content Exists Risk", Filtered, 0},

		{"Gemini", 429, "RESOURCE_EXHAUSTED", "You exceeded your current quota, please check your plan and billing details.", Busy, 0},
		{"Gemini", 429, "RESOURCE_EXHAUSTED", "Quota exceeded for metric: generate_content_free_tier_requests, limit: 0, model: gemini-3-pro", Quota, 0},
		{"OpenAI", 429, "insufficient_quota", "You exceeded your current quota, please check your plan and billing details.", Quota, 0},
		{"Anthropic", 429, "enforced_spend_limit_reached", "You have reached your monthly spend cap.", Quota, 0},
		{"Anthropic", 400, "invalid_request_error", "You have reached your specified API usage limits.", Quota, 0},
		{"Gemini", 400, "INVALID_ARGUMENT", "Please pass a valid API key", Auth, 0},
		{"OpenAI", 400, "invalid_function_parameters", "Invalid schema for function 'billing': In context=('properties', 'context_size'), array schema missing items.", Schema, 0},
		{"OpenAI", 400, "string_above_max_length", "Invalid 'tools[3].function.description': string too long. Expected a string with maximum length 1024, but got 1500.", Schema, 1024},
		{"Anthropic", 400, "invalid_request_error", "tools.0.custom.input_schema.type: Input should be 'object'", Schema, 0},
		{"Gemini", 400, "INVALID_ARGUMENT", "GenerateContentRequest.tools[0].function_declarations[2].parameters.properties[image].items: missing field.", Schema, 0},
		{"Responses", 400, "invalid_value", "Error while downloading https://example.com/billing/context_window.png. (url)", Picture, 0},
		{"Anthropic", 400, "invalid_request_error", "Unable to download the file. Please verify the URL and try again.", Picture, 0},
		{"Groq", 400, "invalid_request_error", "'messages.2' : property 'reasoning_content' is unsupported", Signature, 0},
		{"Bedrock", 0, "", "Too many tokens, please wait before trying again.", Busy, 0},
		{"Gemini", 429, "RESOURCE_EXHAUSTED", "Quota exceeded for metric: generate_content_free_tier_input_token_count, limit: 250000, model: m", Busy, 250000},
		{"a proxy", 502, "", "Bad Gateway", Transient, 0},
		{"anyone", 400, "", "No.", Other, 0},
	} {
		got := Of(&agent.ModelError{Status: c.status, Code: c.code, Message: c.message})
		if got.Kind != c.kind || got.Limit != c.limit || got.Kind.Advice() == "" {
			t.Errorf("%s: %s\n got %s with the limit %d, want %s with %d", c.from, c.message, got.Kind, got.Limit, c.kind, c.limit)
		}
	}
}

func TestARateThatNamesAWaitIsNoQuota(t *testing.T) {
	if got := Of(&agent.ModelError{Status: 429, Message: "See your billing page.", RetryAfter: time.Second}); got.Kind != Busy {
		t.Error(got.Kind)
	}
	if got := Of(errors.New("prompt is too long")); got.Kind != "" || got.ModelError != nil {
		t.Errorf("an error that is not a provider's was read as %s", got.Kind)
	}
}
