package middleware

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/agent/internal/shellaudit"
	"github.com/deerflow-wasm/deerflow/internal/telemetry/logs"
	"github.com/deerflow-wasm/deerflow/internal/text/excerpt"
)

// ShellAudit logs a verdict on each call of the tool named bash, blocks a command that is plainly
// destructive, and adds a warning to the result of a risky one. It catches accidents;
// only a sandbox stops a command that is written to get past it.
func ShellAudit() agent.Middleware {
	return agent.Middleware{Name: NameShellAudit, WrapTool: func(ctx context.Context, call agent.Call, next agent.ToolFunc) (agent.Result, error) {
		if call.Name != "bash" {
			return next(ctx, call)
		}
		command := commandOf(call.Args)
		verdict := shellaudit.Classify(command)
		logger := call.Run.Logger()
		logger.InfoContext(ctx, "shell audit", "call", call.ID, "verdict", verdict.Level.String(), "reason", verdict.Rule(),
			logs.Private(logger, "command", excerpt.Head(command, shellaudit.MaxLength)))
		if verdict.Level == shellaudit.Block {
			logger.WarnContext(ctx, "a command was blocked", "audit", "denial", "tool", call.Name, "reason", verdict.Rule())
			return denial("the command was blocked, because " + verdict.Reason + "."), nil
		}
		result, err := next(ctx, call)
		if verdict.Level == shellaudit.Warn {
			result.Text += "\n\nWarning: this command is risky, because " + verdict.Reason + "."
		}
		return result, err
	}}
}

// commandOf returns the command argument, or "" if there is not exactly one. Go matches
// JSON keys without regard to case, so a tool might read a "Command" that was not audited.
func commandOf(args json.RawMessage) string {
	var members map[string]any
	if json.Unmarshal(args, &members) != nil {
		return ""
	}
	command, _ := members["command"].(string)
	if slices.ContainsFunc(slices.Collect(maps.Keys(members)), func(key string) bool { return key != "command" && strings.EqualFold(key, "command") }) {
		return ""
	}
	return command
}
