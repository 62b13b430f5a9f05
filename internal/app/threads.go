package app

import (
	"context"
	"fmt"
	"regexp"
	"time"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/internal/store/record"
)

var errNoUser = fmt.Errorf("%w: the user ID is empty", agent.ErrInvalidInput)

var threadID = regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)

// ValidThreadID reports whether id can name a thread, in a URL and as a folder.
func ValidThreadID(id string) bool { return threadID.MatchString(id) }

func checkKey(key agent.ThreadKey) error {
	if key.UserID == "" {
		return errNoUser
	}
	if !ValidThreadID(key.ThreadID) {
		return fmt.Errorf(`%w: a thread ID is 1 to 64 letters, digits, "_" or "-", not %.80q`, agent.ErrInvalidInput, key.ThreadID)
	}
	return nil
}

// threadsInStore is false for an embedded client that keeps its threads elsewhere, or not at all.
func (a *App) threadsInStore() bool { return a.Threads == a.stored }

// UpdateState changes a listed thread at the checkpoint from, or at its latest if from is "".
func (a *App) UpdateState(ctx context.Context, key agent.ThreadKey, from string, u agent.Update) (at agent.Checkpoint, err error) {
	err = a.Runs.Change(ctx, key, func(held context.Context) error {
		held = context.WithoutCancel(held)                                        // so that the listing follows the state
		if _, err := a.Store.Thread(held, key.UserID, key.ThreadID); err != nil { // it may just have been deleted
			return err
		}
		var err error
		if at, err = a.Threads.Update(held, key, from, u); err != nil {
			return err
		}
		return a.Store.ChangeThread(held, key.UserID, key.ThreadID, func(t *record.Thread) error {
			t.Title, t.UpdatedAt = at.State.Title, at.CreatedAt
			return nil
		})
	})
	return at, err
}

// AddThread lists a new, empty thread. One that exists gives record.ErrExists.
func (a *App) AddThread(ctx context.Context, key agent.ThreadKey, metadata record.Metadata) (record.Thread, error) {
	t := record.NewThread(key.UserID, key.ThreadID, time.Now())
	t.Metadata = metadata
	if err := checkKey(key); err != nil {
		return t, err
	}
	return t, a.Store.AddThread(ctx, t)
}

// DeleteThread cancels the thread's run, and removes its messages, files and runs.
func (a *App) DeleteThread(ctx context.Context, key agent.ThreadKey) error {
	return a.Runs.Evict(ctx, key, func(held context.Context) error { return a.removeThread(context.WithoutCancel(held), key) })
}

// removeThread deletes the listing last, so that a deletion which is cut short can be repeated.
func (a *App) removeThread(ctx context.Context, key agent.ThreadKey) error {
	if err := a.Memory.ForgetThread(ctx, key.UserID, key.ThreadID); err != nil {
		return err
	}
	if err := a.stored.Delete(ctx, key); err != nil {
		return err
	}
	if err := a.removeFiles(ctx, key); err != nil {
		return err
	}
	if err := a.Store.RemoveThread(ctx, key.UserID, key.ThreadID); err != nil {
		return err
	}
	return a.removeFiles(ctx, key) // again, for an upload that ended in between
}

func (a *App) discardThread(ctx context.Context, key agent.ThreadKey) {
	if err := a.removeThread(ctx, key); err != nil {
		a.Logger.ErrorContext(ctx, "cannot delete a temporary thread", "thread", key.ThreadID, "error", err)
	}
}
