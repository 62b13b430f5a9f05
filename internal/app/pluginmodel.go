package app

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/internal/internalapi"
	"github.com/deerflow-wasm/deerflow/internal/schema"
	"github.com/deerflow-wasm/deerflow/internal/telemetry/logs"
	"github.com/deerflow-wasm/deerflow/internal/text/excerpt"
	"github.com/deerflow-wasm/deerflow/runtime"
)

const (
	// defaultReplyTokens bounds a reply for which the plugin names no limit.
	defaultReplyTokens = 8192
	// answerTool takes a structured reply as its arguments. Every provider can be made to call a tool,
	// while each takes another subset of JSON Schema as a response format, or none.
	answerTool = "answer"
	// What a provider may add to a request, in tokens: for each message, and for a tool.
	perMessageTokens, perToolTokens = 8, 1000
)

// checkModelGrant refuses a plugin whose grant names a model that is not configured.
func (a *App) checkModelGrant(p *runtime.Plugin) error {
	if name := p.Grant().Model.Name; name != "" {
		if _, err := a.Model(name); err != nil {
			return fmt.Errorf("grant.model.name: %w", err)
		}
	}
	return nil
}

// askModel is hostfuncs.Services.Model.
func (a *App) askModel(ctx context.Context, c hostfuncs.Caller, grant hostfuncs.ModelGrant, asked hostfuncs.ModelRequest) (hostfuncs.ModelReply, error) {
	model, err := a.Model(grant.Name)
	if err != nil {
		return hostfuncs.ModelReply{}, hostfuncs.Errorf(hostfuncs.ErrFailed, "the server has no model configured")
	}
	req, cost := modelRequest(asked, grant.Budget())
	if len(req.Messages) == 0 {
		return hostfuncs.ModelReply{}, hostfuncs.Errorf(hostfuncs.ErrInvalid, "the messages to a model are all blank")
	}
	logger := a.Logger.With("plugin", c.Namespace, "user", c.UserID, "model", model.Name)
	held, err := a.reserveTokens(ctx, c, grant.Budget(), cost)
	if err != nil {
		if errors.Is(err, hostfuncs.ErrLimit) {
			logger.WarnContext(ctx, "a plugin's request is over the user's budget of tokens", "audit", "denial")
		}
		return hostfuncs.ModelReply{}, err
	}
	req.MaxTokens = int(held.reply)
	begun := false
	reply, err := model.Client.Generate(internalapi.WithThread(ctx, c.UserID, ""), req, func(agent.Delta) { begun = true })
	reply.Role = agent.RoleAI

	usage := charged(reply, err, begun || ctx.Err() != nil, cost, held)
	a.settleTokens(ctx, c, held, int64(usage.TotalTokens))
	a.Observer.PluginTokens(c.Namespace, model.Name, usage.InputTokens, usage.OutputTokens)
	logger.InfoContext(ctx, "a plugin used the model", "audit", "plugin_model", "input", usage.InputTokens, "output", usage.OutputTokens, "failed", err != nil)

	answer := hostfuncs.ModelReply{Text: reply.Text, Model: model.Name, Usage: usage}
	switch ending := reply.Ending(); {
	case err != nil && ctx.Err() != nil:
		return answer, ctx.Err()
	case err != nil:
		logger.WarnContext(ctx, "a plugin's request to the model failed", logs.Error(logger, err))
		return answer, modelFailure(err)
	case ending == agent.EndingCut && held.reply < cost.reply:
		return answer, hostfuncs.Errorf(hostfuncs.ErrLimit, "the reply was cut off where the user's daily budget of %d tokens ends", grant.Budget())
	case ending != agent.EndingFinished:
		return answer, hostfuncs.Errorf(hostfuncs.ErrFailed, "%s", ending.Cause())
	case asked.Schema == nil && strings.TrimSpace(reply.Text) == "":
		return answer, hostfuncs.Errorf(hostfuncs.ErrFailed, "%s", agent.EndingEmpty.Cause())
	case asked.Schema != nil:
		answer.JSON, err = structured(reply, asked.Schema)
		answer.Text = string(answer.JSON)
	}
	return answer, err
}

func modelRequest(asked hostfuncs.ModelRequest, budget int64) (req agent.Request, c cost) {
	c.reply = min(int64(cmp.Or(asked.MaxTokens, defaultReplyTokens)), budget)
	count := func(text string, added int64) {
		c.input += int64(excerpt.Tokens(text)) + perMessageTokens
		c.mostInput += int64(len(text)) + added
	}
	roles := map[string]agent.Role{"system": agent.RoleSystem, "user": agent.RoleHuman, "assistant": agent.RoleAI}
	for _, m := range asked.Messages {
		req.Messages = append(req.Messages, agent.Message{Role: roles[m.Role], Text: m.Content})
		count(m.Content, 2*perMessageTokens)
	}
	if asked.Schema != nil {
		req.Tools, req.ToolChoice = []agent.Tool{{Name: answerTool, Description: "Give your whole answer, as the arguments.", Schema: asked.Schema}}, answerTool
		count(string(asked.Schema), perToolTokens)
	}
	return req.Repaired(), c
}

// charged is what a request counts as. The provider's word comes first. A request that broke off, and so
// has no count, may have had all of its reply written. One that was turned away counts as its input.
func charged(reply agent.Message, err error, brokeOff bool, c cost, held reservation) hostfuncs.ModelUsage {
	input, output := reply.Usage.InputTokens, reply.Usage.OutputTokens
	if input <= 0 {
		input = int(c.input)
	}
	failure, _ := errors.AsType[*agent.ModelError](err)
	switch {
	case err != nil && (brokeOff || failure != nil && failure.Code == "timeout"):
		output = max(output, int(held.reply))
	case output <= 0:
		output = excerpt.Tokens(reply.Text + reply.Reasoning)
		for _, call := range reply.ToolCalls {
			output += excerpt.Tokens(string(call.Args))
		}
	}
	return hostfuncs.ModelUsage{InputTokens: input, OutputTokens: output, TotalTokens: input + output}
}

// modelFailure has none of the provider's words, which may quote its address, an account or a key.
func modelFailure(err error) error {
	why := "the model's provider failed; the server's log has the cause"
	if failure, ok := errors.AsType[*agent.ModelError](err); ok {
		switch failure.Status {
		case http.StatusTooManyRequests, http.StatusServiceUnavailable, 529:
			why = "the model's provider is busy or out of quota; try again later"
		case http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity:
			why = "the model's provider refused the request, which may be too long; the server's log has the cause"
		}
	}
	return hostfuncs.Errorf(hostfuncs.ErrFailed, "%s", why)
}

// structured finds the object in a reply. A model that can't be forced to call a tool may write it as text.
func structured(reply agent.Message, wanted json.RawMessage) (json.RawMessage, error) {
	object := []byte(reply.Text)
	if len(reply.ToolCalls) > 0 {
		object = reply.ToolCalls[0].Args
	} else if start, end := strings.Index(reply.Text, "{"), strings.LastIndex(reply.Text, "}"); 0 <= start && start < end {
		object = object[start : end+1]
	}
	if schema.CheckObject(object) != nil {
		return nil, hostfuncs.Errorf(hostfuncs.ErrFailed, "the model's reply is not a JSON object")
	}
	return schema.Coerce(wanted, object), nil
}
