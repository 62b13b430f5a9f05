package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/deerflow-wasm/deerflow/internal/internalapi"
	"github.com/deerflow-wasm/deerflow/internal/telemetry/tracing"
)

// Config describes an agent. Only Model is required.
type Config struct {
	Model Model
	// Instructions begin the system text. Providers cache a request's unchanged start,
	// so put nothing here that differs from one run to the next.
	Instructions string
	Tools        []Tool
	Middleware   []Middleware
	// Threads keeps the conversations. If nil, every run starts from an empty state.
	Threads *Threads
	// Thinking and Effort are passed on in each [Request].
	Thinking bool
	Effort   string
	// Logger defaults to slog.Default.
	Logger *slog.Logger
}

// Agent runs turns of conversation. It is cheap to make, and safe for concurrent use.
type Agent struct {
	config Config // with the middleware's instructions and tools added
	tools  map[string]*Tool
}

// New returns an agent, or says what is wrong with config.
func New(config Config) (*Agent, error) {
	if config.Model == nil {
		return nil, errors.New("agent: no model")
	}
	config.Logger = cmp.Or(config.Logger, slog.Default())
	config.Tools, config.Middleware = slices.Clone(config.Tools), slices.Clone(config.Middleware)
	for i, m := range config.Middleware {
		if m.Name != "" && slices.ContainsFunc(config.Middleware[:i], func(other Middleware) bool { return other.Name == m.Name }) {
			return nil, fmt.Errorf("agent: two middleware are named %q", m.Name)
		}
		if m.Instructions != "" {
			config.Instructions = strings.TrimSpace(config.Instructions + "\n\n" + m.Instructions)
		}
		config.Tools = append(config.Tools, m.Tools...)
	}
	tools := make(map[string]*Tool, len(config.Tools))
	for i := range config.Tools {
		tool := &config.Tools[i]
		if tool.Schema == nil {
			tool.Schema = json.RawMessage(`{"type":"object","properties":{}}`)
		}
		switch {
		case !toolName.MatchString(tool.Name):
			return nil, fmt.Errorf(`agent: tool %q: a name is 1 to 64 letters, digits, "_" or "-"`, tool.Name)
		case tools[tool.Name] != nil:
			return nil, fmt.Errorf("agent: two tools are named %q", tool.Name)
		case tool.Run == nil:
			return nil, fmt.Errorf("agent: tool %q has no Run function", tool.Name)
		case !json.Valid(tool.Schema):
			return nil, fmt.Errorf("agent: tool %q: its schema is not JSON", tool.Name)
		}
		tools[tool.Name] = tool
	}
	config.Tools = slices.Clip(config.Tools)
	return &Agent{config: config, tools: tools}, nil
}

// Run runs a turn to its end, and returns the thread's last checkpoint, even along with
// an error. If that checkpoint has Interrupts, the turn is suspended: answer with
// [Input.Resume]. Cancelling ctx ends the run and leaves the thread ready for the next.
//
// emit, which may be nil, is called for one event at a time and never after Run has
// returned. The run waits for it.
func (a *Agent) Run(ctx context.Context, in Input, emit func(Event)) (Checkpoint, error) {
	key := in.withDefaults()
	var store Checkpointer
	if threads := a.config.Threads; threads != nil {
		unlock, err := threads.lock(key)
		if err != nil {
			return Checkpoint{}, err
		}
		defer unlock()
		store = threads.store
	}
	w, err := openWriter(ctx, store, key, in.From)
	if err == nil && in.IfLatest != "" && in.IfLatest != w.head.ID {
		err = ErrChanged
	}
	if err == nil && in.Replace != "" {
		w, err = w.branchOff(ctx, in.Replace)
	}
	if err != nil {
		return Checkpoint{}, err
	}
	run := &Run{agent: a, input: in, thread: w, node: "start", emit: emit, lastEvent: time.Now()}
	defer run.close()
	ctx, end := tracing.Start(internalapi.WithThread(ctx, key.UserID, key.ThreadID), "agent.run", "thread.id", in.ThreadID)
	err = run.loop(ctx)
	end(err)
	return w.last, err
}

// Stream is [Agent.Run] as an iterator. If the run fails, the last pair has its error.
// Leaving the loop early cancels the run, and waits for it to end.
func (a *Agent) Stream(ctx context.Context, in Input) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		events := make(chan Event)
		var err error
		go func() {
			defer close(events)
			_, err = a.Run(ctx, in, func(e Event) { events <- e })
		}()
		defer func() {
			cancel()
			for range events {
			}
		}()
		for e := range events {
			if !yield(e, nil) {
				return
			}
		}
		if err != nil {
			yield(Event{}, err)
		}
	}
}
