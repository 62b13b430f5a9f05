package model

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/anthropics/anthropic-sdk-go/v2/packages/param"

	"github.com/deerflow-wasm/deerflow/agent"
)

const (
	anthropicMaxTokens = 8192
	minThinkingBudget  = 1024
)

func newAnthropic(m *remote) exchange {
	// anthropic.NewClient would add the environment's keys, profiles and headers.
	options := []option.RequestOption{
		option.WithBaseURL(m.endpoint.base.String()),
		option.WithHTTPClient(httpClient),
		option.WithMaxRetries(0),
		option.WithMiddleware(m.endpoint.guard),
	}
	if m.endpoint.key != "" {
		options = append(options, option.WithAPIKey(m.endpoint.key))
	}
	service := anthropic.NewMessageService(options...)
	return func(ctx context.Context, req agent.Request, d *draft) error {
		events := service.NewStreaming(ctx, anthropicParams(m, req))
		defer events.Close()
		return readAnthropic(events, d)
	}
}

func anthropicParams(m *remote, req agent.Request) anthropic.MessageNewParams {
	body := anthropicBody(m.settings(req))
	messages := anthropicMessages(req.Messages, m.source, thinkingType(body) != "disabled")
	if thinkingType(body) == "enabled" && !turnBeganWithThought(messages) {
		// Thinking cannot start in the middle of a turn. It resumes with the next.
		body["thinking"] = object{"type": "disabled"}
		messages = anthropicMessages(req.Messages, m.source, false)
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

// budgetedClaude matches the models from before adaptive thinking.
var budgetedClaude = regexp.MustCompile(`claude-(3|\w+-4(-[015])?($|[-@]20|-latest))`)

// anthropicBody gives the members that come from the settings, with a thinking
// budget that the API accepts.
func anthropicBody(s settings) object {
	body := object{"model": s.Model, "max_tokens": cmp.Or(s.MaxTokens, anthropicMaxTokens)}
	if s.thinks {
		body["thinking"] = object{"type": "enabled"}
		if strings.Contains(s.Model, "claude-") && !budgetedClaude.MatchString(s.Model) {
			body["thinking"] = object{"type": "adaptive"}
		}
	}
	body = s.finish(body)
	if effort := s.ReasoningEffort; effort != "" {
		if effort == "minimal" || effort == "none" {
			effort = "low"
		}
		config := copyOf(body["output_config"])
		config["effort"] = effort
		body["output_config"] = config
	}
	if kind := thinkingType(body); kind == "enabled" || kind == "" && body["thinking"] != nil {
		thinking := copyOf(body["thinking"])
		limit := integer(body["max_tokens"])
		budget := max(cmp.Or(integer(thinking["budget_tokens"]), limit/2), minThinkingBudget)
		if budget >= limit {
			body["max_tokens"] = budget + limit
		}
		thinking["type"], thinking["budget_tokens"] = "enabled", budget
		body["thinking"] = thinking
	}
	return body
}

// integer reads a number of any type that YAML or a caller may have given it.
func integer(value any) int {
	n, _ := strconv.ParseFloat(fmt.Sprint(value), 64)
	return int(n)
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
		if match := imageURL.FindStringSubmatch(image.URL); match[1] != "" {
			blocks = append(blocks, anthropic.NewImageBlockBase64(match[1], image.URL[len(match[0]):]))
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
