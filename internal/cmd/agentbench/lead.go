//go:build linux

package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"strings"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/agent/middleware"
	"github.com/deerflow-wasm/deerflow/agent/model"
	"github.com/deerflow-wasm/deerflow/identity"
	"github.com/deerflow-wasm/deerflow/internal/lead/memory"
	"github.com/deerflow-wasm/deerflow/internal/lead/prompt"
	"github.com/deerflow-wasm/deerflow/internal/store"
	"github.com/deerflow-wasm/deerflow/internal/testing/modeltest"
)

// lead is our agent as a server builds it: the standard chain, with checkpoints
// synced to bbolt after every model call and every tool call.
type lead struct {
	store  *store.Store
	config agent.Config
	chain  middleware.Options
}

var search = agent.Tool{
	Name: "search", Description: "Search the web for a query.",
	Schema: []byte(`{"type":"object","properties":{"query":{"type":"string"}},"required":["query"]}`),
	Run: func(_ context.Context, call agent.Call) (agent.Result, error) {
		var args struct{ Query string }
		err := json.Unmarshal(call.Args, &args)
		return agent.Result{Text: args.Query + ": " + searchResult}, err
	},
}

func openLead(modelURL, dir string) (*lead, error) {
	m, err := model.New(model.Config{Use: "openai", Model: "test-model", BaseURL: modelURL, APIKey: modeltest.Key})
	if err != nil {
		return nil, err
	}
	st, err := store.Open(dir)
	if err != nil {
		return nil, err
	}
	logger := slog.New(slog.NewTextHandler(io.Discard, nil))
	return &lead{
		store: st,
		config: agent.Config{
			Model: m, Instructions: prompt.Lead(prompt.Options{}), Tools: []agent.Tool{search},
			Threads: agent.NewThreads(st.Checkpointer()), Logger: logger,
		},
		// Memory is recalled, but with no model nothing is learnt in the background.
		chain: middleware.Options{DataDir: dir, Memory: memory.New(st, nil, memory.DefaultConfig(), logger)},
	}, nil
}

// converse has a conversation of n steps, and returns the thread's length after it.
func (l *lead) converse(ctx context.Context, thread string, n int) (messages int, err error) {
	config := l.config
	config.Middleware = middleware.Standard(l.chain)
	a, err := agent.New(config)
	if err != nil {
		return 0, err
	}
	var streamed strings.Builder
	in := agent.Input{Principal: identity.Principal{UserID: "owner"}, ThreadID: thread, Messages: []agent.Message{agent.Human(fmt.Sprintf(question, n, 1))}}
	end, err := a.Run(ctx, in, func(e agent.Event) { streamed.WriteString(e.Delta.Text) })
	if err == nil && streamed.String() != strings.Repeat(remark, n)+answer {
		err = fmt.Errorf("the conversation went off course: %s", streamed.String())
	}
	return len(end.State.Messages), err
}
