package gateway

import (
	"context"
	"errors"
	"log/slog"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/agent/model"
	"github.com/deerflow-wasm/deerflow/internal/auth"
	"github.com/deerflow-wasm/deerflow/internal/extensions"
	"github.com/deerflow-wasm/deerflow/internal/guesttest"
	"github.com/deerflow-wasm/deerflow/internal/memory"
	"github.com/deerflow-wasm/deerflow/internal/modelconfig"
	"github.com/deerflow-wasm/deerflow/internal/modeltest"
	"github.com/deerflow-wasm/deerflow/internal/prompt"
	"github.com/deerflow-wasm/deerflow/internal/record"
	"github.com/deerflow-wasm/deerflow/internal/skills"
	datastore "github.com/deerflow-wasm/deerflow/internal/store"
	"github.com/deerflow-wasm/deerflow/runtime"
)

// site is a listening gateway made of real parts, with a local model server.
type site struct {
	*Server
	t            testing.TB
	url, dir     string
	store        *datastore.Store
	model        *modeltest.Server
	owner, other *client
	pluginLog    *logBuffer
	// nodes are the site's gateways, of which it is the first. Each listens at its direct URL.
	nodes  []*site
	direct string
	// gate lets one call of the "flood" tool begin, and then lets it return.
	gate chan struct{}
	// chain is more middleware for the agent.
	chain []agent.Middleware
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// newSite starts a site. Each of adjust may change a gateway before it listens. The
// build tag "cluster" makes it one of several gateways, so see newLoneSite.
func newSite(t testing.TB, adjust ...func(*site)) *site { return makeSite(t, startSite, adjust) }

// newLoneSite is newSite for a test of one process: its log, its counts, its sockets.
func newLoneSite(t testing.TB, adjust ...func(*site)) *site { return makeSite(t, startAlone, adjust) }

var startSite = startAlone

func startAlone(s *site, adjust []func(*site)) {
	s.start(datastore.Config{}, adjust)
	s.nodes, s.url = []*site{s}, s.direct
}

func makeSite(t testing.TB, start func(*site, []func(*site)), adjust []func(*site)) *site {
	s := &site{t: t, dir: t.TempDir(), model: modeltest.New(t, modeltest.Chat), gate: make(chan struct{}), pluginLog: &logBuffer{}}
	start(s, adjust)
	s.owner, s.other = s.user("owner", false), s.user("other", false)
	return s
}

// start makes s a listening gateway.
func (s *site) start(database datastore.Config, adjust []func(*site)) {
	t := s.t
	s.store = must(datastore.Connect(t.Context(), s.dir, database))
	t.Cleanup(func() { s.store.Close() })
	logger := slog.New(slog.DiscardHandler)
	switches := extensions.Open(filepath.Join(s.dir, "extensions_config.json"))
	config := model.Config{Name: "vendor/small", Use: "openai", Model: "m", BaseURL: s.model.URL, APIKey: modeltest.Key}
	llm := must(model.New(config))
	plugins := must(runtime.New(runtime.Options{
		CacheDir: guesttest.CacheDir(t), Storage: s.store.PluginStorage(), Logger: slog.New(slog.NewTextHandler(s.pluginLog, nil)),
	}))
	t.Cleanup(func() { plugins.Close() })
	s.Server = must(New(t.Context(), Options{
		Accounts: auth.New(s.store, auth.Options{}), Store: s.store, Threads: agent.NewThreads(s.store.Checkpointer()),
		Models: []modelconfig.Entry{{Config: config}}, Extensions: switches, Skills: skills.New(filepath.Join(s.dir, "skills"), switches, logger),
		Memory: memory.New(s.store, nil, memory.DefaultConfig(), logger), DataDir: s.dir, AgentsDir: filepath.Join(s.dir, "agents"),
		Plugins: plugins, Logger: logger,
		Agent: func(_ context.Context, o RunOptions) (*agent.Agent, error) {
			if o.ModelName != "" && o.ModelName != config.Name {
				return nil, errors.New("no model is named " + o.ModelName)
			}
			if _, err := prompt.LoadAgent(s.parts.AgentsDir, o.AgentName); err != nil {
				return nil, err
			}
			return agent.New(agent.Config{Model: llm, Threads: s.parts.Threads, Tools: s.tools(), Middleware: append([]agent.Middleware{titler}, s.chain...), Logger: logger})
		},
	}))
	for _, f := range adjust {
		f(s)
	}
	listener := httptest.NewServer(s.Server)
	t.Cleanup(func() {
		s.Server.Close()
		listener.CloseClientConnections()
		listener.Close()
	})
	s.direct = listener.URL
}

// Drain drains every gateway.
func (s *site) Drain(ctx context.Context) {
	for _, node := range s.nodes {
		node.Server.Drain(ctx)
	}
}

// Close closes every gateway.
func (s *site) Close() {
	for _, node := range s.nodes {
		node.Server.Close()
	}
}

// user makes an account with a bearer token and no password, which would take time to hash.
func (s *site) user(id string, admin bool) *client {
	u := record.User{ID: id, Email: id + "@example.com", Admin: admin}
	must(0, s.store.AddUser(s.t.Context(), u, record.Password{}))
	token, _, err := s.parts.Accounts.CreateToken(s.t.Context(), u.Email, "")
	return s.visitor().with("Authorization", "Bearer "+must(token, err))
}

func (s *site) visitor() *client { return newClient(s.t, s.url) }

var titler = agent.Middleware{AfterRun: func(_ context.Context, run *agent.Run) error {
	return run.Update(agent.Update{Title: run.State().Messages[0].Text})
}}

func (s *site) tools() []agent.Tool {
	type size struct{ Events, Bytes int }
	return []agent.Tool{
		{Name: "approve", Run: func(_ context.Context, call agent.Call) (agent.Result, error) {
			answer, err := call.Run.Suspend("approval", "Go ahead?")
			return agent.Result{Text: "answer: " + string(answer)}, err
		}},
		agent.NewTool("flood", "", func(ctx context.Context, call agent.Call, n size) (agent.Result, error) {
			s.pass(ctx)
			filler := strings.Repeat("x", n.Bytes)
			for i := range n.Events {
				call.Run.Emit([]any{i, filler})
			}
			s.pass(ctx)
			return agent.Result{}, nil
		}),
	}
}

func (s *site) pass(ctx context.Context) {
	select {
	case <-s.gate:
	case <-ctx.Done():
	}
}

// held queues a reply that streams its text and then waits until release is called.
func (s *site) held(text string) (release func()) {
	hold := make(chan struct{})
	s.model.Push(modeltest.Reply{Text: text, Hold: hold})
	return func() { close(hold) }
}

// logBuffer can be read while it is written.
type logBuffer struct {
	mu   sync.Mutex
	text strings.Builder
}

func (b *logBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *logBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting until " + what)
		}
	}
}
