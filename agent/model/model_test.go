package model_test

import (
	"cmp"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/agent/model"
	"github.com/deerflow-wasm/deerflow/internal/config"
	"github.com/deerflow-wasm/deerflow/internal/testing/modeltest"
)

func TestMain(m *testing.M) {
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		if provider, _, _ := strings.Cut(name, "_"); slices.Contains([]string{"OPENAI", "ANTHROPIC", "DEEPSEEK", "GEMINI"}, provider) {
			os.Unsetenv(name)
		}
	}
	m.Run()
}

// tb is what testing.T and rapid.T have in common.
type tb interface {
	Helper()
	Fatalf(format string, args ...any)
}

var add = agent.Tool{Name: "add", Description: "Adds.", Schema: []byte(`{"type":"object","properties":{"a":{"type":"number"}}}`)}

const png = "data:image/png;base64,iVBORw0KGgo="

func eachProtocol(t *testing.T, test func(t *testing.T, s *modeltest.Server)) {
	for _, protocol := range modeltest.Protocols {
		t.Run(string(protocol), func(t *testing.T) { test(t, modeltest.New(t, protocol)) })
	}
}

// configFor describes the server's model, with the settings in more, which is YAML.
func configFor(t tb, s *modeltest.Server, more string) model.Config {
	t.Helper()
	var entry, extra map[string]any
	if err := errors.Join(yaml.Unmarshal([]byte(s.YAML("test")), &entry), yaml.Unmarshal([]byte(cmp.Or(more, "{}")), &extra)); err != nil {
		t.Fatalf("%v", err)
	}
	if s.Protocol == modeltest.Gemini {
		entry["model"] = "gemini-test"
	}
	for key, value := range extra {
		entry[key] = value
	}
	text, _ := json.Marshal(entry)
	return parseConfig(t, string(text))
}

func parseConfig(t tb, text string) model.Config {
	t.Helper()
	var c config.ModelEntry
	if err := yaml.Unmarshal([]byte(text), &c); err != nil {
		t.Fatalf("%v", err)
	}
	return c.Config
}

func open(t tb, c model.Config) agent.Model {
	t.Helper()
	m, err := model.New(c)
	if err != nil {
		t.Fatalf("%v", err)
	}
	return m
}

// thinkingConfig turns thinking on in the way that the server's protocol does.
func thinkingConfig(t tb, s *modeltest.Server) model.Config {
	switches := map[modeltest.Protocol]string{
		modeltest.Chat:      "{extra_body: {thinking: {type: enabled}}}",
		modeltest.VLLM:      "{extra_body: {chat_template_kwargs: {enable_thinking: true}}}",
		modeltest.Anthropic: "{thinking: {type: enabled}}",
	}
	return configFor(t, s, "{supports_thinking: true, supports_vision: true, when_thinking_enabled: "+cmp.Or(switches[s.Protocol], "{}")+"}")
}

func ask(text string) agent.Request {
	return agent.Request{Messages: []agent.Message{agent.Human(text)}}
}

func generate(t *testing.T, m agent.Model, req agent.Request) agent.Message {
	t.Helper()
	reply, err := m.Generate(t.Context(), req, nil)
	if err != nil {
		t.Fatal(err)
	}
	return reply
}

// answered adds a reply, and a result for each of its calls.
func answered(req agent.Request, reply agent.Message) agent.Request {
	req.Messages = append(slices.Clip(req.Messages), reply)
	for _, call := range reply.ToolCalls {
		req.Messages = append(req.Messages, agent.Message{Role: agent.RoleTool, ToolCallID: call.ID, Text: "3"})
	}
	return req
}

func lastRequest(s *modeltest.Server) modeltest.Request {
	requests := s.Requests()
	return requests[len(requests)-1]
}

// wantMembers checks members of a request's body against YAML, where null means absent.
func wantMembers(t *testing.T, body []byte, members string) {
	t.Helper()
	var got, want map[string]any
	text, err := yaml.YAMLToJSON([]byte(members))
	if err := errors.Join(err, json.Unmarshal(text, &want), json.Unmarshal(body, &got)); err != nil {
		t.Fatal(err)
	}
	for key, value := range want {
		if sent, present := got[key]; !reflect.DeepEqual(sent, value) || present && value == nil {
			t.Errorf("%s = %v, want %v", key, sent, value)
		}
	}
}

// serve points a model at a handler that stands for a server's quirk.
func serve(t *testing.T, config string, handler http.HandlerFunc) agent.Model {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	c := parseConfig(t, config)
	c.Model, c.BaseURL = cmp.Or(c.Model, "test-model"), server.URL
	return open(t, c)
}

func writeEvents(w http.ResponseWriter, events ...string) {
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range events {
		var named struct{ Type string }
		if json.Unmarshal([]byte(event), &named) == nil && named.Type != "" {
			fmt.Fprintf(w, "event: %s\r\n", named.Type)
		}
		fmt.Fprintf(w, "data: %s\r\n\r\n", event)
	}
}

func TestReplyIsStreamedAndReturnedWhole(t *testing.T) {
	eachProtocol(t, func(t *testing.T, s *modeltest.Server) {
		s.Push(modeltest.Reply{
			Text: "Adding <them> up, 请稍等.", InputTokens: 100, CachedTokens: 60, OutputTokens: 7,
			Calls: []modeltest.Call{{ID: "one", Name: "add", Args: `{"a":1}`}, {ID: "two", Name: "add", Args: `{"a":"二"}`}},
		})
		req := ask("Add these.")
		req.System, req.Tools = "Be brief.", []agent.Tool{add}
		var texts []string
		streamed := make([]string, 2)
		reply, err := open(t, configFor(t, s, "")).Generate(t.Context(), req, func(d agent.Delta) {
			if d.Text != "" {
				texts = append(texts, d.Text)
			}
			for _, c := range d.ToolCalls {
				streamed[c.Index] += c.ID + c.Name + c.Args
			}
		})
		if err != nil {
			t.Fatal(err)
		}
		if want := []string{"Adding ", "<them> ", "up, ", "请稍等."}; !slices.Equal(texts, want) || reply.Text != strings.Join(want, "") {
			t.Errorf("streamed %q, returned %q", texts, reply.Text)
		}
		var calls []string
		for _, c := range reply.ToolCalls {
			calls = append(calls, c.ID+c.Name+string(c.Args))
		}
		if want := []string{`oneadd{"a":1}`, `twoadd{"a":"二"}`}; !slices.Equal(calls, want) || !slices.Equal(streamed, want) {
			t.Errorf("calls: streamed %q, returned %q", streamed, calls)
		}
		if want := (agent.Usage{InputTokens: 100, OutputTokens: 7, TotalTokens: 107}); reply.Usage != want {
			t.Errorf("usage = %+v", reply.Usage)
		}
		if reply.Metadata["finish_reason"] != "tool_calls" || reply.Metadata["cached_input_tokens"] != 60 {
			t.Errorf("metadata = %v", reply.Metadata)
		}
		if got := lastRequest(s); got.System != "Be brief." || got.Last().Text != "Add these." || !slices.Equal(got.Tools, []string{"add"}) {
			t.Errorf("request = %s", got.Body)
		}
	})
}

func TestImagesReachOnlyModelsThatCanViewThem(t *testing.T) {
	eachProtocol(t, func(t *testing.T, s *modeltest.Server) {
		s.Push(modeltest.Say("A cat."), modeltest.Say("I cannot see."))
		req := ask("What is it?")
		req.Messages[0].Images = []agent.Image{{URL: png}, {URL: "https://example.com/cat.png"}, {URL: "data:image/svg+xml;base64,AAAA"}}

		generate(t, open(t, configFor(t, s, "supports_vision: true")), req)
		if got := lastRequest(s).Last(); !slices.Equal(got.Images, []string{png, "https://example.com/cat.png"}) || strings.Count(got.Text, "left out") != 1 {
			t.Errorf("with vision: %+v", got)
		}
		generate(t, open(t, configFor(t, s, "")), req)
		if got := lastRequest(s).Last(); got.Images != nil || strings.Count(got.Text, "left out") != 3 {
			t.Errorf("without vision: %+v", got)
		}
		if m := req.Messages[0]; m.Text != "What is it?" || len(m.Images) != 3 {
			t.Errorf("the caller's message was changed: %+v", m)
		}
	})
}

func TestForcedToolCallTurnsThinkingOff(t *testing.T) {
	eachProtocol(t, func(t *testing.T, s *modeltest.Server) {
		s.Push(modeltest.CallTool("add", "{}"))
		req := ask("Go.")
		req.Tools, req.ToolChoice, req.Thinking = []agent.Tool{{Name: "other"}, add}, "add", true
		generate(t, open(t, thinkingConfig(t, s)), req)
		if got := lastRequest(s); !got.Forced || !slices.Equal(got.Tools, []string{"add"}) || got.Thinking {
			t.Errorf("request = %s", got.Body)
		}
	})
}

func TestAwkwardHistoryIsAccepted(t *testing.T) {
	eachProtocol(t, func(t *testing.T, s *modeltest.Server) {
		s.Push(modeltest.Say("Fine."))
		const foreignID = "functions.none:0"
		generate(t, open(t, configFor(t, s, "supports_vision: true")), agent.Request{
			Tools: []agent.Tool{{Name: "none"}, {Name: "bare", Schema: []byte(`{}`)}},
			Messages: []agent.Message{
				{Role: agent.RoleAI, Text: "A greeting comes first."},
				{Role: agent.RoleHuman, Images: []agent.Image{{URL: png}}},
				agent.Human("Invalid UTF-8: \xff"),
				{Role: agent.RoleAI, Text: " \n", ToolCalls: []agent.ToolCall{{ID: foreignID, Name: "none", Args: []byte("{}")}}, Opaque: []byte(`"not ours"`)},
				{Role: agent.RoleTool, ToolCallID: foreignID, IsError: true},
				{Role: agent.RoleAI, Text: "And a reply comes last."},
			},
		})
	})
}

func TestOpenAIGetsShortCallIDsAndOthersGetTheirOwn(t *testing.T) {
	const id = "functions.ext_acme_notes_count_notes_d8aad91f72da:0"
	s := modeltest.New(t, modeltest.Chat, modeltest.Say("One."), modeltest.Say("Two."))
	req := answered(ask("Go."), agent.Message{Role: agent.RoleAI, ToolCalls: []agent.ToolCall{{ID: id, Name: "add", Args: []byte("{}")}}})
	for name, unchanged := range map[string]bool{"kimi-k2": true, "gpt-5": false} {
		generate(t, open(t, configFor(t, s, "model: "+name)), req)
		if got := lastRequest(s).Last().CallID; (got == id) != unchanged {
			t.Errorf("%s got the id %q", name, got)
		}
	}
}

func TestACallThatWasCutBeforeItsArgumentsHasNone(t *testing.T) {
	eachProtocol(t, func(t *testing.T, s *modeltest.Server) {
		s.Push(modeltest.Reply{OutOfTokens: true, Calls: []modeltest.Call{{Name: "add", Args: `{"a":1}`}, {Name: "add"}}})
		reply := generate(t, open(t, configFor(t, s, "")), ask("Go."))
		if reply.Ending() != agent.EndingCut || string(reply.ToolCalls[0].Args) != `{"a":1}` || len(reply.ToolCalls[1].Args) > 0 {
			t.Errorf("reply = %+v", reply)
		}
	})
}

func TestStepsShareAConnection(t *testing.T) {
	clients := map[string]bool{}
	strict := &modeltest.Handler{Protocol: modeltest.Chat, Respond: func(modeltest.Request) modeltest.Reply { return modeltest.Say("Hi.") }}
	m := serve(t, "{use: openai, api_key: "+modeltest.Key+"}", func(w http.ResponseWriter, r *http.Request) {
		clients[r.RemoteAddr], r.URL.Path = true, "/v1/chat/completions"
		strict.ServeHTTP(w, r)
	})
	for range 20 {
		generate(t, m, ask("Hi."))
	}
	// A stalled machine may cost a connection now and then.
	if len(clients) > 10 {
		t.Errorf("20 requests used %d connections", len(clients))
	}
}

// seeded makes a property test repeatable, unless -rapid.seed asks for another seed.
func seeded(t *testing.T) {
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		if err := seed.Set("1"); err != nil {
			t.Fatal(err)
		}
	}
}
