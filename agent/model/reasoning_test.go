package model_test

import (
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/internal/testing/modeltest"
)

const thought = "First <a> & \"b\",\nthen 二. "

func TestThinkingResumesAfterATurnThatBeganWithout(t *testing.T) {
	s := modeltest.New(t, modeltest.Anthropic, modeltest.CallTool("add", "{}"), modeltest.Say("3"), modeltest.Say("Bye."))
	m := open(t, thinkingConfig(t, s))
	req := ask("Add.")
	req = answered(req, generate(t, m, req))
	req.Thinking = true
	req = answered(req, generate(t, m, req))
	if lastRequest(s).Thinking {
		t.Error("thinking began in the middle of a turn")
	}
	req.Messages = append(req.Messages, agent.Human("Thanks."))
	generate(t, m, req)
	if !lastRequest(s).Thinking {
		t.Error("thinking is still off in the next turn")
	}
}

func TestThreadMovesBetweenModels(t *testing.T) {
	for _, from := range modeltest.Protocols {
		t.Run(string(from), func(t *testing.T) {
			first := modeltest.New(t, from, modeltest.Reply{Reasoning: thought, Calls: []modeltest.Call{{Name: "add", Args: "{}"}}})
			req := ask("Add.")
			req.Tools, req.Thinking = []agent.Tool{add}, true
			req = answered(req, generate(t, open(t, thinkingConfig(t, first)), req))
			eachProtocol(t, func(t *testing.T, second *modeltest.Server) {
				second.Push(modeltest.Say("3"))
				c := thinkingConfig(t, second)
				c.Model += "-other"
				generate(t, open(t, c), req)
				if body := string(lastRequest(second).Body); strings.Contains(body, modeltest.Sign(thought)) || strings.Contains(body, modeltest.GeminiSignature) {
					t.Errorf("another model's signature was sent: %s", body)
				}
			})
		})
	}
}

// replay plays events, answers the reply's calls, and returns the reply and the
// member of the next request that holds the history.
func replay(t *testing.T, config, member string, events ...string) (agent.Message, []json.RawMessage) {
	t.Helper()
	var body []byte
	m := serve(t, config, func(w http.ResponseWriter, r *http.Request) {
		body, _ = io.ReadAll(r.Body)
		writeEvents(w, events...)
	})
	req := ask("Go.")
	req.Thinking = true
	reply := generate(t, m, req)
	generate(t, m, answered(req, reply))
	var members map[string]json.RawMessage
	var history []json.RawMessage
	if json.Unmarshal(body, &members) != nil || json.Unmarshal(members[member], &history) != nil {
		t.Fatalf("request = %s", body)
	}
	return reply, history
}

func delta(members string) string { return `{"choices":[{"index":0,"delta":{` + members + `}}]}` }

const stop = `{"choices":[{"delta":{},"finish_reason":"stop"}],"error":null}`

func TestInterleavedAnthropicBlocksKeepTheirOrder(t *testing.T) {
	events := []string{`{"type":"message_start","message":{"usage":{"input_tokens":5,"cache_creation_input_tokens":20}}}`}
	for i, block := range []string{
		`{"type":"thinking","thinking":"","signature":"omitted"}`,
		`{"type":"text","text":"One."}`,
		`{"type":"redacted_thinking","data":"sealed"}`,
		`{"type":"tool_use","id":"a","name":"add","input":{"a":1}}`,
		`{"type":"text","text":"Two."}`,
	} {
		index := string(rune('0' + i))
		events = append(events, `{"type":"content_block_start","index":`+index+`,"content_block":`+block+`}`, `{"type":"content_block_stop","index":`+index+`}`)
	}
	events = append(events, `{"type":"message_delta","delta":{"stop_reason":"tool_use"},"usage":{"output_tokens":9}}`, `{"type":"message_stop"}`)
	reply, history := replay(t, "{use: anthropic, supports_thinking: true}", "messages", events...)
	wantMembers(t, history[1], `content: [{type: thinking, thinking: "", signature: omitted}, {type: text, text: One.},
  {type: redacted_thinking, data: sealed}, {type: tool_use, id: a, name: add, input: {a: 1}}, {type: text, text: Two.}]`)
	if reply.Usage.InputTokens != 25 {
		t.Errorf("tokens written to the cache are not counted: %+v", reply.Usage)
	}
}

func TestResponsesItemsGoBackWithTheirPhase(t *testing.T) {
	done := func(index, item string) string {
		return `{"type":"response.output_item.done","output_index":` + index + `,"item":` + item + `}`
	}
	rest := []string{
		done("1", `{"type":"message","id":"msg_1","phase":"commentary","content":[{"type":"output_text","text":"Adding."}]}`),
		done("2", `{"type":"function_call","id":"fc_1","call_id":"a","name":"add","arguments":"{}"}`),
		`{"type":"response.completed","response":{}}`,
	}
	const config = "{use: openai, use_responses_api: true}"

	_, history := replay(t, config, "input", append([]string{done("0", `{"type":"reasoning","id":"rs_1","summary":[],"encrypted_content":"sealed"}`)}, rest...)...)
	wantMembers(t, history[1], "{id: rs_1, summary: [], encrypted_content: sealed}")
	wantMembers(t, history[2], "{id: msg_1, phase: commentary, content: [{type: output_text, text: Adding., annotations: []}]}")
	wantMembers(t, history[3], "{id: fc_1, call_id: a, arguments: '{}'}")

	// Nothing is stored, so reasoning that is only an id cannot be referred to.
	_, history = replay(t, config, "input", append([]string{done("0", `{"type":"reasoning","id":"rs_1","summary":[]}`)}, rest...)...)
	wantMembers(t, history[1], "{id: null, phase: commentary, content: Adding.}")
	wantMembers(t, history[2], "{id: null, call_id: a}")
}

func TestReasoningDetailsGoBackWhole(t *testing.T) {
	reply, history := replay(t, "use: openai", "messages",
		delta(`"reasoning":"Let ","reasoning_details":[{"type":"reasoning.text","text":"Let ","index":0,"format":"f"}]`),
		delta(`"reasoning":"me.","reasoning_details":[{"type":"reasoning.text","text":"me.","index":0,"signature":"signed"}]`),
		delta(`"reasoning_details":[{"type":"reasoning.encrypted","data":"sealed","index":1}]`),
		delta(`"tool_calls":[{"index":0,"id":"a","thought_signature":"gateway","function":{"name":"add","arguments":"{}"}}]`), stop)
	if reply.Reasoning != "Let me." {
		t.Errorf("reasoning = %q", reply.Reasoning)
	}
	wantMembers(t, history[1], `{reasoning: Let me., reasoning_content: null,
  reasoning_details: [{type: reasoning.text, text: Let me., index: 0, format: f, signature: signed}, {type: reasoning.encrypted, data: sealed, index: 1}],
  tool_calls: [{id: a, type: function, thought_signature: gateway, function: {name: add, arguments: "{}"}}]}`)
}

func TestDialectsOfToolCallPieces(t *testing.T) {
	call := func(members string) string { return delta(`"tool_calls":[{` + members + `}]`) }
	for name, events := range map[string][]string{
		"interleaved": {
			call(`"index":3,"id":"x","function":{"name":"add","arguments":"{\"a\""}`), call(`"index":7,"id":"y","function":{"name":"add","arguments":"{\"a\":"}`),
			call(`"index":3,"function":{"arguments":":1}"}`), call(`"index":7,"id":"","function":{"name":null,"arguments":"2}"}`),
		},
		"whole, with no ids, all at index 0": {
			call(`"index":0,"function":{"name":"add","arguments":"{\"a\":1}"}`), call(`"index":0,"function":{"name":"add","arguments":"{\"a\":2}"}`),
		},
		"arguments as an object": {
			call(`"id":"x","function":{"name":"add","arguments":{"a":1}}`), call(`"id":"y","function":{"name":"add","arguments":{"a":2}}`),
		},
		"name and id repeated": {
			call(`"index":0,"id":"x","function":{"name":"add","arguments":"{\"a\""}`), call(`"index":0,"id":"x","function":{"name":"add","arguments":":1}"}`),
			call(`"index":0,"id":"x","function":{"name":"add","arguments":""}`), call(`"index":1,"id":"y","function":{"name":"add","arguments":"{\"a\":2}"}`),
		},
	} {
		reply, _ := replay(t, "use: openai", "messages", append(events, stop)...)
		var got []string
		for _, c := range reply.ToolCalls {
			got = append(got, c.Name+string(c.Args))
		}
		if !slices.Equal(got, []string{`add{"a":1}`, `add{"a":2}`}) {
			t.Errorf("%s: calls = %q", name, got)
		}
	}
}

func TestInlineThinkingIsSeparatedHoweverItIsSplit(t *testing.T) {
	var events []string
	m := serve(t, "use: openai", func(w http.ResponseWriter, _ *http.Request) { writeEvents(w, events...) })
	cases := []struct{ content, reasoning, text string }{
		{"\n<think>a < b </t</think>\n\nSo <think>.", "a < b </t", "So <think>."},
		{"<think>never closed </thi", "never closed </thi", ""},
		{" <thing>", "", " <thing>"},
		{"<thin", "", "<thin"},
	}
	seeded(t)
	rapid.Check(t, func(rt *rapid.T) {
		c := rapid.SampledFrom(cases).Draw(rt, "case")
		events = nil
		for rest := c.content; rest != ""; {
			n := rapid.IntRange(1, len(rest)).Draw(rt, "size")
			piece, _ := json.Marshal(rest[:n])
			events, rest = append(events, delta(`"content":`+string(piece))), rest[n:]
		}
		events = append(events, stop)
		if reply, err := m.Generate(t.Context(), ask("Go."), nil); err != nil || reply.Reasoning != c.reasoning || reply.Text != c.text {
			rt.Fatalf("reasoning %q, text %q, error %v", reply.Reasoning, reply.Text, err)
		}
	})

	_, history := replay(t, "use: openai", "messages", delta(`"content":"<think>\nHm.\n</think>\n\nYes."`), stop)
	wantMembers(t, history[1], `{content: "<think>\nHm.\n</think>\n\nYes.", reasoning_content: null}`)
}
