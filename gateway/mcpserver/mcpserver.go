// Package mcpserver serves plugins' tools over the Model Context Protocol. It keeps
// nothing between requests, so any of several gateways can answer one.
package mcpserver

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/deerflow-wasm/deerflow/identity"
	"github.com/deerflow-wasm/deerflow/internal/app"
	"github.com/deerflow-wasm/deerflow/internal/telemetry/buildinfo"
	"github.com/deerflow-wasm/deerflow/runtime"
)

// MaxRequestBytes leaves room for the largest input with every character escaped.
const MaxRequestBytes = 8 * runtime.MaxInputBytes

// Service is the tools that one caller has.
type Service struct {
	Principal identity.Principal
	// Tools are served under their ModelName.
	Tools   []app.PluginTool
	Call    func(context.Context, app.ToolCall) (json.RawMessage, error)
	Plugins *runtime.Registry
	// Explain gives what the caller may learn of a failed call.
	Explain func(error) string
}

// Run serves one client, until it goes or ctx ends.
func (s *Service) Run(ctx context.Context, transport mcp.Transport) error {
	return s.server(ctx).Run(ctx, transport)
}

// ServeHTTP answers one request of the Streamable HTTP transport. The caller has
// checked its credentials, Host and Origin.
func (s *Service) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	server := s.server(r.Context())
	mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{
		Stateless: true, JSONResponse: true, MaxRequestBodyBytes: MaxRequestBytes,
		DisableLocalhostProtection: true, // it would refuse whatever comes through a local proxy
	}).ServeHTTP(w, r)
}

// server stops its calls when life ends. The SDK would let them outlive a client that has gone.
func (s *Service) server(life context.Context) *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "deerflow", Version: buildinfo.Version()},
		&mcp.ServerOptions{Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}}})
	// AddTool panics on some schemas that a plugin may have, so it is given none of them.
	schemas := make(map[string]json.RawMessage, len(s.Tools))
	for _, tool := range s.Tools {
		schemas[tool.ModelName] = tool.InputSchema
		server.AddTool(&mcp.Tool{
			Name: tool.ModelName, Title: tool.Namespace + ": " + tool.Name, Description: tool.Description,
			InputSchema: json.RawMessage(`{"type":"object"}`),
		}, func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			ctx, cancel := context.WithCancel(ctx)
			defer cancel()
			defer context.AfterFunc(life, cancel)()
			return s.call(ctx, tool, req), nil
		})
	}
	server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
			result, err := next(ctx, method, req)
			if list, ok := result.(*mcp.ListToolsResult); ok && err == nil {
				list.CacheScope = "private"
				for i, registered := range list.Tools {
					tool := *registered
					tool.InputSchema, list.Tools[i] = forClients(schemas[tool.Name]), &tool
				}
			}
			return result, err
		}
	})
	return server
}

func (s *Service) call(ctx context.Context, tool app.PluginTool, req *mcp.CallToolRequest) *mcp.CallToolResult {
	input := req.Params.Arguments
	if len(input) == 0 || string(input) == "null" {
		input = json.RawMessage("{}")
	}
	approved, answered := approval(req)
	output, err := s.Call(ctx, app.ToolCall{
		Principal: s.Principal, Namespace: tool.Namespace, Name: tool.Name, Input: input, Approved: approved,
	})
	reported, isReported := errors.AsType[*runtime.ToolError](err)
	refusal, isRefusal := errors.AsType[*runtime.Refusal](err)
	switch {
	case err == nil:
		plugin, ok := s.Plugins.Plugin(tool.Namespace)
		return resultOf(output, ok && plugin.Contribution().Dialect != "")
	case isReported:
		return failure(reported.Text)
	case isRefusal:
		return failure(refusal.Text)
	case errors.Is(err, app.ErrNeedsApproval) && !answered && canAsk(req):
		questions, _ := errors.AsType[app.Questions](err)
		return askApproval(tool, req, questions)
	}
	return failure(s.Explain(err))
}
