package model

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/packages/ssestream"
)

// FuzzReply gives each protocol's reader the same events, one on each line.
func FuzzReply(f *testing.F) {
	f.Add(`{"choices":[{"delta":{"content":"<think>a</think>b","reasoning_details":[{"type":"reasoning.text","text":"a"}],"tool_calls":[{"index":1,"extra_content":{},"function":{"name":"a"}}]},"finish_reason":"length"}]}`)
	f.Add(`{"type":"response.output_item.added","item":{"type":"function_call"}}
{"type":"response.function_call_arguments.delta","delta":"{"}
{"type":"response.output_item.done","item":{"type":"message","content":[{"text":"a"}]}}
{"type":"response.completed"}`)
	f.Add(`{"type":"content_block_start","content_block":{"type":"thinking"}}
{"type":"content_block_delta","delta":{"thinking":"a","signature":"b"}}
{"type":"content_block_stop"}
{"type":"content_block_start","index":1,"content_block":{"type":"tool_use","input":{"a":1}}}
{"type":"content_block_stop","index":1}
{"type":"message_stop"}`)
	f.Add(`{"message":{"thinking":"a","content":"b","tool_calls":[{"function":{"name":"c","arguments":{}}}]},"done":true}`)
	f.Fuzz(func(t *testing.T, events string) {
		chat := chatReply{draft: &draft{}}
		responses := responsesReply{draft: &draft{}, items: map[int]*responsesItem{}}
		ollama := ollamaReply{draft: &draft{}}
		recorder := httptest.NewRecorder()
		for line := range strings.SplitSeq(events, "\n") {
			_, _ = chat.read([]byte(line))
			_, _ = responses.read([]byte(line))
			_, _ = ollama.read([]byte(line))
			_, _ = recorder.WriteString("event: e\ndata: " + line + "\n\n")
		}
		_ = chat.end()
		messages := &draft{}
		res := &http.Response{Body: io.NopCloser(recorder.Body)}
		_ = readAnthropic(ssestream.NewStream[anthropic.MessageStreamEventUnion](ssestream.NewDecoder(res), nil), messages)

		for _, d := range []*draft{chat.draft, responses.draft, ollama.draft, messages} {
			m, err := d.message("source")
			if err != nil {
				t.Fatal(err)
			}
			text, calls := "", 0
			for _, p := range arrange(&m, opaqueOf(&m, "source").Parts) {
				text += p.text
				if p.call != nil {
					calls++
				}
			}
			if calls != len(m.ToolCalls) || strings.Join(strings.Fields(text), "") != strings.Join(strings.Fields(m.Text), "") {
				t.Fatalf("%+v would go back as %q and %d calls", m, text, calls)
			}
		}
	})
}

func FuzzScript(f *testing.F) {
	f.Add("turns: [{when: a, replies: [{tool_calls: [{name: a.b/c, args: {x: [1, '{{input}}']}}]}, {text: b}]}]")
	f.Fuzz(func(t *testing.T, text string) {
		turns, _ := parseScript([]byte(text))
		for _, turn := range turns {
			for _, reply := range turn.Replies {
				for _, call := range reply.ToolCalls {
					if !json.Valid([]byte(call.args)) || call.args[0] != '{' {
						t.Fatalf("args = %s", call.args)
					}
				}
			}
		}
	})
}
