package app

import (
	"context"
	"fmt"
	"regexp"
	"time"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/internal/app/runs"
	"github.com/deerflow-wasm/deerflow/internal/store"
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
func (a *App) UpdateState(ctx context.Context, key agent.ThreadKey, from string, u agent.Update) (agent.Checkpoint, error) {
	return a.changeState(ctx, key, func(held context.Context) (agent.Checkpoint, error) { return a.Threads.Update(held, key, from, u) })
}

// SwitchBranch is [agent.Threads.SwitchBranch] for a listed thread.
func (a *App) SwitchBranch(ctx context.Context, key agent.ThreadKey, tip string) (agent.Checkpoint, error) {
	return a.changeState(ctx, key, func(held context.Context) (agent.Checkpoint, error) { return a.Threads.SwitchBranch(held, key, tip) })
}

func (a *App) changeState(ctx context.Context, key agent.ThreadKey, change func(context.Context) (agent.Checkpoint, error)) (at agent.Checkpoint, err error) {
	err = a.Runs.Change(ctx, key, func(held context.Context) error {
		held = context.WithoutCancel(held)                                        // so that the listing follows the state
		if _, err := a.Store.Thread(held, key.UserID, key.ThreadID); err != nil { // it may just have been deleted
			return err
		}
		var err error
		if at, err = change(held); err != nil {
			return err
		}
		return a.ChangeThread(held, key, func(t *record.Thread) error {
			failed := t.Status == record.ThreadError && (at.Next != "" || at.State.Ending() != agent.EndingFinished)
			runs.Describe(t, &at)
			if failed && t.Status == record.ThreadIdle {
				t.Status = record.ThreadError
			}
			t.UpdatedAt = at.CreatedAt
			return nil
		})
	})
	return at, err
}

// ChangeThread edits a thread's listing atomically. change may be called more than once.
func (a *App) ChangeThread(ctx context.Context, key agent.ThreadKey, change func(*record.Thread) error) error {
	defer a.Changes.Announce(TopicThreads, key.UserID)
	return a.Store.ChangeThread(ctx, key.UserID, key.ThreadID, change)
}

// announcedRuns is the store as the runner uses it. It tells a user's windows when a run of
// theirs begins and when it ends, whoever started it.
type announcedRuns struct {
	*store.Store
	changes *Changes
}

func (s announcedRuns) SaveRun(ctx context.Context, r record.Run, change func(*record.Thread) error) error {
	defer s.changes.Announce(TopicThreads, r.UserID)
	return s.Store.SaveRun(ctx, r, change)
}

func (s announcedRuns) SaveAbandonedRun(ctx context.Context, r record.Run, change func(*record.Thread) error) error {
	defer s.changes.Announce(TopicThreads, r.UserID)
	return s.Store.SaveAbandonedRun(ctx, r, change)
}

// AddThread lists a new, empty thread. One that exists gives record.ErrExists.
func (a *App) AddThread(ctx context.Context, key agent.ThreadKey, metadata record.Metadata) (record.Thread, error) {
	t := record.NewThread(key.UserID, key.ThreadID, time.Now())
	t.Metadata = metadata
	if err := checkKey(key); err != nil {
		return t, err
	}
	defer a.Changes.Announce(TopicThreads, key.UserID)
	return t, a.Store.AddThread(ctx, t)
}

// DeleteThreadIfUnused is DeleteThread for a thread that has no run, no state and no upload. Any other stays.
func (a *App) DeleteThreadIfUnused(ctx context.Context, key agent.ThreadKey) error {
	return a.Runs.Change(ctx, key, func(held context.Context) error {
		_, history, err := a.stored.Size(held, key)
		if err != nil || history > 0 {
			return err
		}
		if uploads, err := a.Files.Of(key.UserID, key.ThreadID).ListUploads(); err != nil || len(uploads) > 0 {
			return err
		}
		return a.removeThread(held, key)
	})
}

// DeleteThread cancels the thread's run, and removes its messages, files and runs.
func (a *App) DeleteThread(ctx context.Context, key agent.ThreadKey) error {
	return a.Runs.Evict(ctx, key, func(held context.Context) error { return a.removeThread(context.WithoutCancel(held), key) })
}

// removeThread deletes the listing last, so that a deletion which is cut short can be repeated.
func (a *App) removeThread(ctx context.Context, key agent.ThreadKey) error {
	defer a.Changes.Announce(TopicThreads, key.UserID)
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
