package agent

import (
	"errors"
	"fmt"
	"log/slog"
	"reflect"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/deerflow-wasm/deerflow/identity"
)

// Run is a run under way, as its tools and middleware see it. It is safe for concurrent use.
type Run struct {
	agent *Agent
	input Input

	mu       sync.Mutex // guards thread, holding, ended and unasked against the tools
	thread   *writer
	holding  bool  // new messages must wait for the tools' results
	ended    bool  // a tool that outlives the run can change nothing
	unasked  error // set if a gate has held a call back
	locals   sync.Map
	reached  sync.Map // the IDs of the calls that have come to their tools
	callIDs  callIDs
	history  soundness
	redoing  []Message               // the unfinished replies that the next one replaces
	attempts sync.Map                // by message ID, the *attempt that streamed it
	latest   atomic.Pointer[attempt] // the one on the user's screen, until it fails or joins the thread

	emitMu    sync.Mutex // guards the rest, and is held during a call of emit
	node      string
	emit      func(Event)
	lastEvent time.Time
}

// ID returns the run's ID.
func (r *Run) ID() string { return r.input.RunID }

// Thread returns the key of the run's thread.
func (r *Run) Thread() ThreadKey { return r.thread.key }

// Principal returns who the run acts for.
func (r *Run) Principal() identity.Principal { return r.input.Principal }

// Tools returns all of the agent's tools, deferred ones included.
func (r *Run) Tools() []Tool { return r.agent.config.Tools }

// Model returns the agent's model.
func (r *Run) Model() Model { return r.agent.config.Model }

// Quiet returns how long ago the run's last event was.
func (r *Run) Quiet() time.Duration {
	r.emitMu.Lock()
	defer r.emitMu.Unlock()
	return time.Since(r.lastEvent)
}

// Logger returns the agent's logger, with the user, thread and run as attributes.
func (r *Run) Logger() *slog.Logger {
	return r.agent.config.Logger.With("user", r.input.Principal.UserID, "thread", r.input.ThreadID, "run", r.input.RunID)
}

// State returns the state, with every update so far.
func (r *Run) State() State {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.thread.state.shared()
}

// Update changes the state at once; the change is stored when the step ends. Messages
// given while tools are running are added after the last of their results.
func (r *Run) Update(u Update) error {
	added, err := r.update(u)
	for _, m := range added {
		if m.Role == RoleAI && !m.Hidden {
			r.announce(m)
		}
	}
	return err
}

func (r *Run) update(u Update) (added []Message, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.ended {
		return nil, errors.New("the run has ended")
	}
	c, err := settle(r.thread.state, u)
	if err != nil {
		return nil, err
	}
	for i, m := range c.Messages {
		if u.Messages[i].ID == "" {
			added = append(added, m)
		}
	}
	if r.holding {
		r.thread.at.Held, c.Messages = append(r.thread.at.Held, c.Messages...), nil
	}
	r.thread.add(c)
	return added, nil
}

// Emit sends value to whoever follows the run, as an EventCustom.
func (r *Run) Emit(value any) { r.send(Event{Kind: EventCustom, Custom: value}) }

// Local returns the run's own value of type T, which starts as zero and is not stored.
// Declare a type for the purpose. Tool calls that share one must lock it themselves.
func Local[T any](run *Run) *T {
	key := reflect.TypeFor[T]()
	value, ok := run.locals.Load(key)
	if !ok {
		value, _ = run.locals.LoadOrStore(key, new(T))
	}
	return value.(*T)
}

func (r *Run) send(e Event) {
	r.emitMu.Lock()
	defer r.emitMu.Unlock()
	r.lastEvent = time.Now()
	if r.emit != nil {
		e.Node = r.node
		r.emit(e)
	}
}

func (r *Run) enter(node string) {
	r.emitMu.Lock()
	defer r.emitMu.Unlock()
	r.node = node
}

func (r *Run) close() {
	r.mu.Lock()
	r.ended = true
	r.mu.Unlock()
	r.emitMu.Lock()
	r.emit = nil
	r.emitMu.Unlock()
}

// guard calls f, and returns a panic in it as an error.
func (r *Run) guard(f func() error) (err error) {
	defer func() {
		if p := recover(); p != nil {
			r.Logger().Error("panic in a tool, model or middleware", "panic", p, "stack", string(debug.Stack()))
			err = fmt.Errorf("panic: %v", p)
		}
	}()
	return f()
}
