// Package openaioracle holds our OpenAI wire types, and the stand-in server, to OpenAI's
// own SDK. It is a module of its own so that nothing else has to compile that SDK.
package openaioracle

import (
	"testing"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/responses"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/internal/testing/modeltest"
)

var reply = modeltest.Reply{
	Reasoning: "Let me see.", Text: "One moment.", Calls: []modeltest.Call{{ID: "c", Name: "add", Args: `{"a":1}`}},
	InputTokens: 11, OutputTokens: 5,
}

// reading is what a client made of a stream.
type reading struct {
	text, callID, tool, args string
	input, output            int
}

func (sdk reading) mustMatchOurs(t *testing.T, s *modeltest.Server) {
	t.Helper()
	if want := (reading{reply.Text, "c", "add", `{"a":1}`, 11, 5}); sdk != want {
		t.Errorf("the SDK read %+v, and the server meant %+v", sdk, want)
	}
	m := generate(t, s, agent.Request{Messages: []agent.Message{agent.Human("Hi.")}})
	call := m.ToolCalls[0]
	if ours := (reading{m.Text, call.ID, call.Name, string(call.Args), m.Usage.InputTokens, m.Usage.OutputTokens}); ours != sdk {
		t.Errorf("we read %+v, and the SDK %+v", ours, sdk)
	}
}

func sdkOptions(s *modeltest.Server) []option.RequestOption {
	return []option.RequestOption{option.WithBaseURL(s.URL), option.WithAPIKey(modeltest.Key)}
}

func TestWeReadAChatStreamAsTheSDKDoes(t *testing.T) {
	s := modeltest.New(t, modeltest.Chat, reply, reply)
	service := openai.NewChatCompletionService(sdkOptions(s)...)
	stream := service.NewStreaming(t.Context(), openai.ChatCompletionNewParams{
		Model: "m", Messages: []openai.ChatCompletionMessageParamUnion{openai.UserMessage("Hi.")},
		StreamOptions: openai.ChatCompletionStreamOptionsParam{IncludeUsage: openai.Bool(true)},
	})
	var whole openai.ChatCompletionAccumulator
	for stream.Next() {
		whole.AddChunk(stream.Current())
	}
	if stream.Err() != nil {
		t.Fatal(stream.Err())
	}
	m := whole.Choices[0].Message
	call := m.ToolCalls[0]
	reading{m.Content, call.ID, call.Function.Name, call.Function.Arguments, int(whole.Usage.PromptTokens), int(whole.Usage.CompletionTokens)}.mustMatchOurs(t, s)
}

func TestWeReadAResponsesStreamAsTheSDKDoes(t *testing.T) {
	s := modeltest.New(t, modeltest.Responses, reply, reply)
	service := responses.NewResponseService(sdkOptions(s)...)
	stream := service.NewStreaming(t.Context(), responses.ResponseNewParams{Model: "m", Input: responses.ResponseNewParamsInputUnion{
		OfInputItemList: responses.ResponseInputParam{responses.ResponseInputItemParamOfMessage("Hi.", "user")},
	}})
	var text string
	var last responses.Response
	for stream.Next() {
		switch event := stream.Current().AsAny().(type) {
		case responses.ResponseTextDeltaEvent:
			text += event.Delta
		case responses.ResponseCompletedEvent:
			last = event.Response
		case nil:
			t.Errorf("the SDK knows no event %s", stream.Current().Type)
		}
	}
	if stream.Err() != nil || last.OutputText() != text {
		t.Fatalf("%v, %q, %s", stream.Err(), text, last.RawJSON())
	}
	call := last.Output[2].AsFunctionCall()
	reading{text, call.CallID, call.Name, call.Arguments, int(last.Usage.InputTokens), int(last.Usage.OutputTokens)}.mustMatchOurs(t, s)
}
