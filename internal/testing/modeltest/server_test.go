package modeltest_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/anthropics/anthropic-sdk-go/v2"
	anthropicoption "github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/goccy/go-yaml"

	"github.com/deerflow-wasm/deerflow/internal/testing/modeltest"
)

var reply = modeltest.Reply{
	Reasoning: "Let me see.", Text: "One moment.", Calls: []modeltest.Call{{ID: "c", Name: "add", Args: `{"a":1}`}}, InputTokens: 11, OutputTokens: 5,
}

func TestAnthropicSDKReadsAStream(t *testing.T) {
	s := modeltest.New(t, modeltest.Anthropic, reply)
	service := anthropic.NewMessageService(anthropicoption.WithBaseURL(strings.TrimSuffix(s.URL, "v1")), anthropicoption.WithAPIKey(modeltest.Key))
	stream := service.NewStreaming(t.Context(), anthropic.MessageNewParams{
		Model: "m", MaxTokens: 9, Messages: []anthropic.MessageParam{anthropic.NewUserMessage(anthropic.NewTextBlock("Hi."))},
	})
	var whole anthropic.Message
	for stream.Next() {
		if err := whole.Accumulate(stream.Current()); err != nil {
			t.Fatal(err)
		}
	}
	if c := whole.Content; stream.Err() != nil || c[0].Signature != modeltest.Sign(reply.Reasoning) || c[1].Text != reply.Text || string(c[2].Input) != `{"a":1}` {
		t.Errorf("%v, %s", stream.Err(), whole.RawJSON())
	}
}

func TestInvalidRequestsAreRefused(t *testing.T) {
	expand := strings.NewReplacer(
		"USER", "{role: user, content: Hi}",
		"CALL", "{role: assistant, tool_calls: [{id: c, type: function, function: {name: f, arguments: '{}'}}]}",
		"RESULT", "{role: tool, tool_call_id: c, content: ok}",
		"ITEM", "{type: function_call, call_id: c, name: f, arguments: '{}'}",
		"TOOLUSE", "{type: tool_use, id: c, name: f, input: {}}",
		"ANSWER", "{type: tool_result, tool_use_id: c, content: ok}",
		"THINKING", "thinking: {type: enabled, budget_tokens: 1024}",
	)
	for protocol, cases := range map[modeltest.Protocol]map[string]string{
		modeltest.Chat: {
			"messages: [USER, CALL]":                                                      "followed at once",
			"messages: [USER, CALL, USER, RESULT]":                                        "followed at once",
			"messages: [USER, RESULT]":                                                    "answers no open call",
			"messages: [USER, CALL, RESULT, RESULT]":                                      "answers no open call",
			"messages: [USER, CALL, RESULT, CALL, RESULT]":                                "duplicate call id",
			"messages: [USER, {role: system, content: Hi}]":                               "must be the first",
			"messages: [USER, {role: assistant, content: ''}, USER]":                      "must not be empty",
			"messages: [USER, {role: assistant, content: Hi}]":                            "must not end with",
			"messages: [USER, CALL, RESULT], thinking: {type: enabled}":                   "reasoning_content must be passed back",
			"messages: [USER], tools: []":                                                 "must not be empty",
			"messages: [USER], tools: [{type: function, function: {name: a.b}}]":          "does not match",
			"messages: [USER], tools: [{type: function, function: {name: a}}]":            "must have",
			"messages: [{role: user, content: [{type: image_url, image_url: {url: x}}]}]": "an image must be",
			"messages: [USER, {role: assistant, tool_calls: [{id: c, type: function, function: {name: f, arguments: '{'}}]}, RESULT]": "not a JSON object",
			"messages: [USER, {role: assistant, tool_calls: [{id: c, type: function, function: {arguments: '{}'}}]}, RESULT]":         "does not match",
		},
		modeltest.Gemini: {"messages: [USER, CALL, RESULT]": "thought_signature"},
		modeltest.Responses: {
			"input: [USER, ITEM, USER]": "followed at once",
			"input: [USER, {type: function_call_output, call_id: c, output: ok}]":                                "answers no open call",
			"input: [USER, {role: system, content: Hi}]":                                                         "belongs in instructions",
			"input: [USER], max_tokens: 9":                                                                       "not parameters",
			"input: [USER, {type: reasoning, summary: [], encrypted_content: x}, USER]":                          "could not be verified",
			"input: [USER, {type: reasoning, summary: [], encrypted_content: " + modeltest.Sign("") + "}, USER]": "required following item",
		},
		modeltest.Anthropic: {
			"messages: [USER], temperature: 1":                                                                                          "temperature",
			"messages: [USER], thinking: {type: enabled}":                                                                               "budget_tokens",
			"messages: [USER], thinking: {type: enabled, budget_tokens: 2000}":                                                          "budget_tokens",
			"messages: [{role: user, content: ' '}]":                                                                                    "non-whitespace",
			"messages: [USER, {role: assistant, content: []}, USER]":                                                                    "must not be empty",
			"messages: [USER, {role: assistant, content: [TOOLUSE]}, USER]":                                                             "followed at once",
			"messages: [USER, {role: assistant, content: [{type: tool_use, id: 'a.b'}]}]":                                               "does not match",
			"messages: [USER, {role: assistant, content: [TOOLUSE]}, {role: user, content: [{type: text, text: Hi}, ANSWER]}]":          "must come first",
			"messages: [USER, {role: assistant, content: [TOOLUSE]}, {role: user, content: [ANSWER]}], THINKING":                        "must start with a thinking block",
			"messages: [USER, {role: assistant, content: [{type: thinking, thinking: a, signature: b}, {type: text, text: Hi}]}, USER]": "Invalid `signature`",
		},
	} {
		s := modeltest.New(t, protocol)
		path, common := "/chat/completions", "model: m, stream: true, "
		switch protocol {
		case modeltest.Responses:
			path = "/responses"
		case modeltest.Anthropic:
			path, common = "/messages", common+"max_tokens: 2000, "
		}
		for members, want := range cases {
			body, err := yaml.YAMLToJSON([]byte("{" + common + expand.Replace(members) + "}"))
			if err != nil {
				t.Fatal(err)
			}
			req, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, s.URL+path, strings.NewReader(string(body)))
			req.Header = http.Header{"Authorization": {"Bearer " + modeltest.Key}, "Content-Type": {"application/json"}, "Anthropic-Version": {"2026-10-21"}}
			res, err := http.DefaultClient.Do(req)
			if err != nil {
				t.Fatal(err)
			}
			res.Body.Close()
			if why, _, _ := strings.Cut(fmt.Sprint(s.TakeRefusals()), "\n"); res.StatusCode != http.StatusBadRequest || !strings.Contains(why, want) {
				t.Errorf("%s: %s: HTTP %d, %s", protocol, members, res.StatusCode, why)
			}
		}
	}
}
