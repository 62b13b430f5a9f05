package mcpclient

import (
	"context"
	"maps"
	"slices"
)

// Status is how a server that is switched on is doing.
type Status struct {
	Name     string
	Up       bool
	Tools    int
	Warnings []string
	// Problem is why the last attempt to connect failed, with secrets blanked out.
	Problem string
}

// Status lists the servers by name. It waits for them as [Pool.Tools] does.
func (p *Pool) Status(ctx context.Context) (all []Status, err error) {
	if _, _, err := p.Tools(ctx); err != nil {
		return nil, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, name := range slices.Sorted(maps.Keys(p.servers)) {
		s := p.servers[name]
		l := s.link()
		all = append(all, Status{Name: name, Up: l.session != nil, Tools: len(l.tools), Warnings: s.config.Warnings, Problem: l.problem})
	}
	return all, nil
}
