package gateway

import (
	"context"
	"time"

	"github.com/deerflow-wasm/deerflow/internal/app/runs"
)

const readyTimeout = 2 * time.Second

func health(c *call) error {
	return c.ok(object{"status": "healthy"})
}

// ready says whether a load balancer should send requests here.
func (s *Server) ready(c *call) error {
	if s.app.Runs.Draining() {
		return runs.ErrClosed
	}
	ctx, cancel := context.WithTimeout(c.ctx, readyTimeout)
	defer cancel()
	if err := s.app.Store.Ping(ctx); err != nil {
		s.app.Logger.WarnContext(ctx, "not ready", "error", err)
		return storageFailure(err)
	}
	return c.ok(object{"status": "ready"})
}

func (s *Server) metrics(c *call) error {
	s.app.Observer.Metrics().ServeHTTP(c.Writer, c.Request)
	return nil
}
