package app

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/internal/store/record"
)

// waitingOptions returns the options of the run whose question in answers. A suspended turn can only go
// on with the tools and hooks that it began with, whatever the switches of whoever answers it.
// If that run is not on record, asked stands.
func (a *App) waitingOptions(ctx context.Context, in agent.Input, asked AgentOptions) (AgentOptions, error) {
	key := agent.ThreadKey{UserID: in.Principal.UserID, ThreadID: in.ThreadID}
	runID, err := a.stored.LastRun(ctx, key, in.From)
	if runID == "" {
		return asked, err
	}
	run, err := a.Store.Run(ctx, key.UserID, key.ThreadID, runID)
	if errors.Is(err, record.ErrNotFound) {
		return asked, nil
	} else if err != nil {
		return asked, err
	}
	var recorded struct{ Context *AgentOptions }
	if _ = json.Unmarshal(run.Options, &recorded); recorded.Context == nil {
		return asked, nil
	}
	options := *recorded.Context
	options.Skills = asked.Skills
	if _, err := a.Model(options.Model); err != nil { // It has left the configuration meanwhile.
		options.Model = asked.Model
	}
	return options, nil
}

// withContext returns what is recorded of a run's request, with options as its "context".
func withContext(recorded json.RawMessage, options AgentOptions) json.RawMessage {
	all := map[string]any{}
	_ = json.Unmarshal(recorded, &all) // It is absent, or an object of ours.
	all["context"] = options
	recorded, _ = json.Marshal(all) // Strings, numbers and switches always encode.
	return recorded
}
