package gateway

import (
	"github.com/deerflow-wasm/deerflow/gateway/mcpserver"
	"github.com/deerflow-wasm/deerflow/internal/app"
)

// serveMCP offers the plugins' tools to an MCP client, as the caller and under the guardrails.
func (s *Server) serveMCP(c *call) error {
	if err := c.limitBody(mcpserver.MaxRequestBytes); err != nil {
		return err
	}
	tools, err := s.app.PluginTools(c.ctx, c.user.ID)
	if err != nil {
		return err
	}
	service := mcpserver.Service{
		Principal: c.principal(), Tools: tools,
		Call: s.app.CallTool, Plugins: s.app.Registry, Explain: app.ToolFailure,
	}
	service.ServeHTTP(c.Writer, c.Request.WithContext(c.ctx))
	return nil
}
