package gateway

import (
	"errors"
	"net/http"
	"net/url"

	"github.com/deerflow-wasm/deerflow/internal/lead/mcpclient"
)

const (
	mcpAccountsPath = "/api/mcp/accounts"
	mcpCallbackPath = "/api/mcp/callback/"
)

func (s *Server) listMCPAccounts(c *call) error {
	accounts, err := s.app.MCPAccounts(c.ctx, c.user.ID)
	if err != nil {
		return secretRefusal(err)
	}
	return c.ok(object{"accounts": accounts})
}

func (s *Server) mcpSignIn(c *call) (mcpclient.SignIn, error) {
	in, err := s.app.MCPSignIn(c.param("server"), c.user.ID)
	if errors.Is(err, mcpclient.ErrNoSignIn) {
		return in, refuse(http.StatusNotFound, "Users do not sign in to an MCP server of that name.").as("no_mcp_sign_in")
	}
	return in, err
}

func (s *Server) connectMCPAccount(c *call) error {
	in, err := s.mcpSignIn(c)
	if err != nil {
		return err
	}
	name := c.param("server")
	address, err := in.Begin(c.ctx, s.browser(c, mcpCallbackPath+url.PathEscape(name)))
	if failure, ok := errors.AsType[*mcpclient.DiscoveryError](err); ok {
		s.app.Logger.WarnContext(c.ctx, "an MCP server's sign-in can't be begun", "server", name, "reason", failure.Reason)
		if c.user.Admin { // The reason may name the server's private addresses.
			return refuse(http.StatusBadGateway, "Signing in to this server is not possible: %s.", failure.Reason).as("mcp_sign_in_reason", "reason", failure.Reason)
		}
		return refuse(http.StatusBadGateway, "Signing in to this server is not possible now. An administrator can see why.").as("mcp_sign_in_failed")
	} else if err != nil {
		return secretRefusal(err)
	}
	return c.ok(object{"url": address})
}

func (s *Server) finishMCPAccount(c *call) error {
	in, err := s.mcpSignIn(c)
	if err == nil {
		err = in.Finish(c.ctx, c.secret, c.Request.URL.Query())
	}
	return s.returnFromProvider(c, err, "mcp", c.param("server"), "mcp_server", c.param("server"))
}

func (s *Server) deleteMCPAccount(c *call) error {
	in, err := s.mcpSignIn(c)
	if err != nil {
		return err
	}
	if err := in.Remove(c.ctx); err != nil {
		return err
	}
	s.audit(c, "secret_removed", "a user disconnected from an MCP server", "mcp_server", c.param("server"))
	return s.listMCPAccounts(c)
}
