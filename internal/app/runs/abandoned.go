package runs

import (
	"context"
	"errors"
	"time"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/internal/store/record"
)

const sweepEvery = 2 * time.Second

// watch sweeps now, and then at intervals until stop is called. A failure is only
// logged, once, so a server starts on a full disk and catches up when there is room.
func (r *Runner) watch(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	failing := false
	sweep := func() {
		err := r.sweep(ctx)
		switch {
		case ctx.Err() != nil:
		case err != nil && !failing:
			r.logger.Error("cannot check on unfinished runs; trying again", "error", err)
		case err == nil && failing:
			r.logger.Info("storage is available again")
		}
		failing = err != nil
	}
	sweep()
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(sweepEvery):
				sweep()
			}
		}
	}()
	return func() {
		cancel()
		<-stopped
	}
}

// sweep finishes what runs and uploads never will, because their node died, lost its lease or could
// not write. It records the runs as interrupted, deletes their temporary threads, and gives back the
// room that they reserved. Any number of nodes may sweep at once.
func (r *Runner) sweep(ctx context.Context) error {
	abandoned, err := r.store.AbandonedRuns(ctx)
	for _, run := range abandoned {
		err = errors.Join(err, r.store.CountFiles(ctx, threadOf(run)), r.interruptAbandoned(ctx, run))
	}
	temporary, listErr := r.store.AbandonedThreads(ctx)
	for _, thread := range temporary {
		err = errors.Join(err, r.discardAbandoned(ctx, thread))
	}
	return errors.Join(err, listErr, r.store.SettleAbandoned(ctx))
}

func (r *Runner) discardAbandoned(ctx context.Context, thread record.Thread) error {
	key := agent.ThreadKey{UserID: thread.UserID, ThreadID: thread.ID}
	err := r.Change(ctx, key, func(held context.Context) error {
		// It may be gone by now, and another may have its name.
		now, err := r.store.Thread(held, key.UserID, key.ThreadID)
		if err == nil && now.TemporaryFor != "" {
			r.discard(held, key)
		}
		return err
	})
	if errors.Is(err, agent.ErrBusy) || errors.Is(err, record.ErrNotFound) || errors.Is(err, ErrClosed) {
		return nil
	}
	return err
}

func (r *Runner) interruptAbandoned(ctx context.Context, run record.Run) error {
	last, err := r.threads.Get(ctx, threadOf(run), "")
	if errors.Is(err, record.ErrUnavailable) || ctx.Err() != nil {
		return err
	} else if err != nil { // a damaged thread must not stay busy for ever
		r.logger.Error("cannot read the thread of an unfinished run", "run", run.ID, "error", err)
	}
	run.Status, run.UpdatedAt = record.RunInterrupted, time.Now().UTC()
	if err := r.store.SaveAbandonedRun(ctx, run, listing(run, &last)); !errors.Is(err, record.ErrNotFound) {
		return err
	}
	return nil
}

func threadOf(run record.Run) agent.ThreadKey {
	return agent.ThreadKey{UserID: run.UserID, ThreadID: run.ThreadID}
}
