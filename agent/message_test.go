package agent_test

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/deerflow-wasm/deerflow/agent"
	at "github.com/deerflow-wasm/deerflow/agent/internal/agenttest"
)

var wireExamples = map[string]agent.Message{
	`{"type":"human","id":"h","name":null,"content":[{"text":"look","type":"text"},{"image_url":{"url":"data:,x"},"type":"image_url"}],"additional_kwargs":{"files":[{"filename":"a.csv","size":3}],"hide_from_ui":true,"own":1},"response_metadata":{}}`: {
		Role: agent.RoleHuman, ID: "h", Text: "look", Images: []agent.Image{{URL: "data:,x"}}, Hidden: true,
		Files: []agent.File{{Name: "a.csv", Size: 3}}, Extra: map[string]json.RawMessage{"own": []byte("1")},
	},
	`{"type":"ai","id":"a","name":null,"content":"","additional_kwargs":{"provider_data":{"signature":"<&>"},"reasoning_content":"hm"},"response_metadata":{"model_name":"m"},` +
		`"tool_calls":[{"name":"good","args":{"q":"<b>"},"id":"2","type":"tool_call","extras":"s"}],` +
		`"invalid_tool_calls":[{"name":"bad","args":"{\"q","id":"1","type":"invalid_tool_call","error":"cut","index":0}],` +
		`"usage_metadata":{"input_tokens":1,"output_tokens":2,"total_tokens":3}}`: {
		Role: agent.RoleAI, ID: "a", Reasoning: "hm", Opaque: []byte(`{"signature":"<&>"}`), Metadata: map[string]any{"model_name": "m"},
		Usage: agent.Usage{InputTokens: 1, OutputTokens: 2, TotalTokens: 3},
		ToolCalls: []agent.ToolCall{
			{ID: "1", Name: "bad", Args: []byte("{}"), Invalid: &agent.InvalidCall{Args: `{"q`, Reason: "cut"}},
			{ID: "2", Name: "good", Args: []byte(`{"q":"<b>"}`), Opaque: []byte(`"s"`)},
		},
	},
	`{"type":"tool","id":"t","name":"good","content":"no","additional_kwargs":{},"response_metadata":{},"tool_call_id":"2","status":"error","artifact":[1]}`: {
		Role: agent.RoleTool, ID: "t", Name: "good", Text: "no", ToolCallID: "2", IsError: true, Artifact: []byte("[1]"),
	},
}

func TestAMessageHasLangChainsShapeAndLosesNothingInIt(t *testing.T) {
	for wire, message := range wireExamples {
		at.Equal(t, string(must(message.MarshalJSON())), wire)
		var read agent.Message
		if err := json.Unmarshal([]byte(wire), &read); err != nil || !reflect.DeepEqual(read, message) {
			t.Errorf("read %+v, %v\nwant %+v", read, err, message)
		}
	}
	at.Equal(t, string(must(json.Marshal(agent.Delta{MessageID: "a", ToolCalls: []agent.ToolCallDelta{{Index: 1, Args: `{"`}}}))),
		`{"type":"AIMessageChunk","id":"a","content":"","additional_kwargs":{},"response_metadata":{},"tool_calls":[],"invalid_tool_calls":[],`+
			`"tool_call_chunks":[{"name":null,"args":"{\"","id":null,"index":1,"type":"tool_call_chunk"}]}`)
}

func TestMessagesAreReadInEverySpellingThatClientsUse(t *testing.T) {
	for wire, want := range map[string]string{
		`{"role":"user","content":["a",{"type":"text","text":"b"}]}`:                                             "human:a\nb",
		`{"role":"user","content":[{"type":"image_url","image_url":"data:,x"}]}`:                                 "{data:,x }",
		`{"role":"assistant","content":null,"tool_calls":[{"id":"1","function":{"name":"f","arguments":"{}"}}]}`: "ai[f]",
		`{"type":"human","content":[{"type":"audio"}]}`:                                                          `a block's type is "audio"`,
		`{"type":"human","content":5}`:                                                                           "want a string or a list of blocks",
		`{"content":"who?"}`:                                                                                     "want human, ai, tool or system",
	} {
		var m agent.Message
		err := json.Unmarshal([]byte(wire), &m)
		at.Contains(t, fmt.Sprint(at.Outline([]agent.Message{m}), m.Images, err), want)
	}
}

// Whatever a client sends must be storable, and the same after it has been stored.
func FuzzMessage(f *testing.F) {
	for wire := range wireExamples {
		f.Add([]byte(wire))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var first, second agent.Message
		if json.Unmarshal(data, &first) != nil {
			return
		}
		stored := must(first.MarshalJSON())
		at.Equal(t, json.Unmarshal(stored, &second), nil)
		at.Equal(t, string(must(second.MarshalJSON())), string(stored))
	})
}

func TestAnyHistoryIsRepairedIntoAValidOne(t *testing.T) {
	id := rapid.SampledFrom([]string{"", "a", "b", "c"})
	message := rapid.Custom(func(t *rapid.T) agent.Message {
		m := agent.Message{
			Role: rapid.SampledFrom([]agent.Role{agent.RoleSystem, agent.RoleHuman, agent.RoleAI, agent.RoleTool}).Draw(t, "role"),
			Text: rapid.SampledFrom([]string{"", "text"}).Draw(t, "text"),
		}
		switch m.Role {
		case agent.RoleAI:
			for _, id := range rapid.SliceOfN(id, 0, 3).Draw(t, "calls") {
				m.ToolCalls = append(m.ToolCalls, agent.ToolCall{ID: id, Name: "f"})
			}
		case agent.RoleTool:
			m.ToolCallID = id.Draw(t, "answers")
		}
		return m
	})
	spoken := func(messages []agent.Message) string {
		return at.Outline(slices.DeleteFunc(slices.Clone(messages), func(m agent.Message) bool {
			return m.Role == agent.RoleTool || m.Role == agent.RoleSystem || m.Text == "" && m.ToolCalls == nil
		}))
	}
	rapid.Check(t, func(t *rapid.T) {
		history := rapid.SliceOf(message).Draw(t, "history")
		before := fmt.Sprint(history)
		repaired := agent.Request{Messages: history}.Repaired().Messages
		if fmt.Sprint(history) != before || spoken(repaired) != spoken(history) {
			t.Fatalf("the history was changed, or lost a message: %v", repaired)
		}
		used := map[string]bool{"": true}
		var due []agent.ToolCall
		for i, m := range repaired {
			switch {
			case len(due) > 0 && m.Role == agent.RoleTool && m.ToolCallID == due[0].ID && !used[m.ToolCallID]:
				used[m.ToolCallID], due = true, due[1:]
			case len(due) == 0 && (m.Role == agent.RoleHuman || m.Role == agent.RoleAI):
				due = m.ToolCalls
			default:
				t.Fatalf("message %d is out of place in %v", i, repaired)
			}
		}
		if len(due) > 0 {
			t.Fatalf("%v has no result", due)
		}
	})
}

func TestRepairMovesALateResultToItsCall(t *testing.T) {
	repaired := agent.Request{System: "one", Messages: []agent.Message{
		{Role: agent.RoleAI, ToolCalls: []agent.ToolCall{{ID: "1", Name: "f"}, {ID: "2", Name: "g"}}},
		agent.Human("hello?"),
		{Role: agent.RoleSystem, Text: "two"},
		{Role: agent.RoleTool, ToolCallID: "2", Text: "late"},
		{Role: agent.RoleTool, ToolCallID: "2", Text: "again"},
	}}.Repaired()
	at.Equal(t, repaired.System+" "+at.Outline(repaired.Messages), "one\n\ntwo ai[f][g] tool! tool:late human:hello?")
}
