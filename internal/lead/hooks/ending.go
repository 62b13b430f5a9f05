package hooks

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/internal/lead/subagent"
	"github.com/deerflow-wasm/deerflow/runtime"
	"github.com/deerflow-wasm/deerflow/runtime/bundle"
)

// Nobody waits for after_run, so these bound the ended runs that wait for it: in number for each user and in
// all, in the bytes of their messages, and in time, which includes the wait for a concurrency slot.
const (
	maxEndingsOfUser = 64
	maxEndings       = 1024
	maxBytesOfUser   = 32 << 20
	maxBytes         = 256 << 20
	endingTimeout    = 5 * time.Minute
)

// Turn gathers what the after_run hooks are told of one run.
type Turn struct {
	messages []agent.Message
	usage    agent.Usage
}

// Follow takes each of the run's events, one at a time.
func (t *Turn) Follow(e agent.Event) {
	switch e.Kind {
	case agent.EventCustom:
		t.usage = t.usage.Add(subagent.Usage(e.Custom))
	case agent.EventMessage:
		t.usage = t.usage.Add(e.Message.Usage)
	case agent.EventCheckpoint:
		t.messages = append(t.messages, e.Update.Messages...)
	}
}

// own gives each message once, as the run left it.
func (t *Turn) own() []agent.Message {
	var own []agent.Message
	places := map[string]int{}
	for _, m := range t.messages {
		if at, seen := places[m.ID]; seen {
			own[at] = m
			continue
		}
		places[m.ID], own = len(own), append(own, m)
	}
	return own
}

// Ending is a run that has ended.
type Ending struct {
	Thread        agent.ThreadKey
	RunID, Status string
	Turn          *Turn
	// Files, if set, gives the hooks the thread's files until its last result is called.
	Files func(context.Context) (context.Context, hostfuncs.Folders, func())
}

// HasAfterRun reports whether any plugin may have a hook at after_run. If none may, a run need gather no Turn.
func (h *Hooks) HasAfterRun() bool {
	return slices.ContainsFunc(h.Registry.Plugins(), func(p *runtime.Plugin) bool { return slices.Contains(p.Allowed().Hooks, hostfuncs.AfterRun) })
}

// AfterRun starts the after_run hooks of a run, and returns at once. Of ctx only the values count.
func (h *Hooks) AfterRun(ctx context.Context, e Ending) {
	logger := h.Logger.With("user", e.Thread.UserID, "thread", e.Thread.ThreadID, "run", e.RunID)
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), endingTimeout)
	size := min(agent.State{Messages: e.Turn.messages}.Size(), bundle.MaxHookBytes)
	started := h.endings.start(e.Thread.UserID, size, cancel, func() {
		if err := h.afterRun(ctx, e); err != nil {
			logger.ErrorContext(ctx, "a run's after_run hooks did not all run", "error", err)
		}
	})
	if !started {
		cancel()
		logger.ErrorContext(ctx, "a run's after_run hooks did not run, since too many ended runs are waiting for theirs")
	}
}

func (h *Hooks) afterRun(ctx context.Context, e Ending) error {
	var folders hostfuncs.Folders
	if e.Files != nil {
		var release func()
		ctx, folders, release = e.Files(ctx)
		defer release()
	}
	set, err := h.For(ctx, e.Thread, folders)
	if err != nil || len(set.at[hostfuncs.AfterRun]) == 0 {
		return err
	}
	var input []byte
	// A run that is too large still counts, with its latest messages.
	for messages := Shown(e.Turn.own()); input == nil || len(input) > bundle.MaxHookBytes; messages = messages[(len(messages)+1)/2:] {
		input, err = encode(struct {
			Status   string              `json:"status"`
			RunID    string              `json:"run_id"`
			Usage    agent.Usage         `json:"usage"`
			Messages []hostfuncs.Message `json:"messages"`
		}{e.Status, e.RunID, e.Turn.usage, messages})
		if err != nil {
			return err
		}
	}
	for _, k := range set.at[hostfuncs.AfterRun] {
		_, _ = set.call(ctx, k, hostfuncs.AfterRun, input) // The registry logs a failure, and the other hooks still run.
	}
	return ctx.Err()
}

// Close waits for the after_run hooks that are under way until ctx ends, and then stops them. No more start.
func (h *Hooks) Close(ctx context.Context) {
	e := &h.endings
	e.mu.Lock()
	e.closed = true
	e.mu.Unlock()
	defer context.AfterFunc(ctx, e.stopAll)()
	e.running.Wait()
}

// endings are the ended runs whose hooks are under way.
type endings struct {
	mu      sync.Mutex
	all     []*ending
	closed  bool
	running sync.WaitGroup
}

type ending struct {
	userID string
	size   int64
	stop   func()
}

// start does work in the background, unless a limit is in the way.
func (e *endings) start(userID string, size int64, stop, work func()) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	count, own, total := 0, size, size
	for _, other := range e.all {
		total += other.size
		if other.userID == userID {
			count, own = count+1, own+other.size
		}
	}
	if e.closed || count >= maxEndingsOfUser || len(e.all) >= maxEndings || own > maxBytesOfUser || total > maxBytes {
		return false
	}
	this := &ending{userID, size, stop}
	e.all = append(e.all, this)
	e.running.Go(func() {
		work()
		stop()
		e.mu.Lock()
		defer e.mu.Unlock()
		e.all = slices.DeleteFunc(e.all, func(other *ending) bool { return other == this })
	})
	return true
}

func (e *endings) stopAll() {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, one := range e.all {
		one.stop()
	}
}
