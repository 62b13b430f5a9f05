package gateway

import (
	"context"
	"fmt"
	"log/slog"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/internal/app"
	"github.com/deerflow-wasm/deerflow/internal/config"
	datastore "github.com/deerflow-wasm/deerflow/internal/store"
	"github.com/deerflow-wasm/deerflow/internal/store/record"
	"github.com/deerflow-wasm/deerflow/internal/testing/guesttest"
	"github.com/deerflow-wasm/deerflow/internal/testing/modeltest"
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
	chain    []agent.Middleware
	wrapTool func(context.Context, agent.Call, agent.ToolFunc) (agent.Result, error)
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

// start makes s a listening gateway. Its agent has only the site's tools and chain, so that a test
// sees what the gateway does and not what the standard middleware adds.
func (s *site) start(database datastore.Config, adjust []func(*site)) {
	t := s.t
	file := filepath.Join(s.dir, "config.yaml")
	writeFile(file, fmt.Sprintf("models: [{name: vendor/small, use: openai, model: m, base_url: %q, api_key: %s}]\nmemory: {enabled: false}", s.model.URL, modeltest.Key))
	settings := must(config.Load(file))
	settings.Database = database
	_ = os.Symlink(guesttest.CacheDir(t), filepath.Join(s.dir, "cache")) // another node may have made it
	a := must(app.Open(t.Context(), app.Options{
		Config: settings, DataDir: s.dir, Logger: slog.New(slog.NewTextHandler(s.pluginLog, nil)), Middleware: []agent.Middleware{s.guard()},
	}))
	t.Cleanup(func() { a.Close() })
	a.Agent = func(ctx context.Context, o app.AgentOptions) (*agent.Agent, error) {
		m, err := a.ModelFor(ctx, o)
		if err != nil {
			return nil, err
		}
		return agent.New(agent.Config{Model: m.Client, Threads: a.Threads, Tools: s.tools(), Middleware: append([]agent.Middleware{titler}, s.chain...), Logger: a.Logger})
	}
	s.store, s.Server = a.Store, must(New(a))
	for _, f := range adjust {
		f(s)
	}
	listener := httptest.NewUnstartedServer(s.Server)
	listener.Listener = s.pace.Linger(listener.Listener)
	listener.Start()
	t.Cleanup(func() {
		a.Runs.Close()
		listener.CloseClientConnections()
		listener.Close()
	})
	s.direct = listener.URL
}

// guard puts the site's wrapTool, if it has one, in the way of direct tool calls.
func (s *site) guard() agent.Middleware {
	return agent.Middleware{WrapTool: func(ctx context.Context, call agent.Call, next agent.ToolFunc) (agent.Result, error) {
		if s.wrapTool == nil {
			return next(ctx, call)
		}
		return s.wrapTool(ctx, call, next)
	}}
}

// Drain drains every gateway.
func (s *site) Drain(ctx context.Context) {
	for _, node := range s.nodes {
		node.app.Runs.Drain(ctx)
	}
}

// Close ends the runs of every gateway.
func (s *site) Close() {
	for _, node := range s.nodes {
		node.app.Runs.Close()
	}
}

// user makes an account with a bearer token and no password, which would take time to hash.
func (s *site) user(id string, admin bool) *client {
	u := record.User{ID: id, Email: id + "@example.com", Admin: admin}
	must(0, s.store.AddUser(s.t.Context(), u, record.Password{}))
	token, _, err := s.app.Accounts.CreateToken(s.t.Context(), 0, u.Email, "")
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
