package mcpclient

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/internal/auth/credentials"
)

// userIdle is how long a user's own connection outlasts their last run or call.
const userIdle = 10 * time.Minute

const signInAdvice = "needs the user's own account, so the call was not made. Ask the user to connect it under Capabilities, MCP servers, and then to send another message."

// userServer is one user's own connection to a server, with its own session and list of tools.
type userServer struct {
	*server
	accountID string
	idle      *time.Timer
}

// ofUser gives the user's own connection if they are signed in, and else the shared one.
func (s *server) ofUser(ctx context.Context, userID string) (*server, error) {
	if userID == "" || s.pool.accounts == nil || !s.takesUsers() {
		return s, nil
	}
	status, err := s.pool.accounts.Status(ctx, s.slot(userID), s.terms())
	if err != nil {
		return nil, err
	}
	s.auth.mu.Lock()
	defer s.auth.mu.Unlock()
	own := s.auth.users[userID]
	if own != nil && own.accountID != status.ID { // Its session is that of an account which the user has left.
		own.stop()
		delete(s.auth.users, userID)
		own = nil
	}
	if status.State != credentials.Set {
		return s, nil
	}
	if own == nil {
		own = s.startUser(userID, status.ID)
	}
	own.idle.Reset(userIdle)
	return own.server, nil
}

// startUser is called with s.auth.mu held.
func (s *server) startUser(userID, accountID string) *userServer {
	config := s.config
	config.Warnings = nil
	own := &userServer{server: newServer(s.pool, config), accountID: accountID}
	own.auth.userID, own.logger = userID, own.logger.With("user", userID)
	own.idle = time.AfterFunc(userIdle, func() {
		s.auth.mu.Lock()
		defer s.auth.mu.Unlock()
		if own.calls.Load() > 0 {
			own.idle.Reset(userIdle)
			return
		}
		own.stop()
		if s.auth.users[userID] == own {
			delete(s.auth.users, userID)
		}
	})
	if s.auth.users == nil {
		s.auth.users = map[string]*userServer{}
	}
	s.auth.users[userID] = own

	s.pool.mu.Lock()
	defer s.pool.mu.Unlock()
	if s.pool.closing.Err() == nil {
		s.pool.watchers.Go(func() {
			defer own.idle.Stop()
			defer context.AfterFunc(s.life, own.stop)()
			own.watch()
		})
	}
	return own
}

// ToolsFor calls Sync, and returns the tools that a user has of the servers that are up, with a text that changes
// whenever they do. It waits a while for a server that has only just been started. The tools themselves
// are no user's: a call goes over the connection of the user whose run makes it.
func (p *Pool) ToolsFor(ctx context.Context, userID string) (tools []agent.Tool, version string, err error) {
	servers, err := p.sorted()
	for i := 0; err == nil && i < len(servers); i++ {
		servers[i], err = servers[i].ofUser(ctx, userID)
	}
	if err != nil {
		return nil, "", err
	}
	for _, s := range servers {
		if err := s.awaitStart(ctx); err != nil {
			return nil, "", err
		}
		if l := s.link(); l.tools != nil {
			tools = append(tools, l.tools...)
			version += fmt.Sprintf("%q %x ", s.config.Name, l.digest)
		} else if userID != "" && s.auth.turnedAway.Load() {
			tools = append(tools, s.signInTool())
			version += fmt.Sprintf("%q %q ", s.config.Name, s.signInTool().Name)
		}
	}
	return tools, version, nil
}

func (p *Pool) sorted() (servers []*server, err error) {
	if err := p.Sync(); err != nil {
		return nil, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, name := range slices.Sorted(maps.Keys(p.servers)) {
		servers = append(servers, p.servers[name])
	}
	return servers, nil
}

func (s *server) awaitStart(ctx context.Context) error {
	select {
	case <-s.starting.Done():
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// signInTool stands for the tools that a server lists only to those who are signed in, so that the model can say why it has none.
func (s *server) signInTool() agent.Tool {
	text := fmt.Sprintf("Error: the MCP server %q %s", s.config.Name, signInAdvice)
	return agent.Tool{
		Name: modelName(portablePrefix(s.config.Name+"_") + "sign_in"), Group: group, Deferred: true, Schema: json.RawMessage(`{"type":"object","properties":{}}`),
		Description: fmt.Sprintf("The MCP server %q has tools only for a user who has connected their account, and this user has not. This says how.", s.config.Name),
		Run: func(context.Context, agent.Call) (agent.Result, error) {
			return agent.Result{Text: text, IsError: true}, nil
		},
	}
}

// callAs gives errSignIn for a call that the user's account, or the lack of one, kept from being made.
func (s *server) callAs(ctx context.Context, params mcp.CallToolParams) (*mcp.CallToolResult, error) {
	result, err := s.call(ctx, params)
	if errors.Is(err, errDown) && s.auth.turnedAway.Load() {
		return nil, errSignIn
	}
	return result, err
}
