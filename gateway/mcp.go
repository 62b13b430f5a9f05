package gateway

import (
	"encoding/json"
	"errors"
	"net/http"
	"strings"

	"github.com/deerflow-wasm/deerflow/internal/lead/extensions"
	"github.com/deerflow-wasm/deerflow/internal/lead/mcpclient"
)

type mcpConfig struct {
	Servers map[string]extensions.Server `json:"mcp_servers"`
}

func (s *Server) getMCP(c *call) error {
	servers, err := s.app.Extensions.Servers()
	if err != nil {
		return s.mcpRefusal(err, "")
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
	return s.changedMCP(c, "", func() error { return s.app.Extensions.SetServers(body.Servers) })
}

func (s *Server) addMCPServer(c *call) error {
	var server extensions.Server
	if err := c.bind(maxDocumentBody, &server); err != nil {
		return err
	}
	return s.changedMCP(c, c.query("name"), func() error { return s.app.Extensions.AddServer(c.query("name"), server) })
}

func (s *Server) patchMCPServer(c *call) error {
	var patch map[string]json.RawMessage
	if err := c.bind(maxDocumentBody, &patch); err != nil {
		return err
	}
	return s.changedMCP(c, c.query("name"), func() error { return s.app.Extensions.PatchServer(c.query("name"), patch) })
}

func (s *Server) removeMCPServer(c *call) error {
	return s.changedMCP(c, c.query("name"), func() error { return s.app.Extensions.RemoveServer(c.query("name")) })
}

// changedMCP makes a change, and answers with all the servers as they now are.
func (s *Server) changedMCP(c *call, name string, change func() error) error {
	if err := s.app.Store.EditSettings(c.ctx, change); err != nil {
		return s.mcpRefusal(err, name)
	}
	s.audit(c, "mcp", "the MCP servers were changed", "method", c.Request.Method, "server", name)
	return s.getMCP(c)
}

// mcpRefusal is only for administrators, so it may quote the file.
func (s *Server) mcpRefusal(err error, name string) error {
	switch {
	case errors.Is(err, extensions.ErrExists):
		return refuse(http.StatusConflict, "There is already an MCP server named %q.", name).as("mcp_exists", "name", name)
	case errors.Is(err, extensions.ErrNoServer):
		return refuse(http.StatusNotFound, "MCP server not found.").as("mcp_gone")
	case errors.Is(err, extensions.ErrInvalid):
		return invalid("%s", err).as("mcp_invalid", "reason", strings.TrimPrefix(err.Error(), extensions.ErrInvalid.Error()+": "))
	case isReadOnly(err):
		return readOnly(extensions.FileName)
	}
	if _, unreadable := s.app.Extensions.Servers(); unreadable != nil {
		reason := unreadable.Error()
		reason = reason[max(0, strings.Index(reason, extensions.FileName)):] // without the host's folder
		return refuse(http.StatusConflict, "%s", reason).as("mcp_unreadable", "reason", reason)
	}
	return err
}

// mcpStatus waits for no server. One that is switched off is not listed.
func (s *Server) mcpStatus(c *call) error {
	all, err := s.app.MCPStatus()
	if err != nil {
		return s.mcpRefusal(err, "")
	}
	servers := object{}
	for _, status := range all {
		servers[status.Name] = viewMCPStatus(status)
	}
	return c.ok(object{"mcp_servers": servers})
}

func viewMCPStatus(s mcpclient.Status) object {
	state, problem := "connecting", ""
	switch {
	case s.Up:
		state = "connected"
	case s.SignIn:
		state = "sign_in"
	case s.Problem != "":
		state, problem = "failed", s.Problem
	}
	tools := make([]object, len(s.Listed))
	for i, tool := range s.Listed {
		tools[i] = object{"name": tool.Name, "description": tool.Description}
	}
	return object{"state": state, "error": problem, "tools": tools, "warnings": append([]string{}, s.Warnings...)}
}
