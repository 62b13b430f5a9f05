// Package mcpclient keeps connections to MCP servers, and offers their tools to the agent.
//
// Each server is watched by a goroutine of its own, which connects, lists the tools, and
// starts over when the connection is lost. So a server that is down costs only its own tools.
// All users share one connection to a server, except that a user who has signed in to it has their own.
package mcpclient

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/internal/auth/credentials"
	"github.com/deerflow-wasm/deerflow/internal/files/threadfiles"
	"github.com/deerflow-wasm/deerflow/internal/lead/extensions"
)

// Options configure a Pool.
type Options struct {
	// Servers gives the servers as they are configured now.
	Servers func() ([]extensions.Connection, error)
	// Dir is the working folder of the stdio servers.
	Dir string
	// Files gives a thread's folder, for the pictures and other files in a result.
	Files  func(agent.ThreadKey) threadfiles.Thread
	Logger *slog.Logger
	// Changed, if set, is called when a server's [Status] has changed.
	Changed func()

	startWait time.Duration // in place of defaultStartWait
}

// defaultStartWait is how long after a server's start runs wait for its tools.
const defaultStartWait = 15 * time.Second

// Pool is the connections of a deployment. It is safe for concurrent use.
type Pool struct {
	options  Options
	closing  context.Context
	stop     context.CancelFunc
	watchers sync.WaitGroup
	// accounts and onWantsUsers are nil until UseAccounts.
	accounts     *credentials.Keeper
	onWantsUsers func()

	mu      sync.Mutex
	servers map[string]*server
}

// New returns a pool that has no connection until Sync or Tools is called.
func New(options Options) *Pool {
	options.startWait = cmp.Or(options.startWait, defaultStartWait)
	p := &Pool{options: options}
	p.closing, p.stop = context.WithCancel(context.Background())
	return p
}

// Sync reads the configuration. In the background, it connects to the servers that are new or
// changed, and leaves those that are gone.
func (p *Pool) Sync() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	wanted, err := p.options.Servers()
	if err != nil || p.closing.Err() != nil {
		return err
	}
	old := p.servers
	p.servers = map[string]*server{}
	for _, config := range wanted {
		config.Description = "" // which is no reason to start again
		previous := old[config.Name]
		if previous != nil && reflect.DeepEqual(previous.config, config) {
			p.servers[config.Name] = previous
			delete(old, config.Name)
			continue
		}
		s := newServer(p, config)
		p.servers[config.Name] = s
		p.watchers.Go(func() {
			defer close(s.gone)
			if previous != nil { // whose process may hold a file or a port that the new one needs
				<-previous.gone
			}
			s.watch()
		})
	}
	for _, s := range old {
		s.stop()
	}
	return nil
}

// Tools is ToolsFor nobody: those that need no user's account.
func (p *Pool) Tools(ctx context.Context) (tools []agent.Tool, version string, err error) {
	return p.ToolsFor(ctx, "")
}

// MayHave reports whether a server that is switched on could have a tool of that name. It connects to none.
func (p *Pool) MayHave(tool string) bool {
	servers, _ := p.options.Servers() // settings that can't be read start no server
	return slices.ContainsFunc(servers, func(c extensions.Connection) bool {
		return strings.HasPrefix(tool, fmt.Sprintf("%.55s", portablePrefix(c.ToolPrefix))) // as much as modelName keeps
	})
}

func (p *Pool) server(name string) *server {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.servers[name]
}

// Close ends the calls under way and the connections, and waits for the stdio servers to exit.
func (p *Pool) Close() {
	p.mu.Lock()
	p.stop()
	p.mu.Unlock()
	p.watchers.Wait()
}
