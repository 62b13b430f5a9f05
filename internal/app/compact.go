package app

import (
	"context"
	"fmt"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/agent/middleware"
	"github.com/deerflow-wasm/deerflow/internal/internalapi"
)

// Compact summarises a thread's finished turns for the model that options choose. It returns
// what was done, and the ID of the thread's latest checkpoint. A thread with a run gives agent.ErrBusy.
func (a *App) Compact(ctx context.Context, key agent.ThreadKey, options AgentOptions) (done middleware.Compacted, checkpointID string, err error) {
	if err := checkKey(key); err != nil {
		return done, "", err
	}
	options.userID = key.UserID
	r, err := a.recipe(ctx, options)
	if err != nil {
		return done, "", &AgentError{err}
	}
	compact := func(held context.Context) error {
		last, err := a.Threads.Get(held, key, "")
		if err != nil {
			return err
		}
		done, err = middleware.Compact(internalapi.WithThread(held, key.UserID, key.ThreadID), last.State, r.model.Client, a.summarization(r))
		if err != nil {
			return fmt.Errorf("nothing was compacted: %w", err)
		}
		if done.Summarised > 0 {
			last, err = a.Threads.Update(held, key, "", done.Update)
			a.Changes.Announce(TopicThreads, key.UserID)
		}
		checkpointID = last.ID
		return err
	}
	if a.threadsInStore() {
		err = a.Runs.Occupy(ctx, key, compact)
	} else {
		err = compact(ctx)
	}
	return done, checkpointID, err
}
