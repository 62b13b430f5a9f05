package app

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/deerflow-wasm/deerflow/agent"
)

// retryPresenting is how often a busy thread is tried. Its run may be another gateway's, whose end is told to nobody.
const retryPresenting = 500 * time.Millisecond

// unpresented are the files that direct calls have presented in busy threads. A thread that is listed has a retry pending.
type unpresented struct {
	mu    sync.Mutex
	paths map[agent.ThreadKey][]string
}

// present adds files to a thread's artifacts, once no run holds it. The call that wrote them has succeeded, so a failure is only logged.
func (a *App) present(ctx context.Context, thread agent.ThreadKey, paths []string) {
	if !a.threadsInStore() {
		return
	}
	ctx = context.WithoutCancel(ctx)
	err := a.Runs.Change(ctx, thread, func(held context.Context) error {
		if _, err := a.Store.Thread(held, thread.UserID, thread.ThreadID); err != nil { // It may have been deleted meanwhile.
			return err
		}
		_, err := a.Threads.Update(held, thread, "", agent.Update{Artifacts: paths})
		return err
	})
	switch {
	case errors.Is(err, agent.ErrBusy):
		if first := a.unpresented.add(thread, paths); first {
			time.AfterFunc(retryPresenting, func() { a.present(ctx, thread, a.unpresented.take(thread)) })
		}
	case err != nil:
		a.Logger.WarnContext(ctx, "a tool's files were not presented", "user", thread.UserID, "thread", thread.ThreadID, "error", err)
	}
}

func (u *unpresented) add(thread agent.ThreadKey, paths []string) (first bool) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.paths == nil {
		u.paths = map[agent.ThreadKey][]string{}
	}
	old, listed := u.paths[thread]
	u.paths[thread] = slices.Compact(slices.Sorted(slices.Values(append(old, paths...))))
	return !listed
}

func (u *unpresented) take(thread agent.ThreadKey) []string {
	u.mu.Lock()
	defer u.mu.Unlock()
	defer delete(u.paths, thread)
	return u.paths[thread]
}
