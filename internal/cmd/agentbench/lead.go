//go:build linux

package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"strings"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/agent/middleware"
	"github.com/deerflow-wasm/deerflow/agent/model"
	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/identity"
	"github.com/deerflow-wasm/deerflow/internal/lead/hooks"
	"github.com/deerflow-wasm/deerflow/internal/lead/memory"
	"github.com/deerflow-wasm/deerflow/internal/lead/prompt"
	"github.com/deerflow-wasm/deerflow/internal/store"
	"github.com/deerflow-wasm/deerflow/internal/testing/modeltest"
	"github.com/deerflow-wasm/deerflow/runtime"
)

// lead is our agent as a server builds it: the standard chain, with checkpoints
// synced to bbolt after every model call and every tool call.
type lead struct {
	store  *store.Store
	config agent.Config
	chain  middleware.Options
	hooks  *hooks.Hooks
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
	noPlugins, err := runtime.New(runtime.Options{Logger: logger})
	if err != nil {
		return nil, errors.Join(err, st.Close())
	}
	return &lead{
		store: st, hooks: hooksOf(noPlugins, st, logger),
		config: agent.Config{
			Model: m, Instructions: prompt.Lead(prompt.Options{}), Tools: []agent.Tool{search},
			Threads: agent.NewThreads(st.Checkpointer()), Logger: logger,
		},
		// Memory is recalled, but with no model nothing is learnt in the background.
		chain: middleware.Options{DataDir: dir, Memory: memory.New(st, nil, memory.DefaultConfig(), logger)},
	}, nil
}

func hooksOf(registry *runtime.Registry, st *store.Store, logger *slog.Logger) *hooks.Hooks {
	noFiles := func(agent.ThreadKey) hostfuncs.Folders { return hostfuncs.Folders{} }
	return &hooks.Hooks{Registry: registry, SwitchedOff: st.SwitchedOff, Folders: noFiles, Logger: logger}
}

// converse has a conversation of n steps, and returns the thread's length after it.
func (l *lead) converse(ctx context.Context, thread string, n int) (messages int, err error) {
	config := l.config
	if config.Middleware, err = l.hooks.Place(middleware.Standard(l.chain)); err != nil {
		return 0, err
	}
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
