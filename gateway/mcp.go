package gateway

import "github.com/deerflow-wasm/deerflow/internal/lead/extensions"

type mcpConfig struct {
	Servers map[string]extensions.Server `json:"mcp_servers"`
}

func (s *Server) getMCP(c *call) error {
	servers, err := s.app.Extensions.Servers()
	if err != nil {
		return err
	}
	return c.ok(mcpConfig{Servers: servers})
}

func (s *Server) putMCP(c *call) error {
	var body mcpConfig
	if err := c.bind(maxDocumentBody, &body); err != nil {
		return err
	}
	if body.Servers == nil {
		return invalid("mcp_servers is required; send {} to remove every server.")
	}
	if err := s.app.Extensions.SetServers(body.Servers); err != nil {
		return err
	}
	return s.getMCP(c)
}
