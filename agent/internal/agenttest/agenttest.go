// Package agenttest runs an agent against a strict local model server, for tests.
package agenttest

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/agent/model"
	"github.com/deerflow-wasm/deerflow/identity"
	"github.com/deerflow-wasm/deerflow/internal/testing/modeltest"
)

// Key is the thread that a Fixture's runs are on, unless their input says otherwise.
var Key = agent.ThreadKey{UserID: "owner", ThreadID: "thread"}

// Fixture makes a new agent from its Config for every run, as a restart would.
type Fixture struct {
	agent.Config
	Server *modeltest.Server
	Store  *agent.MemoryCheckpointer
	// Events are those of the last run.
	Events []agent.Event

	t   *testing.T
	mu  sync.Mutex
	log strings.Builder
}

// New returns a fixture whose model plays replies over chat completions.
func New(t *testing.T, replies ...modeltest.Reply) *Fixture {
	return Speaking(t, modeltest.Chat, replies...)
}

// Speaking is New for any protocol.
func Speaking(t *testing.T, protocol modeltest.Protocol, replies ...modeltest.Reply) *Fixture {
	f := &Fixture{t: t, Store: new(agent.MemoryCheckpointer)}
	f.Model, f.Server = Model(t, protocol, replies...)
	f.Threads, f.Logger = agent.NewThreads(f.Store), slog.New(slog.NewTextHandler(f, nil))
	return f
}

// Model returns a real model client, and the server that it talks to.
func Model(t *testing.T, protocol modeltest.Protocol, replies ...modeltest.Reply) (agent.Model, *modeltest.Server) {
	t.Helper()
	server := modeltest.New(t, protocol, replies...)
	config := model.Config{Name: "test", Use: "openai", Model: "test", BaseURL: server.URL, APIKey: modeltest.Key, SupportsVision: true}
	config.UseResponsesAPI = protocol == modeltest.Responses
	if protocol == modeltest.Anthropic {
		config.Use = "anthropic"
	}
	m, err := model.New(config)
	if err != nil {
		t.Fatal(err)
	}
	return m, server
}

func (f *Fixture) Write(p []byte) (int, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.log.Write(p)
}

// Log returns all that the agents have logged.
func (f *Fixture) Log() string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.log.String()
}

// Agent returns an agent with the fixture's present Config.
func (f *Fixture) Agent() *agent.Agent {
	f.t.Helper()
	a, err := agent.New(f.Config)
	if err != nil {
		f.t.Fatal(err)
	}
	return a
}

// Try makes a run that may fail.
func (f *Fixture) Try(ctx context.Context, in agent.Input) (agent.Checkpoint, error) {
	f.t.Helper()
	if in.ThreadID == "" {
		in.Principal, in.ThreadID = identity.Principal{UserID: Key.UserID}, Key.ThreadID
	}
	f.Events = nil
	return f.Agent().Run(ctx, in, func(e agent.Event) { f.Events = append(f.Events, e) })
}

// Run makes a run that must succeed.
func (f *Fixture) Run(in agent.Input) agent.Checkpoint {
	f.t.Helper()
	checkpoint, err := f.Try(f.t.Context(), in)
	if err != nil {
		f.t.Fatal(err)
	}
	return checkpoint
}

// Say makes a run of one message, which must succeed.
func (f *Fixture) Say(text string) agent.Checkpoint {
	f.t.Helper()
	return f.Run(Ask(text))
}

// Stored returns the thread's latest checkpoint, as read back from the store.
func (f *Fixture) Stored() agent.Checkpoint {
	f.t.Helper()
	checkpoint, err := f.Threads.Get(f.t.Context(), Key, "")
	if err != nil {
		f.t.Fatal(err)
	}
	return checkpoint
}

// LastRequest returns what the model was last sent.
func (f *Fixture) LastRequest() modeltest.Request {
	requests := f.Server.Requests()
	return requests[len(requests)-1]
}

// Streamed returns the text of the last run's deltas.
func (f *Fixture) Streamed() (text string) {
	for _, e := range f.Events {
		text += e.Delta.Text
	}
	return text
}

// Ask returns the input of one message.
func Ask(text string) agent.Input { return agent.Input{Messages: []agent.Message{agent.Human(text)}} }

// Calls returns a reply of tool calls, each written as a name and, after a space, its arguments.
func Calls(calls ...string) (reply modeltest.Reply) {
	for _, call := range calls {
		name, args, ok := strings.Cut(call, " ")
		if !ok {
			args = "{}"
		}
		reply.Calls = append(reply.Calls, modeltest.Call{Name: name, Args: args})
	}
	return reply
}

// Counter returns a tool that answers with its name, and the count of its calls.
func Counter(name string) (agent.Tool, *atomic.Int32) {
	calls := new(atomic.Int32)
	return agent.Tool{Name: name, Description: "A " + name + " tool.", Run: func(context.Context, agent.Call) (agent.Result, error) {
		calls.Add(1)
		return agent.Result{Text: name}, nil
	}}, calls
}

// Outline writes messages as in "human:hi ai[add] tool:3 tool! ai:done", where "!" is an error.
func Outline(messages []agent.Message) string {
	var words []string
	for _, m := range messages {
		word := string(m.Role)
		for _, call := range m.ToolCalls {
			word += "[" + call.Name + "]"
		}
		switch {
		case m.IsError:
			word += "!"
		case m.Hidden:
			word += "(" + m.Name + ")"
		case m.Text != "":
			word += ":" + m.Text
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

// Equal fails the test unless got and want print the same.
func Equal(t testing.TB, got, want any) {
	t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("\n got %v\nwant %v", got, want)
	}
}

// Contains fails the test unless text has each of parts in it.
func Contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from %.2000q", part, text)
		}
	}
}

// Lacks fails the test if text has any of parts in it.
func Lacks(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%q should not be in %.2000q", part, text)
		}
	}
}
