package app

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"sync"
	"time"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/internal/record"
)

// turns are the runs that did not come through the gateway.
type turns struct {
	mu      sync.Mutex // orders the start of a turn with cancel
	closing context.Context
	stop    context.CancelFunc
	active  sync.WaitGroup
}

func (t *turns) open() { t.closing, t.stop = context.WithCancel(context.Background()) }

func (t *turns) cancel() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.stop()
}

// start runs turn in the background, unless the App is closing.
func (t *turns) start(turn func()) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.closing.Err() != nil {
		return false
	}
	t.active.Go(turn)
	return true
}

// Stream is agent.Agent.Stream on the lead agent, ended by Close. A cancelled
// run waits for no reader, so Close may be called from inside the loop.
func (a *App) Stream(ctx context.Context, options AgentOptions, in agent.Input) iter.Seq2[agent.Event, error] {
	return func(yield func(agent.Event, error) bool) {
		ctx, cancel := context.WithCancelCause(ctx)
		defer cancel(nil)
		defer context.AfterFunc(a.turns.closing, func() { cancel(ErrClosed) })()
		events := make(chan agent.Event)
		var err error
		if !a.turns.start(func() {
			defer close(events)
			err = a.run(ctx, options, in, events)
		}) {
			yield(agent.Event{}, ErrClosed)
			return
		}
		defer func() {
			cancel(nil)
			for range events {
			}
		}()
		for event := range events {
			if !yield(event, nil) {
				return
			}
		}
		if err != nil {
			yield(agent.Event{}, err)
		}
	}
}

func (a *App) run(ctx context.Context, options AgentOptions, in agent.Input, events chan<- agent.Event) error {
	key := agent.ThreadKey{UserID: in.Principal.UserID, ThreadID: in.ThreadID}
	if err := checkKey(key); err != nil {
		return err
	}
	ctx, release, err := a.hold(ctx, key)
	if err != nil {
		return err
	}
	defer release()
	lead, err := a.LeadAgent(ctx, options)
	var stored *agent.Checkpoint
	if err == nil {
		_, err = lead.Run(ctx, in, func(event agent.Event) {
			stored = cmp.Or(event.Checkpoint, stored)
			select {
			case events <- event:
			case <-ctx.Done():
			}
		})
	}
	if ctx.Err() != nil {
		err = ctx.Err()
		if cause := context.Cause(ctx); errors.Is(cause, ErrClosed) || errors.Is(cause, record.ErrUnavailable) {
			err = cause
		}
	}
	if stored != nil && a.threadsInStore() {
		err = cmp.Or(err, a.list(context.WithoutCancel(ctx), key, stored))
	}
	return err
}

func (a *App) threadsInStore() bool { return a.Threads != nil && a.options.Checkpointer == nil }

// hold keeps a run over HTTP, on this node or another, from writing to a thread.
func (a *App) hold(ctx context.Context, key agent.ThreadKey) (held context.Context, release func(), err error) {
	if !a.threadsInStore() {
		return ctx, func() {}, nil
	}
	return a.Store.HoldThread(ctx, key, "", 0)
}

// list shows a thread to the HTTP API, which lists only those with a record.
func (a *App) list(ctx context.Context, key agent.ThreadKey, last *agent.Checkpoint) error {
	now := time.Now().UTC()
	refresh := func(t *record.Thread) error {
		t.Title, t.UpdatedAt, t.Status = last.State.Title, now, record.ThreadIdle
		if len(last.Interrupts) > 0 {
			t.Status = record.ThreadInterrupted
		}
		return nil
	}
	err := a.Store.ChangeThread(ctx, key.UserID, key.ThreadID, refresh)
	if !errors.Is(err, record.ErrNotFound) {
		return err
	}
	thread := record.Thread{UserID: key.UserID, ID: key.ThreadID, Metadata: record.Metadata{}, CreatedAt: now}
	_ = refresh(&thread)
	if err := a.Store.AddThread(ctx, thread); !errors.Is(err, record.ErrExists) {
		return err
	}
	return nil
}
