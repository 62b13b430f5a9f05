package mcpclient

import (
	"context"
	"strings"

	"github.com/deerflow-wasm/deerflow/agent"
)

// Status is how a server that is switched on is doing.
type Status struct {
	Name string
	Up   bool
	// SignIn says that it has tools only for a user who has signed in to it.
	SignIn bool
	// Unchecked says that it was not tried, for want of a store for its refresh token.
	Unchecked bool
	Listed    []agent.Tool
	Warnings  []string
	// Problem is why the last attempt to connect failed, with secrets blanked out.
	Problem string
}

// Status lists the servers by name. It waits for them as [Pool.Tools] does.
func (p *Pool) Status(ctx context.Context) (all []Status, err error) {
	if _, _, err := p.Tools(ctx); err != nil {
		return nil, err
	}
	return p.StatusNow()
}

// StatusNow is Status with no waiting. A server that is neither up nor has a problem is still connecting.
func (p *Pool) StatusNow() (all []Status, err error) {
	servers, err := p.sorted()
	for _, s := range servers {
		l := s.link()
		all = append(all, Status{
			Name: s.config.Name, Up: l.session != nil, SignIn: l.session == nil && s.auth.turnedAway.Load(),
			Unchecked: strings.Contains(l.problem, errUnchecked.Error()), Listed: l.tools, Warnings: s.config.Warnings, Problem: l.problem,
		})
	}
	return all, err
}
