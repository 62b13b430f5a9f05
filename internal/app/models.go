package app

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/agent/model"
	"github.com/deerflow-wasm/deerflow/internal/config"
	"github.com/deerflow-wasm/deerflow/internal/internalapi"
)

// ModelInfo is what users may know of a model: it has no address and no key.
// The root package's ModelInfo converts to it.
type ModelInfo struct {
	Name                    string
	Model                   string
	DisplayName             string
	Description             string
	ContextWindow           int
	SupportsThinking        bool
	SupportsVision          bool
	SupportsReasoningEffort bool
}

func describeModel(m config.Model) ModelInfo {
	return ModelInfo{
		Name: m.Name, Model: m.Model, DisplayName: m.Label(), Description: m.Description, ContextWindow: agent.LimitsOf(m.Client).Window,
		SupportsThinking: m.SupportsThinking, SupportsVision: m.SupportsVision, SupportsReasoningEffort: m.SupportsReasoningEffort,
	}
}

// Models lists the models, with the default first.
func (a *App) Models() []ModelInfo {
	models := make([]ModelInfo, len(a.Config.Models))
	for i, m := range a.Config.Models {
		models[i] = describeModel(m)
	}
	return models
}

// DescribeModel describes the model with the given name, or for "" the default.
func (a *App) DescribeModel(name string) (ModelInfo, error) {
	m, err := a.Model(name)
	return describeModel(m), err
}

// Model finds a model by its name, or for "" the default.
func (a *App) Model(name string) (config.Model, error) {
	if len(a.Config.Models) == 0 {
		return config.Model{}, missing{ErrNoModel}
	}
	if m, ok := a.Config.Model(cmp.Or(name, a.Config.Models[0].Name)); ok {
		return m, nil
	}
	var names []string
	for _, m := range a.Config.Models {
		names = append(names, m.Name)
	}
	return config.Model{}, missing{fmt.Errorf("no model is named %.80q; the models are %s", name, strings.Join(names, ", "))}
}

// putFirst makes an embedding program's own model the default, in place of any with its name.
func (a *App) putFirst(client agent.Model, info ModelInfo) {
	own := config.Model{Client: sizedModel{client, info.ContextWindow}, Search: model.Search(client), ModelEntry: config.ModelEntry{
		DisplayName: info.DisplayName, Description: info.Description,
		Config: model.Config{
			Name: cmp.Or(info.Name, "custom"), Model: info.Model,
			SupportsThinking: info.SupportsThinking, SupportsVision: info.SupportsVision, SupportsReasoningEffort: info.SupportsReasoningEffort,
		},
	}}
	others := slices.DeleteFunc(a.Config.Models, func(m config.Model) bool { return m.Name == own.Name })
	a.Config.Models = slices.Insert(others, 0, own)
}

// sizedModel is a program's own model, with the window that the program gave for it.
type sizedModel struct {
	agent.Model
	window int
}

func (m sizedModel) Limits() agent.Limits {
	limits := agent.LimitsOf(m.Model)
	if m.window > 0 && (limits.Window == 0 || m.window < limits.Window) {
		limits.Window = m.window
	}
	return limits
}

// countedModel calls count after each request that took tokens, even one that failed, if its context names a user.
type countedModel struct {
	model agent.Model
	count func(userID string, input, output int64)
}

func (m countedModel) Limits() agent.Limits { return agent.LimitsOf(m.model) }

func (m countedModel) Generate(ctx context.Context, req agent.Request, stream func(agent.Delta)) (agent.Message, error) {
	reply, err := m.model.Generate(ctx, req, stream)
	input, output := max(reply.Usage.InputTokens, 0), max(reply.Usage.OutputTokens, 0)
	if userID, _ := internalapi.ThreadOf(ctx); userID != "" && input+output > 0 {
		m.count(userID, int64(input), int64(output))
	}
	return reply, err
}
