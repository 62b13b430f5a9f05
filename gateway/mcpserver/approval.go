package mcpserver

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/deerflow-wasm/deerflow/internal/app"
)

const (
	approvalKey = "approval"
	// firstRetryVersion is the first protocol in which a client brings an answer back
	// in a new request. Before it, asking needs a session.
	firstRetryVersion = "2026-07-28"
)

func canAsk(req *mcp.CallToolRequest) bool {
	capabilities := req.ClientCapabilities()
	return req.ProtocolVersion() >= firstRetryVersion && capabilities != nil && capabilities.Elicitation != nil
}

func askApproval(tool app.PluginTool, req *mcp.CallToolRequest, questions app.Questions) *mcp.CallToolResult {
	message := fmt.Sprintf("The tool %s of %s needs your approval. Run it with this input?\n%s", tool.Name, tool.Namespace, req.Params.Arguments)
	if len(questions) > 0 {
		message += "\n" + questions.Text()
	}
	return &mcp.CallToolResult{
		RequestState: subject(req),
		InputRequests: mcp.InputRequestMap{approvalKey: &mcp.ElicitParams{
			Mode:            "form",
			Message:         message,
			RequestedSchema: json.RawMessage(`{"type":"object","properties":{}}`),
		}},
	}
}

// approval reads a person's answer, which counts only for the call that they were
// shown. It is not signed: the client holds the user's token, so it speaks for them.
func approval(req *mcp.CallToolRequest) (approved, answered bool) {
	answer, ok := req.Params.InputResponses[approvalKey].(*mcp.ElicitResult)
	if !ok || answer == nil || req.Params.RequestState != subject(req) {
		return false, false
	}
	return answer.Action == "accept", true
}

func subject(req *mcp.CallToolRequest) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%s\x00%s", req.Params.Name, req.Params.Arguments)))
}
