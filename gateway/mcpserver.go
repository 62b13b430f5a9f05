package gateway

import (
	"github.com/deerflow-wasm/deerflow/internal/mcpserver"
	"github.com/deerflow-wasm/deerflow/internal/toolcall"
)

// serveMCP offers the plugins' tools to an MCP client, as the caller and under the guardrails.
func (s *Server) serveMCP(c *call) error {
	if err := c.limitBody(mcpserver.MaxRequestBytes); err != nil {
		return err
	}
	service := mcpserver.Service{
		Principal: c.principal(), Tools: s.parts.PluginTools(),
		Call: s.parts.CallTool, Plugins: s.parts.Plugins, Explain: toolcall.Text,
	}
	service.ServeHTTP(c.Writer, c.Request.WithContext(c.ctx))
	return nil
}
