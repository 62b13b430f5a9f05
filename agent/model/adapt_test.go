package model_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/agent/model"
	"github.com/deerflow-wasm/deerflow/internal/testing/modeltest"
)

func sayOK(modeltest.Request) modeltest.Reply { return modeltest.Say("Ok.") }

func wantRefusals(t *testing.T, s *modeltest.Server, want int) {
	t.Helper()
	if refusals := s.TakeRefusals(); len(refusals) != want {
		t.Errorf("%d requests were refused, want %d: %.600v", len(refusals), want, refusals)
	}
}

// Each case is asked twice. The refusals must all be in the first, and none if the name is known.
func TestAModelIsAskedInTheFormThatItTakes(t *testing.T) {
	const (
		thinks   = "supports_thinking: true, "
		budgeted = thinks + "when_thinking_enabled: {thinking: {type: enabled, budget_tokens: 4096}}"
		bound    = "block_binding: {prefix_mismatch_behavior: drop_block}"
	)
	for _, c := range []struct {
		name             string
		protocol         modeltest.Protocol
		serves, config   string
		thinking, forced bool
		refusals         int
		path, members    string
	}{
		{name: "GPT-6 elsewhere than at OpenAI", protocol: modeltest.OpenAI, config: "model: gpt-6.2-sol", refusals: 1,
			path: "/v1/responses", members: "include: [reasoning.encrypted_content]"},
		{name: "GPT-5.6 behind a gateway with no Responses", protocol: modeltest.Chat, config: "model: gpt-5.6", refusals: 3,
			members: "reasoning_effort: none"},
		{name: "temperature and an effort that GPT-6 lacks", protocol: modeltest.Responses,
			config: "model: gpt-6-sol, temperature: 0.7, reasoning_effort: minimal", refusals: 2, members: "{temperature: null, reasoning: {}}"},
		{name: "Azure, with max_completion_tokens", protocol: modeltest.Chat, serves: "gpt-5.2", config: "model: prod, max_completion_tokens: 900",
			members: "{max_completion_tokens: 900, max_tokens: null}"},
		{name: "Azure, with max_tokens", protocol: modeltest.Chat, serves: "gpt-5.2", config: "model: prod, max_tokens: 900", refusals: 1,
			members: "{max_completion_tokens: 900, max_tokens: null}"},

		{name: "a budget for a current Claude", protocol: modeltest.Anthropic, config: "model: claude-opus-5-5, " + budgeted, thinking: true,
			members: "{max_tokens: 128000, thinking: {type: adaptive, display: summarized, " + bound + "}}"},
		{name: "no thinking for a Claude that always thinks", protocol: modeltest.Anthropic, config: "model: claude-fable-5-2, " + budgeted,
			members: "thinking: {type: adaptive, " + bound + "}"},
		{name: "no thinking for Sonnet 5.5", protocol: modeltest.Anthropic, config: "model: claude-sonnet-5-5, " + budgeted, members: "thinking: {type: between_tools}"},
		{name: "no thinking for a Claude that thinks unasked", protocol: modeltest.Anthropic, config: thinks + "model: claude-opus-5", members: "thinking: {type: disabled}"},
		{name: "adaptive thinking for an older Claude", protocol: modeltest.Anthropic, thinking: true,
			config: thinks + "model: claude-haiku-4-5-20251001, thinking: {type: adaptive}", members: "{max_tokens: 64000, thinking: {type: enabled, budget_tokens: 4096}}"},
		{name: "a forced call for a current Claude", protocol: modeltest.Anthropic, config: "model: us.anthropic.claude-opus-5-5-v1:0", serves: "claude-opus-5-5",
			forced: true, members: "tool_choice: null"},

		{name: "a budget for a Claude under an alias", protocol: modeltest.Anthropic, serves: "claude-opus-5-5", config: budgeted, thinking: true, refusals: 1,
			members: "thinking: {type: adaptive, display: summarized}"},
		{name: "no thinking for a Claude under an alias", protocol: modeltest.Anthropic, serves: "claude-opus-5-5", config: budgeted, refusals: 1, members: "thinking: null"},
		{name: "a forced call under an alias", protocol: modeltest.Anthropic, serves: "claude-opus-5-5", forced: true, refusals: 1, members: "tool_choice: null"},
		{name: "an older Claude under a newer name", protocol: modeltest.Anthropic, serves: "claude-haiku-4-5", config: thinks + "model: claude-sonnet-5", thinking: true,
			refusals: 2, members: "{max_tokens: 64000, thinking: {type: enabled, budget_tokens: 4096}}"},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := modeltest.Start(t, &modeltest.Handler{Protocol: c.protocol, Serves: c.serves})
			s.Respond(sayOK)
			m := open(t, configFor(t, s, "{"+c.config+"}"))
			req := ask("Hi.")
			req.Tools, req.Thinking = []agent.Tool{add}, c.thinking
			if c.forced {
				req.ToolChoice = agent.ToolChoiceAny
			}
			if reply := generate(t, m, req); (reply.Metadata["adapted"] != nil) != (c.refusals > 0) {
				t.Errorf("metadata = %v", reply.Metadata)
			}
			wantRefusals(t, s, c.refusals)
			generate(t, m, req)
			wantMembers(t, lastRequest(s).Body, c.members)
			if c.path != "" && lastRequest(s).Path != c.path {
				t.Errorf("path = %s", lastRequest(s).Path)
			}
		})
	}
}

func TestAFaultOfOneHistoryChangesNoSetting(t *testing.T) {
	s := modeltest.New(t, modeltest.Anthropic, modeltest.Reply{Status: 400, Error: "messages.1: when `thinking` is enabled, a thinking block is required"}, modeltest.Say("Ok."))
	m, req := open(t, thinkingConfig(t, s)), ask("Hi.")
	req.Thinking = true
	if _, err := m.Generate(t.Context(), req, nil); err == nil {
		t.Fatal("the refusal was hidden")
	}
	generate(t, m, req)
	if !lastRequest(s).Thinking {
		t.Error("thinking is now off for everyone")
	}
}

func TestASettingIsChangedForAllOnlyIfThatHelped(t *testing.T) {
	unrelated := modeltest.Reply{Status: 400, Error: "The argument 'temperature' of a call is not allowed."}
	s := modeltest.New(t, modeltest.Chat, unrelated, unrelated, modeltest.Say("Ok."))
	m, req := open(t, configFor(t, s, "{temperature: 0.5, supports_reasoning_effort: true}")), ask("Hi.")
	_ = failure(t, m)
	req.Effort = "context length is 600"
	generate(t, m, req)
	wantMembers(t, lastRequest(s).Body, "{temperature: 0.5, reasoning_effort: null}")
}

func TestOneDenseTextDoesNotShrinkTheWindowForAll(t *testing.T) {
	for protocol, config := range map[modeltest.Protocol]string{modeltest.Responses: "context_window: 8000", modeltest.Ollama: "num_ctx: 8000"} {
		s := modeltest.Start(t, &modeltest.Handler{Protocol: protocol, Window: 8000})
		s.Respond(sayOK)
		m := open(t, configFor(t, s, config))
		_, _ = m.Generate(t.Context(), ask(strings.Repeat("1", 9000)), nil)
		wantRefusals(t, s, 1)
		generate(t, m, ask(strings.Repeat("1", 5000)))
		if got := agent.LimitsOf(m).Window; got != 8000 {
			t.Errorf("%s: the window is now %d", protocol, got)
		}
	}
}

func TestAMinutesAllowanceOfTokensBoundsTheWindow(t *testing.T) {
	for allowance, want := range map[int]int{250_000: 250_000, 4_000_000: 1_048_576} {
		busy := modeltest.GeminiQuota("Minute", "1s")
		busy.Error += fmt.Sprint("\n* Quota exceeded for metric: generate_content_free_tier_input_token_count, limit: ", allowance)
		m := open(t, configFor(t, modeltest.New(t, modeltest.Gemini, busy), "model: gemini-3.8-flash"))
		_ = failure(t, m)
		if got := agent.LimitsOf(m).Window; got != want {
			t.Errorf("with %d tokens a minute, the window is %d", allowance, got)
		}
	}
}

func TestAToolWhoseSchemaIsRefusedIsSentWithASimplerOne(t *testing.T) {
	const schema = `{"type":"object","properties":{"n":{"type":"integer"},"temperature":{"type":"array"}}}`
	req := ask("Hi.")
	req.Tools = []agent.Tool{add}
	for i := range 20 {
		req.Tools = append(req.Tools, agent.Tool{Name: fmt.Sprint("context_size_", i), Schema: []byte(schema)})
	}
	for _, protocol := range []modeltest.Protocol{modeltest.Chat, modeltest.Responses, modeltest.Gemini} {
		s := modeltest.New(t, protocol)
		s.Respond(sayOK)
		m := open(t, configFor(t, s, ""))
		for _, refusals := range []int{20, 0} {
			generate(t, m, req)
			wantRefusals(t, s, refusals)
		}
		body := string(lastRequest(s).Body)
		if strings.Count(body, `{"n":{"type":"integer"},"temperature":{"type":"string"}}`) != 20 || strings.Count(body, "follow this schema") != 20 {
			t.Errorf("%s was sent %.900s", protocol, body)
		}
	}

	s := modeltest.New(t, modeltest.Anthropic)
	s.Respond(sayOK)
	req.Tools = []agent.Tool{add, {Name: "either", Schema: []byte(`{"oneOf":[{"properties":{"id":{"type":"integer"}}},{"properties":{"path":{}}}]}`)}}
	if reply := generate(t, open(t, configFor(t, s, "")), req); reply.Metadata["adapted"] != "a simpler schema is sent for either" {
		t.Errorf("metadata = %v", reply.Metadata)
	}
	if body := string(lastRequest(s).Body); !strings.Contains(body, `{"id":{"type":"integer"},"path":{"type":"string"}}`) {
		t.Errorf("Claude was sent %s", body)
	}
	wantRefusals(t, s, 1)
}

func TestAServerThatStatesADemandHasItMet(t *testing.T) {
	req := answered(ask("Add."), agent.Message{Role: agent.RoleAI, ToolCalls: []agent.ToolCall{{ID: "a", Name: "add", Args: []byte("{}")}}})
	req.Tools, req.Thinking = []agent.Tool{{Name: "add", Description: "Adds two numbers."}}, true
	for _, c := range []struct {
		protocol              modeltest.Protocol
		config, refusal, want string
	}{
		{modeltest.Chat, "", "The reasoning_content in the thinking mode must be passed back to the API.", `"reasoning_content":" "`},
		{modeltest.Chat, "", "Invalid 'tools[0].function.description': string too long. Expected a string with maximum length 8.", `"Adds two"`},
		{modeltest.Ollama, "{num_ctx: 8000, supports_thinking: true}", `"llama3" does not support thinking`, `"num_ctx":8000`},
	} {
		s := modeltest.New(t, c.protocol, modeltest.Reply{Status: 400, Error: c.refusal}, modeltest.Say("Ok."))
		generate(t, open(t, configFor(t, s, c.config)), req)
		if body := string(lastRequest(s).Body); !strings.Contains(body, c.want) || strings.Contains(body, `"think"`) {
			t.Errorf("after %q came %s", c.refusal, body)
		}
	}
}

func TestClaudeGoesOnAfterItsPromptChanges(t *testing.T) {
	for name, refusals := range map[string]int{"claude-opus-5-5": 0, "alias": 1} {
		s := modeltest.Start(t, &modeltest.Handler{Protocol: modeltest.Anthropic, Serves: "claude-opus-5-5"})
		s.Respond(sayOK)
		m, req := open(t, configFor(t, s, "model: "+name)), ask("Hi.")
		for turn, change := range []func(){
			func() {}, func() {},
			func() { req.System = "It is Tuesday now." },
			func() { req.Tools = []agent.Tool{add} },
			func() { req.Messages[0].Text = "Hello." },
		} {
			change()
			req.Messages = append(req.Messages, generate(t, m, req), agent.Human("And?"))
			if dropped := lastRequest(s).DroppedThoughts; (dropped > 0) != (turn > 1) {
				t.Errorf("%s, turn %d: %d thinking blocks were dropped", name, turn, dropped)
			}
		}
		wantRefusals(t, s, refusals)
	}
}

func TestReasoningThatIsRefusedIsSentOnlyOnce(t *testing.T) {
	for _, protocol := range []modeltest.Protocol{modeltest.Anthropic, modeltest.Responses, modeltest.Gemini} {
		s := modeltest.New(t, protocol, modeltest.Reply{Reasoning: thought, Calls: []modeltest.Call{{Name: "add", Args: "{}"}}})
		s.Respond(sayOK)
		m, req := open(t, thinkingConfig(t, s)), ask("Add.")
		req.Thinking = true
		// As when the key now belongs to another account.
		forged := strings.NewReplacer(modeltest.Sign(thought), "b3RoZXI=", modeltest.GeminiSignature, "b3RoZXI=")
		reply := generate(t, m, req)
		reply.Opaque = []byte(forged.Replace(string(reply.Opaque)))
		reply.ToolCalls[0].Opaque = []byte(forged.Replace(string(reply.ToolCalls[0].Opaque)))
		for range 3 {
			generate(t, m, answered(req, reply))
		}
		wantRefusals(t, s, 1)
	}
}

func TestALargePictureIsScaledAndARefusedOneLeftOut(t *testing.T) {
	t.Parallel()
	s := modeltest.New(t, modeltest.Anthropic)
	s.Respond(sayOK)
	m, req := open(t, configFor(t, s, "supports_vision: true")), ask("What are these?")
	small := modeltest.Noise(8, 8)
	for _, data := range [][]byte{modeltest.Noise(1450, 1450), []byte(string(small) + modeltest.Unreadable), small} { // 6 MiB, first
		req.Messages[0].Images = append(req.Messages[0].Images, agent.Image{URL: modeltest.PictureURL(data)})
	}
	for _, refusals := range []int{2, 0} {
		generate(t, m, req)
		if got := lastRequest(s).Last(); len(got.Images) != 2 || got.Images[1] != modeltest.PictureURL(small) || strings.Count(got.Text, "provider refused it") != 1 {
			t.Errorf("%d pictures were sent, with %q", len(got.Images), got.Text)
		}
		wantRefusals(t, s, refusals)
	}

	req = ask("And these?")
	for i := range 120 {
		req.Messages[0].Images = append(req.Messages[0].Images, agent.Image{URL: modeltest.PictureURL(modeltest.Noise(i+1, 1))})
	}
	generate(t, m, req)
	if len(lastRequest(s).Last().Images) != 100 {
		t.Errorf("%d of 120 pictures were sent", len(lastRequest(s).Last().Images))
	}
}

func TestAWindowIsKnownLearnedOrConfigured(t *testing.T) {
	for name, want := range map[string]int{
		"claude-haiku-4-5-20251001": 200_000, "anthropic/claude-sonnet-4.6": 1_000_000, "claude-sonnet-4-20250514": 200_000, "claude-3-7-sonnet": 200_000,
		"claude-opus-7": 1_000_000, "gpt-6.3-astra": 922_000, "openai/gpt-5.4-mini": 272_000, "gemini-3.8-flash": 1_048_576, "gpt-oss-20b": 0, "qwen3": 0,
	} {
		if got := agent.LimitsOf(open(t, model.Config{Use: "openai", Model: name})).Window; got != want {
			t.Errorf("%s has a window of %d, want %d", name, got, want)
		}
	}
	for _, protocol := range modeltest.Protocols {
		s := modeltest.Start(t, &modeltest.Handler{Protocol: protocol, Window: 2000})
		m := open(t, configFor(t, s, "context_window: 50000"))
		configured := agent.LimitsOf(m).Window
		_, _ = m.Generate(t.Context(), ask(strings.Repeat("word ", 2400)), nil)
		// Responses gives no number, so all that is known is that 3,000 tokens are too many.
		if learned := agent.LimitsOf(m).Window; configured != 50_000 || learned != 2000 && (protocol != modeltest.Responses || learned > 3100) {
			t.Errorf("%s: the window went from %d to %d", protocol, configured, learned)
		}
		s.TakeRefusals()
	}
}

func TestOllamaIsToldItsContextSize(t *testing.T) {
	const class = "use: 'langchain_ollama:ChatOllama', "
	for config, want := range map[string]int{
		"use: openai":                    32_768,
		class + "num_ctx: 16384":         16_384,
		"use: openai, num_ctx: 16384":    16_384,
		class + "context_window: 20000":  20_000,
		class + "context_window: 999999": modeltest.OllamaTrainedContext,
	} {
		s := modeltest.New(t, modeltest.Ollama)
		s.Respond(func(modeltest.Request) modeltest.Reply {
			return modeltest.Reply{Reasoning: thought, Calls: []modeltest.Call{{Name: "add", Args: `{"a":1}`}}}
		})
		m, req := open(t, configFor(t, s, "{"+config+", supports_thinking: true, supports_vision: true, max_tokens: 9, extra_body: {seed: 1}}")), ask(strings.Repeat("word ", 8000))
		req.Tools, req.Messages[0].Images = []agent.Tool{add}, []agent.Image{{URL: png}}
		generate(t, m, answered(req, generate(t, m, req)))
		got := lastRequest(s)
		if got.Truncated || got.NumCtx != want || agent.LimitsOf(m).Window != want || got.Messages[1].Reasoning != thought || got.Messages[0].Images[0] != png {
			t.Errorf("%s: truncated %t at %d tokens", config, got.Truncated, got.NumCtx)
		}
		wantMembers(t, got.Body, fmt.Sprintf("{think: false, truncate: false, options: {num_ctx: %d, num_predict: 9, seed: 1}}", want))
	}
}

func TestOllamaBehindAProxyKeepsToWhatIsServed(t *testing.T) {
	routes := http.NewServeMux()
	routes.Handle("/v1/", &modeltest.Handler{Protocol: modeltest.Ollama, Respond: sayOK})
	proxy := httptest.NewServer(routes)
	defer proxy.Close()
	if reply := generate(t, open(t, model.Config{Use: "openai", Model: "qwen3", BaseURL: proxy.URL + "/v1"}), ask("Hi.")); reply.Text != "Ok." {
		t.Errorf("reply = %q", reply.Text)
	}
}

func TestRolesAlternateForATemplateThatDemandsIt(t *testing.T) {
	s := modeltest.New(t, modeltest.Chat, modeltest.Reply{Status: 500, Error: "Conversation roles must alternate user/assistant/user/assistant/..."})
	s.Respond(sayOK)
	req := answered(agent.Request{Messages: []agent.Message{agent.Human("A note."), agent.Human("Add.")}},
		agent.Message{Role: agent.RoleAI, ToolCalls: []agent.ToolCall{{ID: "a", Name: "add", Args: []byte("{}")}}})
	req.Messages = append(req.Messages, agent.Human("Stop."))
	generate(t, open(t, configFor(t, s, "")), req)
	var roles []string
	for _, m := range lastRequest(s).Messages {
		roles = append(roles, m.Role)
	}
	if fmt.Sprint(roles) != "[user assistant tool assistant user]" || lastRequest(s).Messages[0].Text != "A note.\n\nAdd." {
		t.Errorf("request = %s", lastRequest(s).Body)
	}
}

func TestGeminisDetailsTellAMinuteFromADay(t *testing.T) {
	s := modeltest.New(t, modeltest.Gemini, modeltest.GeminiQuota("Minute", "17.5s"), modeltest.GeminiQuota("Day", "17s"))
	m := open(t, configFor(t, s, ""))
	if minute, day := failure(t, m), failure(t, m); minute.RetryAfter != 17500*time.Millisecond || strings.Contains(minute.Code, "Day") || !strings.Contains(day.Code, "PerDay") {
		t.Errorf("%+v and %+v", *minute, *day)
	}
}

func TestHarmlessVariationsOfChatCompletionsAreRead(t *testing.T) {
	const usage = `{"choices":[],"usage":{"prompt_tokens":5,"completion_tokens":4}}`
	for name, events := range map[string][]string{
		"a list of parts, then a string": {delta(`"content":[{"type":"text","text":"Paris"}]`), delta(`"content":" is the capital."`), stop},
		"thinking among the parts": {
			delta(`"content":[{"type":"thinking","thinking":[{"type":"text","text":"Hm."}]},"Paris is",{"type":"text","text":" the capital."}]`), stop},
		"no finish_reason":       {delta(`"content":"Paris is the capital."`), usage, "[DONE]"},
		"another word for stop":  {`{"choices":[{"delta":{"content":"Paris is the capital."},"finish_reason":"eos"}]}`},
		"a message, not a delta": {`{"choices":[{"message":{"content":"Paris is the capital."},"finish_reason":"stop"}]}`},
	} {
		if reply, _ := replay(t, "use: openai", "messages", events...); reply.Text != "Paris is the capital." || reply.Ending() != agent.EndingFinished {
			t.Errorf("%s: %q, which is %s", name, reply.Text, reply.Ending())
		}
	}
	for word, want := range map[string]agent.Ending{"MAX_TOKENS": agent.EndingCut, "sensitive": agent.EndingFiltered, "content_filter: SAFETY": agent.EndingFiltered} {
		if reply, _ := replay(t, "use: openai", "messages", `{"choices":[{"delta":{"content":"Par"},"finish_reason":"`+word+`"}]}`); reply.Ending() != want {
			t.Errorf("%s is read as %s", word, reply.Ending())
		}
	}

	_, history := replay(t, "use: openai", "messages", delta(`"tool_calls":[{"id":"a","thoughtSignature":"signed","function":{"name":"add","arguments":"{}"}}]`), stop)
	wantMembers(t, history[1], `tool_calls: [{id: a, type: function, thoughtSignature: signed, thought_signature: signed, function: {name: add, arguments: "{}"}}]`)

	unstreamed := serve(t, "use: openai", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, `{"choices":[{"message":{"content":"Whole.","tool_calls":[{"id":"a","function":{"name":"add","arguments":"{}"}},{"id":"b","function":{"name":"add","arguments":"{}"}}]}}]}`)
	})
	if reply := generate(t, unstreamed, ask("Hi.")); reply.Text != "Whole." || len(reply.ToolCalls) != 2 {
		t.Errorf("unstreamed: %+v", reply)
	}

	terse := serve(t, "use: openai", func(w http.ResponseWriter, _ *http.Request) { writeEvents(w, delta(`"content":"Whole."`), "[DONE]") })
	_ = failure(t, terse) // once, it may have broken off
	generate(t, terse, ask("Hi."))
}

func TestTheProvidersOwnSearchGivesPages(t *testing.T) {
	pages := []modeltest.Page{
		{Title: "Uncited", URL: "https://example.com/a"},
		{Title: "茶", URL: "https://example.com/b", Quote: "绿茶 is not oxidised."},
		{Title: "Oolong", URL: "https://example.com/c", Quote: "Oolong partly is."},
	}
	for protocol, name := range map[modeltest.Protocol]string{modeltest.Anthropic: "claude-sonnet-5-5", modeltest.OpenAI: "gpt-6.2-sol"} {
		s := modeltest.New(t, protocol, modeltest.Reply{Pages: pages}, modeltest.Say("From memory."), modeltest.Reply{Status: 400, Error: "Not with " + modeltest.Key})
		search := model.Search(open(t, configFor(t, s, "model: "+name)))
		found, err := search(t.Context(), "tea")
		if err != nil || len(found) != 3 || fmt.Sprint(found[:2], found[2].URL) !=
			"[{茶 https://example.com/b 绿茶 is not oxidised.} {Oolong https://example.com/c Oolong partly is.}]https://example.com/a" {
			t.Errorf("%s found %q, %v", name, found, err)
		}
		if sent := string(s.Requests()[0].Body); protocol == modeltest.OpenAI && !strings.Contains(sent, `"external_web_access":false`) {
			t.Errorf("the provider's model may open an address in the query: %s", sent)
		}
		for _, want := range []string{"without searching", "Not with ***"} {
			if _, err := search(t.Context(), "tea"); !strings.Contains(fmt.Sprint(err), want) {
				t.Errorf("%s: %v", name, err)
			}
		}
	}
	if model.Search(open(t, model.Config{Use: "openai", Model: "qwen3", BaseURL: "http://127.0.0.1:1/v1"})) != nil {
		t.Error("a local model was taken to have a search")
	}
}
