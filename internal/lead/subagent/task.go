package subagent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/internal/telemetry/logs"
	"github.com/deerflow-wasm/deerflow/internal/text/excerpt"
)

// Subagent is a type with the agent that does its work.
type Subagent struct {
	Type
	Agent *agent.Agent
}

type arguments struct {
	Description string `json:"description,omitempty" jsonschema_description:"A few words that name the task for the user."`
	Prompt      string `json:"prompt" jsonschema:"minLength=1" jsonschema_description:"The whole task: the goal, all that it needs to know, and what to report."`
	Type        string `json:"subagent_type" jsonschema_description:"One of the types listed."`
}

// Tool returns the task tool, which offers the given subagents.
func Tool(offered []Subagent) agent.Tool {
	var names []string
	var description strings.Builder
	description.WriteString("Have a subagent do a task, and get its report. It shares your files, and sees nothing of this conversation. " +
		"Several calls in one reply run at the same time. The types of subagent:")
	for _, s := range offered {
		names = append(names, s.Name)
		fmt.Fprintf(&description, "\n- %s: %s", s.Name, strings.Join(strings.Fields(s.Description), " "))
	}
	return agent.NewTool(ToolName, description.String(), func(ctx context.Context, call agent.Call, args arguments) (agent.Result, error) {
		i := slices.Index(names, args.Type)
		if i < 0 {
			return agent.Result{Text: fmt.Sprintf("Error: there is no subagent_type %.80q. Use one of: %s.", args.Type, strings.Join(names, ", ")), IsError: true}, nil
		}
		return offered[i].run(ctx, call, args)
	})
}

func (s Subagent) run(ctx context.Context, call agent.Call, args arguments) (agent.Result, error) {
	p := &progress{call: call, description: cmp.Or(args.Description, s.Name)}
	limited, cancel := context.WithTimeout(ctx, s.Timeout)
	defer cancel()
	// The model's last reply is followed by no tools.
	last, err := call.Delegate(limited, s.Agent, args.Prompt, 2*s.MaxTurns-1, p.follow)
	report := lastWords(last.State.Messages)
	fail := func(kind, format string, args ...any) (agent.Result, error) {
		text := fmt.Sprintf(format, args...)
		p.emit(event{Type: kind, Error: text})
		text = "Error: the task failed: " + text
		if report.Text != "" && !report.IsError {
			text += "\nThe last that the subagent wrote: " + report.Text
		}
		return agent.Result{Text: text, IsError: true, Artifact: p.artifact()}, nil
	}
	switch {
	case err == nil && report.IsError:
		return fail(failed, "%s", report.Text)
	case err == nil && last.State.Ending() != agent.EndingFinished:
		return fail(failed, "%s.", last.State.Ending().Cause())
	case err == nil:
		result := cmp.Or(report.Text, "(The subagent gave no report.)")
		p.emit(event{Type: completed, Result: result})
		return agent.Result{Text: "Task Succeeded. Result: " + result, Artifact: p.artifact()}, nil
	case errors.Is(err, agent.ErrSuspended):
		return agent.Result{}, err
	case ctx.Err() != nil:
		p.emit(event{Type: cancelled, Error: "the run was cancelled."})
		return agent.Result{}, ctx.Err()
	case limited.Err() != nil:
		return fail(timedOut, "it timed out after %s.", s.Timeout)
	case errors.Is(err, agent.ErrRecursionLimit):
		return fail(failed, "the subagent was not done after its %d turns.", s.MaxTurns)
	}
	call.Run.Logger().WarnContext(ctx, "subagent failed", "type", s.Name, logs.Error(call.Run.Logger(), err))
	return fail(failed, "%s", excerpt.Head(err.Error(), 500))
}

// lastWords returns the last AI message that has any text.
func lastWords(messages []agent.Message) agent.Message {
	for _, m := range slices.Backward(messages) {
		if m.Role == agent.RoleAI && strings.TrimSpace(m.Text) != "" {
			return m
		}
	}
	return agent.Message{}
}
