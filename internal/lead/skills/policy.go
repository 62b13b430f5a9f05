package skills

import (
	"context"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/internal/text/excerpt"
)

// maxScript bounds what is parsed. The shell audit, which comes later, blocks anything longer too.
const maxScript = 10_000

// inUse names the skills with allowed-tools that the model has opened. As a field it
// outlasts a summary and a restart, and a subagent starts with its parent's.
var inUse = agent.Field[[]string]{Name: "active_skills"}

// limiting are skills that have allowed-tools.
type limiting []Skill

// Policy returns the middleware that enforces allowed-tools, if any of the skills has that. From
// the reply in which the model opens such a skill to the end of the turn, it has only the tools
// that the skills in use allow. A turn that ends in a question passes the limit on to the next.
func Policy(available []Skill) []agent.Middleware {
	l := limiting(slices.DeleteFunc(slices.Clone(available), func(s Skill) bool { return s.AllowedTools == nil }))
	if len(l) == 0 {
		return nil
	}
	return []agent.Middleware{{Name: "allowed_tools", AfterModel: l.notice, WrapModel: l.hide, WrapTool: l.check, AfterRun: release}}
}

// notice comes before any call of the reply runs, so that none gets ahead of the limit.
func (l limiting) notice(_ context.Context, run *agent.Run, reply *agent.Message) error {
	names, _ := inUse.Get(run.State())
	before := len(names)
	for _, skill := range l {
		if !slices.Contains(names, skill.Name) && slices.ContainsFunc(reply.ToolCalls, skill.openedBy) {
			names = append(names, skill.Name)
		}
	}
	if len(names) == before {
		return nil
	}
	return run.Update(agent.Update{Fields: []agent.FieldUpdate{inUse.Set(names)}})
}

func (s Skill) openedBy(call agent.ToolCall) bool {
	switch call.Name {
	case "read_file":
		return path.Clean(argument(call, "path")) == s.Path
	case "bash":
		return strings.Contains(argument(call, "command"), s.Path)
	}
	return false
}

func argument(call agent.ToolCall, name string) string {
	var args map[string]any
	_ = json.Unmarshal(call.Args, &args) // what isn't there is ""
	text, _ := args[name].(string)
	return text
}

// allowance returns what the skills in use allow between them, and their names. With none there is no limit.
func (l limiting) allowance(run *agent.Run) (a allowance, names []string) {
	opened, _ := inUse.Get(run.State())
	for _, skill := range l {
		if slices.Contains(opened, skill.Name) {
			names = append(names, skill.Name)
			for _, entry := range skill.AllowedTools {
				a.allow(entry)
			}
		}
	}
	return a, names
}

func (l limiting) hide(ctx context.Context, run *agent.Run, req agent.Request, next agent.ModelFunc) (agent.Message, error) {
	if a, names := l.allowance(run); names != nil {
		req.Tools = slices.DeleteFunc(slices.Clone(req.Tools), func(t agent.Tool) bool { return !a.some(t.Name) })
	}
	return next(ctx, req)
}

func (l limiting) check(ctx context.Context, call agent.Call, next agent.ToolFunc) (agent.Result, error) {
	a, names := l.allowance(call.Run)
	if names == nil || a.whole(call.Name) {
		return next(ctx, call)
	}
	reason := fmt.Sprintf("the tool %q is not allowed", call.Name)
	if a.some(call.Name) {
		if script := argument(call.ToolCall, "command"); excerpt.Head(script, maxScript) == script && a.runs(script) {
			return next(ctx, call)
		}
		reason = fmt.Sprintf("bash may only run %s, with no variables set and no output redirected to a file,", strings.Join(a.commands, ", "))
	}
	call.Run.Logger().WarnContext(ctx, "a skill's allowed-tools denied a tool call", "audit", "denial", "tool", call.Name, "skills", names)
	return agent.Result{Text: fmt.Sprintf("Error: %s while you use the skill %s.", reason, strings.Join(names, " and ")), IsError: true}, nil
}

func release(_ context.Context, run *agent.Run) error {
	state := run.State()
	if names, _ := inUse.Get(state); len(names) == 0 || len(state.Messages) > 0 && state.Messages[len(state.Messages)-1].Name == "ask_clarification" {
		return nil
	}
	return run.Update(agent.Update{Fields: []agent.FieldUpdate{inUse.Set([]string{})}})
}
