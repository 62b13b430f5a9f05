package mcpclient

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"regexp"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/internal/schema"
	"github.com/deerflow-wasm/deerflow/internal/telemetry/logs"
	"github.com/deerflow-wasm/deerflow/internal/text/excerpt"
)

const (
	// group is the tool group that a named agent lists to have these tools.
	group               = "mcp"
	maxTools            = 1000 // of one server
	maxDescriptionChars = 4000
	maxErrorChars       = 2000
)

// list asks the server for its tools. The digest covers all that they are made from.
func (s *server) list(session *session) (tools []agent.Tool, digest [sha256.Size]byte, err error) {
	if offers := session.InitializeResult().Capabilities; offers == nil || offers.Tools == nil {
		return nil, digest, nil
	}
	ctx, cancel := context.WithTimeout(session.alive, answerTimeout)
	defer cancel()
	var listed []*mcp.Tool
	for tool, err := range session.Tools(ctx, nil) {
		if err != nil {
			return nil, digest, fmt.Errorf("listing its tools: %w", err)
		} else if len(listed) == maxTools {
			return nil, digest, fmt.Errorf("it has more than %d tools", maxTools)
		}
		listed = append(listed, tool)
	}
	// Providers cache a request's start, and a server need not keep to one order.
	slices.SortFunc(listed, func(a, b *mcp.Tool) int { return cmp.Compare(a.Name, b.Name) })
	all, _ := json.Marshal([]any{s.config.ToolPrefix, listed}) // what was decoded encodes
	if last := s.link(); sha256.Sum256(all) == last.digest {
		return last.tools, last.digest, nil
	}
	for _, tool := range listed {
		declared, _ := json.Marshal(tool.InputSchema)
		portable, renamed := schema.Adapt(declared, nil)
		tools = append(tools, agent.Tool{
			Name: modelName(portablePrefix(s.config.ToolPrefix) + tool.Name), Description: excerpt.Head(s.describe(tool), maxDescriptionChars),
			Schema: portable, Group: group, Deferred: true, Run: remote{s.pool, s.config.Name, tool.Name, renamed}.run,
			Ordered: tool.Annotations == nil || !tool.Annotations.ReadOnlyHint,
		})
	}
	return tools, sha256.Sum256(all), nil
}

var (
	separator  = regexp.MustCompile(`[ ./:]`)
	unportable = regexp.MustCompile(`[^A-Za-z0-9_-]+`)
)

// portablePrefix keeps what it can of a server's name, and adds a hash if that is not all.
// So the tools of 高德地图 begin "mcp_HASH_", and those of "GitHub 仓库" begin "GitHub_HASH_".
func portablePrefix(prefix string) string {
	name := separator.ReplaceAllString(prefix, "_")
	if !unportable.MatchString(name) {
		return name
	}
	hash := sha256.Sum256([]byte(prefix))
	return fmt.Sprintf("%.24s_%x_", cmp.Or(strings.Trim(unportable.ReplaceAllString(name, "_"), "_-"), "mcp"), hash[:3])
}

// describe gives a tool's description, after the names that its own name has lost.
func (s *server) describe(tool *mcp.Tool) string {
	description := cmp.Or(tool.Description, tool.Title)
	if unportable.MatchString(separator.ReplaceAllString(s.config.ToolPrefix+tool.Name, "_")) {
		return strings.TrimSpace(fmt.Sprintf("[%s: %s] %s", s.config.Name, tool.Name, description))
	}
	return description
}

// modelName returns a name that every provider accepts. One that loses more than punctuation gets a hash.
func modelName(full string) string {
	name := separator.ReplaceAllString(full, "_")
	if name != "" && len(name) <= 64 && !unportable.MatchString(name) {
		return name
	}
	hash := sha256.Sum256([]byte(full))
	return fmt.Sprintf("%.55s_%x", unportable.ReplaceAllString(name, "_"), hash[:4])
}

// remote is a tool of the server that has a name at the time of the call, so it outlasts
// both a connection and a change of settings.
type remote struct {
	pool         *Pool
	server, name string
	renamed      map[string]string // the server's name for a parameter, by the model's
}

func (r remote) run(ctx context.Context, call agent.Call) (agent.Result, error) {
	fail := func(format string, args ...any) (agent.Result, error) {
		return agent.Result{Text: fmt.Sprintf("Error: the MCP server %q ", r.server) + fmt.Sprintf(format, args...), IsError: true}, nil
	}
	s := r.pool.server(r.server)
	if s == nil {
		return fail("has been switched off.")
	}
	s, err := s.ofUser(ctx, call.Run.Principal().UserID)
	if err != nil {
		return agent.Result{}, err
	}
	var given map[string]json.RawMessage
	if err := json.Unmarshal(call.Args, &given); err != nil {
		return agent.Result{}, err
	}
	args := map[string]json.RawMessage{}
	for name, value := range given {
		args[cmp.Or(r.renamed[name], name)] = value
	}

	limited, cancel := context.WithTimeout(ctx, s.config.CallTimeout)
	defer cancel()
	params := mcp.CallToolParams{Name: r.name, Arguments: args}
	result, err := s.callAs(limited, params)
	if errors.Is(err, errForgotten) {
		result, err = s.callAs(limited, params)
	}
	switch {
	case err == nil:
		return r.pool.render(ctx, call, result), nil
	case ctx.Err() != nil:
		return agent.Result{}, ctx.Err()
	case errors.Is(err, errSignIn):
		return fail(signInAdvice)
	case errors.Is(err, errDown):
		return fail("is down, so the call was not made.")
	}
	signal(s.stale)
	logger, cause := call.Run.Logger(), slog.String("error", s.redact(err.Error()))
	refusal, answered := errors.AsType[*jsonrpc.Error](err)
	answered = answered && !fromTransport(refusal)
	if answered { // in words that may quote the arguments
		cause = logs.Private(logger, cause.Key, cause.Value.String())
	}
	logger.WarnContext(ctx, "MCP call failed", "server", r.server, "tool", r.name, cause)
	if limited.Err() != nil {
		return fail("did not answer in %s. The call may or may not have taken effect.", s.config.CallTimeout)
	} else if answered {
		return fail("answered: %s", excerpt.Head(s.redact(refusal.Message), maxErrorChars))
	}
	return fail("gave no usable answer. The call may or may not have taken effect.")
}

// fromTransport reports whether the SDK made the error up, for a request that it could not deliver.
func fromTransport(err *jsonrpc.Error) bool { return err.Code >= -32005 && err.Code <= -32003 }

func (s *server) call(ctx context.Context, params mcp.CallToolParams) (*mcp.CallToolResult, error) {
	session, err := s.session(ctx)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(session.alive, cancel)()
	s.calls.Add(1)
	defer s.calls.Add(-1)
	ctx, forgotten := watchForgotten(ctx)
	result, err := session.CallTool(ctx, &params)
	if err != nil && forgotten.Load() {
		err = errForgotten
		session.end(err)
	}
	return result, err
}
