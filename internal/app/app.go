// Package app is the service layer: threads, runs, plugins and direct tool calls, on the parts
// that it makes from the configuration. The gateway, the command line and the embedded client
// are all faces of one App.
package app

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/internal/app/runs"
	"github.com/deerflow-wasm/deerflow/internal/auth"
	"github.com/deerflow-wasm/deerflow/internal/auth/credentials"
	"github.com/deerflow-wasm/deerflow/internal/auth/vault"
	"github.com/deerflow-wasm/deerflow/internal/config"
	"github.com/deerflow-wasm/deerflow/internal/contention/fair"
	"github.com/deerflow-wasm/deerflow/internal/contention/keylock"
	"github.com/deerflow-wasm/deerflow/internal/files/threadfiles"
	"github.com/deerflow-wasm/deerflow/internal/lead/extensions"
	"github.com/deerflow-wasm/deerflow/internal/lead/hooks"
	"github.com/deerflow-wasm/deerflow/internal/lead/mcpclient"
	"github.com/deerflow-wasm/deerflow/internal/lead/memory"
	"github.com/deerflow-wasm/deerflow/internal/lead/skills"
	"github.com/deerflow-wasm/deerflow/internal/store"
	"github.com/deerflow-wasm/deerflow/internal/telemetry/observe"
	"github.com/deerflow-wasm/deerflow/runtime"
)

// Options are what the configuration file can't say. The zero value is usable.
type Options struct {
	// ConfigPath defaults to config.DefaultFile, if that exists.
	ConfigPath string
	// Config, if set, is that file as it was read. The App keeps it, and changes it.
	Config *config.Config
	// DataDir defaults to config.DefaultDataDir.
	DataDir string
	Logger  *slog.Logger
	// Plugins are the command line's, each named by its path as typed.
	Plugins []runtime.Source
	// OwnPlugins are an embedding program's.
	OwnPlugins []runtime.Source
	// NoWaitForPython loads a Python plugin later if the interpreter must first be fetched or compiled.
	NoWaitForPython bool
	// Builds is set under `run --dev`, for the workspace to show.
	Builds *Builds

	// Checkpointer keeps the threads in place of the store. With NoThreads nothing does.
	Checkpointer agent.Checkpointer
	NoThreads    bool
	// Model goes ahead of the configuration's.
	Model     agent.Model
	ModelInfo ModelInfo
	Tools     []agent.Tool
	// Middleware goes just before clarification; Before and After, next to the built-in of each name.
	Middleware    []agent.Middleware
	Before, After map[string][]agent.Middleware
}

// App is an open deployment. It is safe for concurrent use.
type App struct {
	Config   *config.Config
	Store    *store.Store
	Accounts *auth.Accounts
	Vault    *vault.Vault
	// Credentials are users' own secrets and connected accounts.
	Credentials *credentials.Keeper
	Registry    *runtime.Registry
	Extensions  *extensions.File
	Skills      *skills.Library
	Memory      *memory.Memory
	Observer    *observe.Observer
	Changes     *Changes
	// Threads is nil with Options.NoThreads.
	Threads *agent.Threads
	Runs    *runs.Runner
	Files   threadfiles.Store
	Logger  *slog.Logger
	Builds  *Builds
	// Agent makes the agent for a run. It is LeadAgent.
	Agent func(context.Context, AgentOptions) (*agent.Agent, error)

	options     Options        // with defaults, and DataDir absolute
	stored      *agent.Threads // those in the store, whichever the agent uses
	agentsDir   string
	agents      agentCache
	builtins    builtins
	budget      *runtime.Budget // which the plugins and the built-in tools share
	hooks       *hooks.Hooks
	mcp         *mcpclient.Pool
	plugins     plugins
	background  background
	unpresented unpresented
	searching   keylock.Locks[string] // by user
	close       func() error
	// mcpAccountKeys are those of the MCP servers as they were when old tokens were last dropped.
	mcpAccountKeys atomic.Pointer[[]string]
}

// Open reads the configuration, takes the data folder and loads the plugins. If
// another process has the folder, the error wraps store.ErrLocked.
func Open(ctx context.Context, options Options) (_ *App, err error) {
	options.Logger = cmp.Or(options.Logger, slog.Default())
	dataDir := cmp.Or(options.DataDir, config.DefaultDataDir)
	if options.DataDir, err = filepath.Abs(dataDir); err != nil {
		return nil, err
	}
	a := &App{options: options, Observer: observe.New()}
	if err := a.configure(); err != nil {
		return nil, err
	}
	a.Config.Database.Logger = options.Logger
	if a.Store, err = store.Connect(ctx, dataDir, a.Config.Database); err != nil {
		return nil, err
	}
	if err := a.Store.Tidy(ctx, dataDir, options.Logger); err != nil {
		return nil, errors.Join(err, a.Store.Close())
	}
	a.Changes = newChanges(a.Store)
	a.Store.OnRecords(func(userID string) { a.Changes.Announce(TopicCards, userID) })
	a.background.reading = fair.New(fair.Options{Capacity: readingBudget, Small: 1 << 20})
	if err := a.openVault(ctx); err != nil {
		return nil, errors.Join(err, a.Store.Close())
	}
	a.Builds.announceTo(a.Changes)
	a.budget = runtime.NewBudget(a.Config.MemoryBudget)
	a.Registry, err = runtime.New(runtime.Options{
		CacheDir: filepath.Join(options.DataDir, "cache"), Storage: a.Store.PluginStorage(), Services: a.services(),
		Logger: options.Logger, Budget: a.budget, Observe: a.observeCall,
	})
	if err != nil {
		return nil, errors.Join(err, a.Store.Close())
	}
	a.Observer.Watch(a.Registry)
	a.hooks = a.newHooks()
	a.Config.Auth.DataDir, a.Config.Auth.Logger = options.DataDir, options.Logger
	a.Config.Auth.Changed = a.Changes.AnnounceAccount
	a.Accounts = auth.New(a.Store, a.Config.Auth)
	if err := a.Accounts.FinishRemovals(ctx); err != nil {
		options.Logger.Error("cannot delete a removed user's files", "error", err)
	}
	a.Memory = memory.New(announcedMemory{a.Store, a.Changes}, a.sideModel(a.Config.Memory.ModelName, hooks.Memory), a.Config.Memory.Config, options.Logger)
	a.stored = agent.NewThreads(a.Store.Checkpointer())
	if options.Checkpointer != nil {
		a.Threads = agent.NewThreads(options.Checkpointer)
	} else if !options.NoThreads {
		a.Threads = a.stored
	}
	a.Runs = runs.New(ctx, announcedRuns{a.Store, a.Changes}, a.stored, a.discardThread, options.Logger)
	a.close = sync.OnceValue(a.shutDown)

	a.warn()
	if err := a.openTools(); err != nil {
		return nil, errors.Join(err, a.Close())
	}
	err = a.checkAdditions()
	if err == nil {
		err = a.loadPlugins(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, a.Close())
	}
	return a, nil
}

// configure does all that needs no data folder.
func (a *App) configure() (err error) {
	a.Config = a.options.Config
	if a.Config == nil {
		if a.Config, err = config.Load(a.options.ConfigPath); err != nil {
			return err
		}
	}
	a.Logger, a.Builds, a.Agent = a.options.Logger, a.options.Builds, a.LeadAgent
	a.Files = threadfiles.Store{Dir: a.options.DataDir, Quota: int64(a.Config.Sandbox.FileQuota)}
	if a.options.Model != nil {
		a.putFirst(a.options.Model, a.options.ModelInfo)
	}
	count := func(userID string, input, output int64) {
		if a.Store != nil { // The doctor has none.
			a.Store.CountModelUse(userID, input, output)
		}
	}
	for i, m := range a.Config.Models {
		a.Config.Models[i].Client = a.Observer.Model(m.Name, countedModel{m.Client, count})
	}
	a.Extensions = extensions.Open(filepath.Join(a.Config.Dir, extensions.FileName))
	a.Skills = skills.New(a.Config.SkillsDir, a.Extensions, a.Logger)
	if a.hasPythonShell() {
		a.Skills.WithBuiltin(filepath.Join(a.options.DataDir, "cache"), a.python().Available)
	}
	a.agentsDir = filepath.Join(a.Config.Dir, "agents")
	if info, err := os.Stat(a.agentsDir); err != nil || !info.IsDir() {
		a.agentsDir = filepath.Join(a.options.DataDir, "agents")
	}

	if err := a.configureMCP(); err != nil {
		return err
	}
	idle, err := a.checkGuardrails()
	a.Config.Warnings = slices.Concat(a.Config.Warnings, idle, a.Config.IgnoredProxies())
	return err
}

func (a *App) warn() {
	for _, warning := range append(a.missingSecrets(), a.Config.Warnings...) {
		a.Logger.Warn(warning)
	}
	if len(a.Config.Unsupported) > 0 {
		a.Logger.Warn("these parts of the configuration are not supported, and have no effect",
			"ignored", strings.Join(a.Config.Unsupported, ", "))
	}
}

// Close ends all that is under way and releases the data folder. It may be called again.
func (a *App) Close() error { return a.close() }

// shutDown closes each part after those that use it.
func (a *App) shutDown() error {
	a.cancelJobs()
	a.Interrupt(context.Background())
	a.closeHooks()
	a.mcp.Close()
	flush, cancel := context.WithTimeout(context.Background(), time.Duration(a.Config.Memory.FlushTimeout))
	defer cancel()
	a.Memory.Close(flush)
	a.Credentials.Wait()
	return errors.Join(a.builtins.close(), a.Registry.Close(), a.Store.Close())
}
