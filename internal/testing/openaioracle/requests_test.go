package openaioracle

import (
	"encoding/json"
	"reflect"
	"testing"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/responses"
	"github.com/openai/openai-go/v3/shared"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/agent/model"
	"github.com/deerflow-wasm/deerflow/internal/testing/modeltest"
)

var (
	picture    = modeltest.PictureURL(modeltest.Noise(8, 8))
	parameters = map[string]any{"type": "object", "properties": map[string]any{"a": map[string]any{"type": "number"}}}
)

// conversation has each kind of thing that a request can carry.
func conversation() agent.Request {
	schema, _ := json.Marshal(parameters)
	return agent.Request{
		System: "Be brief.", Effort: "low", ToolChoice: agent.ToolChoiceAny,
		Tools: []agent.Tool{{Name: "add", Description: "Adds.", Schema: schema}},
		Messages: []agent.Message{
			{Role: agent.RoleHuman, Text: "Add these.", Images: []agent.Image{{URL: picture, Detail: "low"}}},
			{Role: agent.RoleAI, Text: "One moment.", ToolCalls: []agent.ToolCall{{ID: "call_1", Name: "add", Args: []byte(`{"a":1}`)}}},
			{Role: agent.RoleTool, ToolCallID: "call_1", Text: "3"},
		},
	}
}

func generate(t *testing.T, s *modeltest.Server, request agent.Request) agent.Message {
	t.Helper()
	client, err := model.New(model.Config{
		Use: "openai", Model: "m", BaseURL: s.URL, APIKey: modeltest.Key, UseResponsesAPI: s.Protocol == modeltest.Responses,
		MaxTokens: 500, UseMaxCompletionTokens: true, Temperature: new(0.5), TopP: new(0.9),
		SupportsVision: true, SupportsReasoningEffort: true,
	})
	if err != nil {
		t.Fatal(err)
	}
	m, err := client.Generate(t.Context(), request, nil)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// mustMatchOurs compares the request that the SDK has sent to s with ours for the same conversation.
func mustMatchOurs(t *testing.T, s *modeltest.Server) {
	t.Helper()
	generate(t, s, conversation())
	sdk, ours := s.Requests()[0], s.Requests()[1]
	var want, got any
	if json.Unmarshal(sdk.Body, &want) != nil || json.Unmarshal(ours.Body, &got) != nil || !reflect.DeepEqual(got, want) || ours.Path != sdk.Path {
		wanted, _ := json.Marshal(want)
		sent, _ := json.Marshal(got)
		t.Errorf("we sent\n%s %s\nand the SDK\n%s %s", ours.Path, sent, sdk.Path, wanted)
	}
}

func TestOurChatRequestIsTheSDKs(t *testing.T) {
	s := modeltest.New(t, modeltest.Chat, reply, reply)
	assistant := openai.AssistantMessage("One moment.")
	assistant.OfAssistant.ToolCalls = []openai.ChatCompletionMessageToolCallUnionParam{{OfFunction: &openai.ChatCompletionMessageFunctionToolCallParam{
		ID: "call_1", Function: openai.ChatCompletionMessageFunctionToolCallFunctionParam{Name: "add", Arguments: `{"a":1}`},
	}}}
	service := openai.NewChatCompletionService(sdkOptions(s)...)
	stream := service.NewStreaming(t.Context(), openai.ChatCompletionNewParams{
		Model: "m", MaxCompletionTokens: openai.Int(500), Temperature: openai.Float(0.5), TopP: openai.Float(0.9),
		ReasoningEffort: shared.ReasoningEffortLow,
		StreamOptions:   openai.ChatCompletionStreamOptionsParam{IncludeUsage: openai.Bool(true)},
		ToolChoice:      openai.ChatCompletionToolChoiceOptionUnionParam{OfAuto: openai.String(string(openai.ChatCompletionToolChoiceOptionAutoRequired))},
		Tools: []openai.ChatCompletionToolUnionParam{
			openai.ChatCompletionFunctionTool(shared.FunctionDefinitionParam{Name: "add", Description: openai.String("Adds."), Parameters: parameters}),
		},
		Messages: []openai.ChatCompletionMessageParamUnion{
			openai.SystemMessage("Be brief."),
			openai.UserMessage([]openai.ChatCompletionContentPartUnionParam{
				openai.TextContentPart("Add these."),
				openai.ImageContentPart(openai.ChatCompletionContentPartImageImageURLParam{URL: picture, Detail: "low"}),
			}),
			assistant,
			openai.ToolMessage("3", "call_1"),
		},
	})
	defer stream.Close()
	if stream.Err() != nil {
		t.Fatal(stream.Err())
	}
	mustMatchOurs(t, s)
}

func TestOurResponsesRequestIsTheSDKs(t *testing.T) {
	s := modeltest.New(t, modeltest.Responses, reply, reply)
	question := responses.ResponseInputItemParamOfMessage(responses.ResponseInputMessageContentListParam{
		responses.ResponseInputContentParamOfInputText("Add these."),
		{OfInputImage: &responses.ResponseInputImageParam{ImageURL: openai.String(picture), Detail: responses.ResponseInputImageDetailLow}},
	}, responses.EasyInputMessageRoleUser)
	answer := responses.ResponseInputItemParamOfMessage("One moment.", responses.EasyInputMessageRoleAssistant)
	question.OfMessage.Type, answer.OfMessage.Type = responses.EasyInputMessageTypeMessage, responses.EasyInputMessageTypeMessage
	result := &responses.ResponseInputItemFunctionCallOutputParam{CallID: openai.String("call_1")}
	result.Output.OfString = openai.String("3")
	tool := responses.ToolParamOfFunction("add", parameters, false)
	tool.OfFunction.Description = openai.String("Adds.")

	service := responses.NewResponseService(sdkOptions(s)...)
	stream := service.NewStreaming(t.Context(), responses.ResponseNewParams{
		Model: "m", Instructions: openai.String("Be brief."), Store: openai.Bool(false),
		MaxOutputTokens: openai.Int(500), Temperature: openai.Float(0.5), TopP: openai.Float(0.9),
		Reasoning:  shared.ReasoningParam{Effort: shared.ReasoningEffortLow},
		Include:    []responses.ResponseIncludable{responses.ResponseIncludableReasoningEncryptedContent},
		ToolChoice: responses.ResponseNewParamsToolChoiceUnion{OfToolChoiceMode: openai.Opt(responses.ToolChoiceOptionsRequired)},
		Tools:      []responses.ToolUnionParam{tool},
		Input: responses.ResponseNewParamsInputUnion{OfInputItemList: responses.ResponseInputParam{
			question, answer, responses.ResponseInputItemParamOfFunctionCall(`{"a":1}`, "call_1", "add"), {OfFunctionCallOutput: result},
		}},
	})
	defer stream.Close()
	if stream.Err() != nil {
		t.Fatal(stream.Err())
	}
	mustMatchOurs(t, s)
}
