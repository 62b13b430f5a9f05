package app

import (
	"context"
	"errors"
	"fmt"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/agent/middleware"
)

// Compact summarises a thread's finished turns for the model that options choose. It returns
// what was done, and the ID of the thread's latest checkpoint. A thread with a run gives agent.ErrBusy.
func (a *App) Compact(ctx context.Context, key agent.ThreadKey, options AgentOptions) (done middleware.Compacted, checkpointID string, err error) {
	r, err := a.recipe(options)
	if err = errors.Join(err, checkKey(key)); err != nil {
		return done, "", err
	}
	ctx, release, err := a.hold(ctx, key)
	if err != nil {
		return done, "", err
	}
	defer release()
	last, err := a.Threads.Get(ctx, key, "")
	if err != nil {
		return done, "", err
	}
	if done, err = middleware.Compact(ctx, last.State, r.model.Client, a.summarization(r)); err != nil {
		return done, "", fmt.Errorf("nothing was compacted: %w", err)
	}
	if done.Summarised > 0 {
		last, err = a.Threads.Update(ctx, key, "", done.Update)
	}
	return done, last.ID, err
}
