package model_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/agent/model"
	"github.com/deerflow-wasm/deerflow/internal/testing/modeltest"
)

func TestSpellingsOfAKeyAreEquivalent(t *testing.T) {
	want := model.Config{BaseURL: "u", APIKey: "k", Timeout: 1500 * time.Millisecond, MaxTokens: 9}
	for _, text := range []string{
		"{base_url: u, api_key: k, timeout: 1.5, max_tokens: 9}",
		"{api_base: u, gemini_api_key: k, request_timeout: 1.5, num_predict: 9, max_retries: 2}",
		"{openai_api_base: u, openai_api_key: k, default_request_timeout: 1.5, max_completion_tokens: 9}",
	} {
		want.UseMaxCompletionTokens = strings.Contains(text, "max_completion_tokens")
		if got := parseConfig(t, text); !reflect.DeepEqual(got, want) {
			t.Errorf("%s gives %+v", text, got)
		}
	}
}

func TestClassesReachTheirProtocol(t *testing.T) {
	for use, path := range map[string]string{
		"langchain_openai:ChatOpenAI":                          "/chat/completions",
		"langchain_deepseek:ChatDeepSeek":                      "/chat/completions",
		"deerflow.models.patched_deepseek:PatchedChatDeepSeek": "/chat/completions",
		"deerflow.models.patched_openai:PatchedChatOpenAI":     "/chat/completions",
		"deerflow.models.vllm_provider:VllmChatModel":          "/chat/completions",
		"deerflow.models.patched_mimo:PatchedChatMiMo":         "/chat/completions",
		"deerflow.models.patched_minimax:PatchedChatMiniMax":   "/chat/completions",
		"deerflow.models.patched_stepfun:PatchedChatStepFun":   "/chat/completions",
		"deerflow.models.mindie_provider:MindIEChatModel":      "/chat/completions",
		"langchain_ollama:ChatOllama":                          "/v1/chat/completions",
		"langchain_google_genai:ChatGoogleGenerativeAI":        "/v1beta/openai/chat/completions",
		"langchain_anthropic:ChatAnthropic":                    "/v1/messages",
		"deerflow.models.claude_provider:ClaudeChatModel":      "/v1/messages",
	} {
		_, err := serve(t, fmt.Sprintf("use: %q", use), http.NotFound).Generate(t.Context(), ask("Hi."), nil)
		if err == nil || !strings.Contains(err.Error(), "nothing is served at "+path+";") {
			t.Errorf("%s: %v", use, err)
		}
	}
}

func TestBadConfigNamesTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"use: 'langchain_aws:ChatBedrock', model: m": "is not supported; write openai",
		"use: openai": "model is missing",
		"use: 'deerflow.models.vllm_provider:VllmChatModel', model: m":  "needs base_url",
		"use: openai, model: m, base_url: 'localhost:8080'":             "base_url must be an address",
		"use: openai, model: m, base_url: 'http://127.0.0.1/?k=hidden'": "cannot have a query",
		`use: openai, model: m, api_key: "hidden\nhidden"`:              "api_key contains a line break",
		"use: openai, model: m, max_tokens: -1":                         "cannot be negative",
		"use: openai, model: m, temperature: .nan":                      "cannot be sent as JSON",
		"use: anthropic, model: m, use_responses_api: true":             "applies only to use: openai",
		"use: scripted":                     "script is missing",
		"use: scripted, script: absent.yml": "absent.yml",
	} {
		_, err := model.New(parseConfig(t, "{name: mine, "+text+"}"))
		if got := fmt.Sprint(err); !strings.HasPrefix(got, `model "mine": `) || !strings.Contains(got, want) || strings.Contains(got, "hidden") {
			t.Errorf("%s: %v", text, err)
		}
	}
}

func TestAmbientKeyGoesOnlyToItsOwnAddress(t *testing.T) {
	for use, prefix := range map[string]string{"openai": "OPENAI", "anthropic": "ANTHROPIC"} {
		var sent string
		record := http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { sent = fmt.Sprint(r.Header) })
		own, other := httptest.NewServer(record), httptest.NewServer(record)
		defer own.Close()
		defer other.Close()
		t.Setenv(prefix+"_BASE_URL", own.URL)
		t.Setenv(prefix+"_API_KEY", "ambient-key")
		t.Setenv(prefix+"_CUSTOM_HEADERS", "X-Token: ambient-other")
		for _, suffix := range []string{"_ADMIN_KEY", "_AUTH_TOKEN", "_ORG_ID"} {
			t.Setenv(prefix+suffix, "ambient-other")
		}
		for base, wanted := range map[string]bool{"": true, own.URL + "/": true, other.URL: false} {
			sent = ""
			_, _ = open(t, model.Config{Use: use, Model: "m", BaseURL: base}).Generate(t.Context(), ask("Hi."), nil)
			if sent == "" || strings.Contains(sent, "ambient-key") != wanted || strings.Contains(sent, "ambient-other") {
				t.Errorf("%s with base_url %q sent %s", use, base, sent)
			}
		}
	}
}

func TestSettingsFollowThinking(t *testing.T) {
	const thinks = "supports_thinking: true, "
	for _, c := range []struct {
		name     string
		protocol modeltest.Protocol
		config   string
		on, off  string
	}{
		{"DeepSeek's switch", modeltest.Chat,
			thinks + "extra_body: {seed: 1}, when_thinking_enabled: {extra_body: {thinking: {type: enabled}}}",
			"{thinking: {type: enabled}, seed: null}", "{thinking: {type: disabled}, seed: 1}"},
		{"vLLM's switch", modeltest.VLLM,
			thinks + "when_thinking_enabled: {extra_body: {chat_template_kwargs: {enable_thinking: true}}}",
			"chat_template_kwargs: {enable_thinking: true}", "chat_template_kwargs: {enable_thinking: false}"},
		{"Qwen's switch", modeltest.Chat,
			thinks + "when_thinking_enabled: {extra_body: {enable_thinking: true, thinking_budget: 50}}",
			"{enable_thinking: true, thinking_budget: 50}", "{enable_thinking: false, thinking_budget: null}"},
		{"Ollama's switch", modeltest.Ollama, thinks + "use: 'langchain_ollama:ChatOllama'", "think: true", "think: false"},
		{"both blocks", modeltest.Chat,
			thinks + "temperature: 0, max_tokens: 9, when_thinking_enabled: {model: deep, temperature: 1, extra_body: {enable_thinking: true}}, when_thinking_disabled: {top_p: 0.5}",
			"{model: deep, temperature: 1, max_tokens: 9, top_p: null}", "{model: test-model, temperature: 0, top_p: 0.5, enable_thinking: null}"},
		{"not marked as thinking", modeltest.Chat,
			"when_thinking_enabled: {extra_body: {thinking: {type: enabled}}}", "thinking: {type: disabled}", "thinking: {type: disabled}"},
		{"OpenAI's name for the cap, and a removed member", modeltest.Chat, "model: o3, max_tokens: 9, extra_body: {stream_options: null}",
			"{max_completion_tokens: 9, max_tokens: null}", "stream_options: null"},
		{"Responses", modeltest.Responses, thinks + "max_tokens: 9, reasoning_effort: low",
			"{reasoning: {summary: auto, effort: low}, max_output_tokens: 9, store: false, include: [reasoning.encrypted_content]}", "reasoning: {effort: low}"},
		{"Anthropic with a budget", modeltest.Anthropic,
			thinks + "max_tokens: 16000, temperature: 0.7, when_thinking_enabled: {thinking: {type: enabled, budget_tokens: 4096}}",
			"{thinking: {type: enabled, budget_tokens: 4096}, max_tokens: 16000}", "{thinking: {type: disabled}, temperature: null}"},
		{"Anthropic with no budget", modeltest.Anthropic, thinks + "when_thinking_enabled: {thinking: {type: enabled}}",
			"{thinking: {type: enabled, budget_tokens: 4096}, max_tokens: 8192}", "thinking: {type: disabled}"},
		{"Anthropic with no room for a budget", modeltest.Anthropic, thinks + "max_tokens: 500, when_thinking_enabled: {extra_body: {thinking: {type: enabled}}}",
			"{thinking: {type: enabled, budget_tokens: 1024}, max_tokens: 1524}", "max_tokens: 500"},
		{"older Claude with no block", modeltest.Anthropic, thinks + "model: claude-sonnet-4-20250514",
			"thinking: {type: enabled, budget_tokens: 4096}", "thinking: null"},
		{"newer Claude with no block", modeltest.Anthropic, thinks + "model: claude-opus-4-7", "thinking: {type: adaptive, display: summarized}", "thinking: null"},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := modeltest.New(t, c.protocol, modeltest.Say("On."), modeltest.Say("Off."))
			m := open(t, configFor(t, s, "{"+c.config+"}"))
			req := ask("Hi.")
			req.Thinking = true
			generate(t, m, req)
			wantMembers(t, lastRequest(s).Body, c.on)
			generate(t, m, ask("Hi."))
			wantMembers(t, lastRequest(s).Body, c.off)
		})
	}
}

func TestEffortIsSentOnlyWhereSupported(t *testing.T) {
	eachProtocol(t, func(t *testing.T, s *modeltest.Server) {
		req := ask("Hi.")
		req.Effort = "high"
		for _, supported := range []bool{true, false} {
			s.Push(modeltest.Say("Hi."))
			generate(t, open(t, configFor(t, s, fmt.Sprint("supports_reasoning_effort: ", supported))), req)
			if body := string(lastRequest(s).Body); strings.Contains(body, `effort":"high"`) != supported {
				t.Errorf("supported %t: %s", supported, body)
			}
		}
	})
}

func TestSettingsWithNoEffectAreWarnedOf(t *testing.T) {
	for text, want := range map[string]string{
		"{use: anthropic, when_thinking_enabled: {thinking: {type: enabled}}}":                          "add supports_thinking: true",
		"{use: anthropic, thinking: {type: enabled}}":                                                   "add supports_thinking: true",
		"{use: anthropic, temperature: 0}":                                                              "temperature and top_p are not sent",
		"{use: anthropic, supports_thinking: true, when_thinking_enabled: {thinking: {type: enabled}}}": "[]",
	} {
		if got := fmt.Sprint(parseConfig(t, text).Warnings()); !strings.Contains(got, want) {
			t.Errorf("%s: %s", text, got)
		}
	}
}

func TestAnthropicCachesThePromptAndTheHistory(t *testing.T) {
	s := modeltest.New(t, modeltest.Anthropic, modeltest.Say("Three."))
	reply := agent.Message{Role: agent.RoleAI, Text: "Ok."}
	generate(t, open(t, configFor(t, s, "default_headers: {X-Team: red}")), agent.Request{
		System: "Be brief.", Messages: []agent.Message{agent.Human("One."), reply, agent.Human("Two."), reply, agent.Human("Three.")},
	})
	const cached, ok = "cache_control: {type: ephemeral}", "{role: assistant, content: [{type: text, text: Ok.}]}"
	wantMembers(t, lastRequest(s).Body, `{system: [{type: text, text: Be brief., `+cached+`}], messages: [
  {role: user, content: [{type: text, text: One.}]}, `+ok+`,
  {role: user, content: [{type: text, text: Two., `+cached+`}]}, `+ok+`,
  {role: user, content: [{type: text, text: Three., `+cached+`}]}]}`)
	if got := lastRequest(s).Header.Get("X-Team"); got != "red" {
		t.Errorf("X-Team = %q", got)
	}
}
