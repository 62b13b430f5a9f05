// Package gateway is deerflow's HTTP API: sign-in, plugins, the LangGraph routes
// for threads and runs, and DeerFlow's own routes. openapi.yaml describes them.
//
// Every thread, run, file and memory is looked up under the caller's user ID, so
// another user's is simply not found.
//
// What is promised is the HTTP API: each route of openapi.yaml that is not marked
// x-internal. These Go names are not, and may change in any release. They are here for
// internal/app, which alone can fill in the Options. A program of your own gets this
// handler from the root package's Client.
package gateway

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/agent/middleware"
	"github.com/deerflow-wasm/deerflow/gateway/internal/runs"
	"github.com/deerflow-wasm/deerflow/internal/auth"
	"github.com/deerflow-wasm/deerflow/internal/devbuilds"
	"github.com/deerflow-wasm/deerflow/internal/edge"
	"github.com/deerflow-wasm/deerflow/internal/extensions"
	"github.com/deerflow-wasm/deerflow/internal/memory"
	"github.com/deerflow-wasm/deerflow/internal/modelconfig"
	"github.com/deerflow-wasm/deerflow/internal/observe"
	"github.com/deerflow-wasm/deerflow/internal/record"
	"github.com/deerflow-wasm/deerflow/internal/skills"
	"github.com/deerflow-wasm/deerflow/internal/sso"
	"github.com/deerflow-wasm/deerflow/internal/threadfiles"
	"github.com/deerflow-wasm/deerflow/internal/toolcall"
	"github.com/deerflow-wasm/deerflow/runtime"
)

// Options are the parts that a Server puts on the network. A pointer is required unless it says otherwise.
type Options struct {
	Accounts *auth.Accounts
	Store    store
	Plugins  *runtime.Registry
	// PluginTools lists, and CallTool calls, the plugins' tools under the guardrails.
	PluginTools func() []toolcall.Tool
	CallTool    toolcall.Func
	// Builds is set under `run --dev`.
	Builds *devbuilds.Status
	// Threads must be the one that the agents from Agent use.
	Threads *agent.Threads
	// Agent makes the agent for one run. Its error's text is shown to the user.
	Agent func(context.Context, RunOptions) (*agent.Agent, error)
	// Compact summarises a thread, and also returns the ID of its latest checkpoint.
	Compact func(context.Context, agent.ThreadKey, RunOptions) (middleware.Compacted, string, error)
	// Models and TokenUsage are only listed.
	Models     []modelconfig.Entry
	TokenUsage bool
	Extensions *extensions.File
	Skills     *skills.Library
	Memory     *memory.Memory
	// DataDir holds the threads' files, and AgentsDir the named agents.
	DataDir, AgentsDir string
	// Uploads are the limits of one request. A zero is the default.
	Uploads threadfiles.Limits
	// Edge says how the server is reached. SSO, if set, needs its URL.
	Edge edge.Rules
	SSO  *sso.Options
	// MaxRunsPerUser counts runs under way, and MaxDiskPerUser bytes of files. A zero is no limit.
	MaxRunsPerUser int
	MaxDiskPerUser int64
	// Observer defaults to one of the server's own.
	Observer *observe.Observer
	// Logger defaults to slog.Default.
	Logger *slog.Logger
}

// store lists threads and runs. A missing record is record.ErrNotFound.
type store interface {
	runs.Store
	Ping(ctx context.Context) error
	Secret(ctx context.Context, name string) ([]byte, error)
	AddThread(ctx context.Context, t record.Thread) error
	Threads(ctx context.Context, userID string) ([]record.Thread, error)
	ChangeThread(ctx context.Context, userID, id string, change func(*record.Thread) error) error
	RemoveThread(ctx context.Context, userID, id string) error
	Runs(ctx context.Context, userID, threadID string) ([]record.Run, error)
	RemoveRun(ctx context.Context, userID, threadID, id string) error
}

// Server is the API, as an http.Handler.
type Server struct {
	parts     Options
	engine    *gin.Engine
	runner    *runs.Runner
	started   time.Time
	heartbeat time.Duration
	pace      edge.Pace
	sso       *sso.Provider // or nil
	origins   http.CrossOriginProtection
	roomy     sync.Map // the IDs of users who lately had room to spare
	draining  atomic.Bool
}

// New returns a server, which must be closed. Make only one for an open store.
func New(ctx context.Context, options Options) (*Server, error) {
	options.Logger = cmp.Or(options.Logger, slog.Default())
	if options.Observer == nil {
		options.Observer = observe.New()
	}
	gin.SetMode(gin.ReleaseMode) // or it prints to standard output
	s := &Server{parts: options, engine: gin.New(), started: time.Now().UTC(), heartbeat: 15 * time.Second, pace: edge.DefaultPace}
	if options.SSO != nil {
		s.sso = sso.New(*options.SSO, options.Edge.URL.String()+ssoPath+"/callback")
	}
	if err := s.trustOrigins(); err != nil {
		return nil, err
	}
	s.runner = runs.New(ctx, options.Store, options.Threads, options.Logger)
	s.addRoutes()
	return s, nil
}

// Drain makes the server not ready, refuses new runs, and waits for those under way
// until ctx ends. Everything else is still answered.
func (s *Server) Drain(ctx context.Context) {
	s.draining.Store(true)
	s.runner.Drain(ctx)
}

// Close interrupts every run, waits until that is recorded, and refuses new ones.
// It ends the event streams, so call it before http.Server.Shutdown.
func (s *Server) Close() {
	s.runner.Close()
}
