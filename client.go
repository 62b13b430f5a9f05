package deerflow

import (
	"context"
	"errors"
	"log/slog"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/internal/app"
	"github.com/deerflow-wasm/deerflow/runtime"
)

var (
	// ErrNoModel means that a turn needs a model and none is configured. The
	// error says what to set. Everything but turns works without one.
	ErrNoModel = app.ErrNoModel
	// ErrClosed means that a turn was refused or cancelled by [Client.Close].
	ErrClosed = app.ErrClosed

	errNoThreads = errors.New("the client keeps no threads: set Options.KeepThreads or Options.Checkpointer")
)

// Options says what a client is made of. The zero value is usable.
type Options struct {
	// ConfigFile is the path of a config.yaml, with any .env, skills and
	// extensions_config.json beside it. The default is ./config.yaml if it exists.
	ConfigFile string
	// DataDir holds files, memory, plugin data and kept threads. The default is
	// ./.deer-flow. One client or server at a time can use it: for several users
	// share one client, with [Client.With].
	DataDir string

	// KeepThreads stores conversations durably in DataDir, so that a call
	// continues its thread, and a suspended turn can be resumed after a restart.
	// Without it or a Checkpointer, every call starts from an empty history.
	KeepThreads bool
	// Checkpointer keeps conversations somewhere else instead, for example in an
	// [agent.MemoryCheckpointer].
	Checkpointer agent.Checkpointer

	// Model is the program's own. It becomes the default, ahead of those configured,
	// so unless memory is switched off it is also asked, in the background, what to remember.
	Model agent.Model
	// ModelInfo describes Model. Its Name defaults to "custom".
	ModelInfo ModelInfo
	// Tools are the program's own. They run in the process, outside any sandbox.
	// A name that a built-in tool has is refused.
	Tools []agent.Tool
	// Plugins are loaded after those in the configuration. Most stay switched off
	// unless their Config has "enabled": true. One that fails to load is logged and
	// left out, unless it is Required.
	Plugins []runtime.Source
	// RunJobs has the client run plugins' jobs as they come due, until it is closed. Set it in a
	// program that stays up. Without it they wait for a server, or for a client that has it.
	RunJobs bool

	// Middleware comes after all the built-in ones but clarification, which is
	// always last.
	Middleware []agent.Middleware
	// Before and After place middleware next to a built-in one, by its name in
	// package middleware. The place holds while that one is switched off.
	Before, After map[string][]agent.Middleware

	// Logger defaults to slog.Default.
	Logger *slog.Logger
}

// Client is the agent with its models, plugins, skills, memory and files. It is
// safe for concurrent use.
//
// An error about something that does not exist, such as a model, skill, named
// agent, fact or file, matches [io/fs.ErrNotExist].
type Client struct {
	app      *app.App
	defaults call
}

// New reads the configuration, opens the data folder and loads the plugins. ctx
// bounds only that work. The options apply to every call. Close the client when done.
func New(ctx context.Context, options Options, defaults ...CallOption) (*Client, error) {
	if options.KeepThreads && options.Checkpointer != nil {
		return nil, errors.New("set Options.KeepThreads or Options.Checkpointer, not both")
	}
	opened, err := app.Open(ctx, options.forApp())
	if err != nil {
		return nil, err
	}
	if options.RunJobs {
		opened.StartJobs(nil)
	}
	return &Client{app: opened, defaults: defaultCall().with(defaults)}, nil
}

func (o Options) forApp() app.Options {
	return app.Options{
		ConfigPath: o.ConfigFile, DataDir: o.DataDir, Logger: o.Logger, OwnPlugins: o.Plugins,
		Checkpointer: o.Checkpointer, NoThreads: !o.KeepThreads && o.Checkpointer == nil,
		Tools: o.Tools, Middleware: o.Middleware, Before: o.Before, After: o.After,
		Model: o.Model, ModelInfo: app.ModelInfo(o.ModelInfo),
	}
}

// With returns a view of the client whose calls have further options. It costs
// almost nothing, so make one for each user or request. It is also how the
// methods for memory and files are told the user and the named agent.
func (c *Client) With(options ...CallOption) *Client {
	return &Client{app: c.app, defaults: c.defaults.with(options)}
}

// Close cancels the turns under way and waits for them, lets memory learn from
// the finished ones, and releases the data folder. It closes every view of the
// client, and may be called again. Don't call it from a tool or a middleware.
func (c *Client) Close() error { return c.app.Close() }

// AgentConfig returns the lead agent's recipe for the given options: its model,
// instructions, tools and whole middleware chain. Change any of it, pass it to
// [agent.New], and run the result while the client is open.
func (c *Client) AgentConfig(options ...CallOption) (agent.Config, error) {
	return c.app.AgentConfig(c.defaults.with(options).agent)
}

// Reload loads the plugins from their files again, and drops the cached agents.
// A plugin that fails is named in the error, and its old version goes on serving.
// Edits to skills and named agents need no reload: they count from the next turn.
func (c *Client) Reload(ctx context.Context) error {
	failures, err := c.app.Reload(ctx, nil)
	if err != nil {
		return err
	}
	for _, failure := range failures {
		err = errors.Join(err, failure)
	}
	return err
}

func (c *Client) key(threadID string) agent.ThreadKey {
	return agent.ThreadKey{UserID: c.defaults.principal.UserID, ThreadID: threadID}
}
