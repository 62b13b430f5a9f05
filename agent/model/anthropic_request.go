package model

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/anthropics/anthropic-sdk-go/v2/packages/param"

	"github.com/deerflow-wasm/deerflow/agent"
)

// anthropicMaxTokens is the limit on a reply of a model that is not known.
const anthropicMaxTokens = 8192

// anthropic returns the SDK's service. anthropic.NewClient would add the environment's keys,
// profiles and headers.
func (e *endpoint) anthropic() *anthropic.MessageService {
	send := func(req *http.Request, next option.MiddlewareNext) (*http.Response, error) {
		res, err := e.send(req, next)
		if err == nil {
			err = expectStream(res)
		}
		if err != nil {
			return nil, err
		}
		return res, nil
	}
	options := []option.RequestOption{
		option.WithBaseURL(e.base.String()), option.WithHTTPClient(httpClient), option.WithMaxRetries(0), option.WithMiddleware(send),
	}
	if e.key != "" {
		options = append(options, option.WithAPIKey(e.key))
	}
	return new(anthropic.NewMessageService(options...))
}

func exchangeAnthropic(ctx context.Context, a *attempt, d *draft) error {
	params := anthropicParams(a)
	var options []option.RequestOption
	if binding, _ := lookUp(a.body, "thinking.block_binding"); binding != nil {
		options = append(options, option.WithHeaderAdd("Anthropic-Beta", anthropic.AnthropicBetaThinkingBindingControls2026_08_01))
	}
	events := a.remote.endpoint.anthropic().NewStreaming(ctx, params, options...)
	defer events.Close()
	return readAnthropic(events, d)
}

func anthropicParams(a *attempt) anthropic.MessageNewParams {
	req, body := a.Request, a.settle(anthropicBody(a))
	messages := anthropicMessages(req.Messages, a.source(), thinkingType(body) != "disabled")
	if thinkingType(body) == "enabled" && !turnBeganWithThought(messages) {
		// Thinking cannot start in the middle of a turn. It resumes with the next.
		body["thinking"] = object{"type": "disabled"}
		messages = anthropicMessages(req.Messages, a.source(), false)
	}
	params := anthropic.MessageNewParams{Messages: messages}
	params.SetExtraFields(body)

	// Cache the tools and the prompt; the history; and the history as the last
	// request had it, which a reply of many calls could put out of the cache's reach.
	cache := anthropic.NewCacheControlEphemeralParam()
	if strings.TrimSpace(req.System) != "" {
		params.System = []anthropic.TextBlockParam{{Text: req.System, CacheControl: cache}}
	}
	for i := len(messages) - 1; i >= max(0, len(messages)-3); i-- {
		if user := messages[i].OfUser; user != nil {
			*user.Content[len(user.Content)-1].GetCacheControl() = cache
		}
	}

	for _, tool := range req.Tools {
		definition := &anthropic.ToolParam{Name: tool.Name, InputSchema: param.Override[anthropic.ToolInputSchemaParam](objectSchema(tool.Schema))}
		if tool.Description != "" {
			definition.Description = anthropic.String(tool.Description)
		}
		params.Tools = append(params.Tools, anthropic.ToolUnionParam{OfTool: definition})
	}
	switch req.ToolChoice {
	case agent.ToolChoiceAny:
		params.ToolChoice.OfAny = &anthropic.ToolChoiceAnyParam{}
	case agent.ToolChoiceNone:
		params.ToolChoice.OfNone = new(anthropic.NewToolChoiceNoneParam())
	}
	return params
}

// anthropicMessages converts the history. Neighbours with one role become one
// message, so that the results of a reply's calls stay together.
func anthropicMessages(history []agent.Message, source string, thoughts bool) []anthropic.MessageParam {
	var out []anthropic.MessageParam
	for i := range history {
		m := &history[i]
		var last anthropic.MessageParam
		if len(out) > 0 {
			last = out[len(out)-1]
		}
		switch {
		case m.Role != agent.RoleAI && last.OfUser != nil:
			last.OfUser.Content = append(last.OfUser.Content, userBlocks(m)...)
		case m.Role != agent.RoleAI:
			out = append(out, anthropic.NewUserMessage(userBlocks(m)...))
		case last.OfAssistant != nil:
			last.OfAssistant.Content = append(last.OfAssistant.Content, assistantBlocks(m, source, thoughts)...)
		default:
			if len(out) == 0 {
				out = append(out, anthropic.NewUserMessage(anthropic.NewTextBlock("Begin.")))
			}
			out = append(out, anthropic.NewAssistantMessage(assistantBlocks(m, source, thoughts)...))
		}
	}
	return out
}

func userBlocks(m *agent.Message) (blocks []anthropic.ContentBlockParamUnion) {
	text := m.Text
	blank := strings.TrimSpace(text) == ""
	if blank {
		text = "(empty)"
	}
	if m.Role == agent.RoleTool {
		return append(blocks, anthropic.NewToolResultBlock(portableID(m.ToolCallID), text, m.IsError))
	}
	for _, image := range m.Images {
		if inline, ok := strings.CutPrefix(image.URL, "data:"); ok {
			mediaType, data, _ := strings.Cut(inline, ";base64,")
			blocks = append(blocks, anthropic.NewImageBlockBase64(mediaType, data))
		} else {
			blocks = append(blocks, anthropic.NewImageBlock(anthropic.URLImageSourceParam{URL: image.URL}))
		}
	}
	if !blank || len(blocks) == 0 {
		blocks = append(blocks, anthropic.NewTextBlock(text))
	}
	return blocks
}

func assistantBlocks(m *agent.Message, source string, thoughts bool) (blocks []anthropic.ContentBlockParamUnion) {
	for _, p := range arrange(m, opaqueOf(m, source).Parts) {
		var thought anthropicThought
		switch {
		case p.call != nil:
			blocks = append(blocks, anthropic.NewToolUseBlock(portableID(p.call.ID), p.call.Args, p.call.Name))
		case p.Thought == nil:
			blocks = append(blocks, anthropic.NewTextBlock(p.text))
		case !thoughts || json.Unmarshal(p.Thought, &thought) != nil:
		case thought.Redacted != "":
			blocks = append(blocks, anthropic.NewRedactedThinkingBlock(thought.Redacted))
		default:
			blocks = append(blocks, anthropic.NewThinkingBlock(thought.Signature, thought.Thinking))
		}
	}
	return blocks
}

// turnBeganWithThought reports whether the assistant's turn, if one is under way
// because the last message holds tool results, began with a thinking block.
func turnBeganWithThought(messages []anthropic.MessageParam) bool {
	began := true
	for i := len(messages) - 1; i > 0 && messages[i].OfUser.Content[0].OfToolResult != nil; i -= 2 {
		reply := messages[i-1].OfAssistant.Content
		began = len(reply) > 0 && (reply[0].OfThinking != nil || reply[0].OfRedactedThinking != nil)
	}
	return began
}
