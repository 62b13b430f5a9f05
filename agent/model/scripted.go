package model

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/agent/internal/uploadlist"
	"github.com/deerflow-wasm/deerflow/runtime/bundle"
)

// scripted plays a script. It keeps no state: the user's last message picks the
// turn, and the last reply since then says which comes next. So one serves any
// number of threads, across restarts and summaries.
type scripted []scriptTurn

func (s scripted) Generate(ctx context.Context, req agent.Request, stream func(agent.Delta)) (agent.Message, error) {
	if err := ctx.Err(); err != nil {
		return agent.Message{}, err
	}
	input, played, result := position(req.Messages)
	turn := slices.IndexFunc(s, func(t scriptTurn) bool { return strings.Contains(strings.ToLower(input), strings.ToLower(t.When)) })
	if turn < 0 {
		var known []string
		for _, t := range s {
			known = append(known, t.When)
		}
		return agent.Message{}, scriptError("has no turn for this message; it answers messages that contain one of %q", known)
	}
	if played >= len(s[turn].Replies) {
		return agent.Message{}, scriptError("has nothing after reply %d of turn %d; end the turn with a reply that has only text", played, turn+1)
	}
	reply := s[turn].Replies[played]
	names := make([]string, len(reply.ToolCalls))
	for i, call := range reply.ToolCalls {
		var err error
		names[i], err = offeredName(call.Name, req.Tools)
		if err != nil {
			return agent.Message{}, err
		}
	}

	d := &draft{stream: stream, model: useScripted, finish: "stop", opaque: opaque{Step: played + 1}}
	fill := strings.NewReplacer("{{input}}", input, "{{result}}", result)
	d.addReasoning(fill.Replace(reply.Reasoning))
	for word := range strings.SplitAfterSeq(reply.Text, " ") {
		d.addText(fill.Replace(word))
	}
	fill = strings.NewReplacer("{{input}}", insideJSONString(input), "{{result}}", insideJSONString(result))
	for i, call := range reply.ToolCalls {
		d.addCall("call_"+rand.Text(), names[i], fill.Replace(call.args))
	}
	return d.message(useScripted)
}

// position finds the user's last message, how many replies it has had, and the
// results of the last of those.
func position(messages []agent.Message) (input string, played int, result string) {
	var results []string
	for i := len(messages) - 1; i >= 0; i-- {
		m := &messages[i]
		if m.Role == agent.RoleHuman && !m.Hidden {
			input = uploadlist.Without(m.Text)
			break
		}
		if played > 0 {
			continue
		}
		switch m.Role {
		case agent.RoleTool:
			results = append(results, m.Text)
		case agent.RoleAI:
			played = max(opaqueOf(m, useScripted).Step, 0)
		}
	}
	slices.Reverse(results)
	return input, played, strings.Join(results, "\n")
}

// offeredName finds a script's tool among the request's.
func offeredName(name string, tools []agent.Tool) (string, error) {
	wanted := name
	if namespace, declared, ok := strings.Cut(name, "/"); ok {
		wanted = bundle.ToolName(namespace, declared)
	}
	offered := make([]string, len(tools))
	for i, tool := range tools {
		if tool.Name == wanted {
			return tool.Name, nil
		}
		offered[i] = tool.Name
	}
	return "", scriptError("calls %s, which is not among this run's tools %v; check the name, and that its plugin is loaded and enabled", name, offered)
}

func insideJSONString(text string) string {
	quoted, _ := json.Marshal(text) // a string always encodes
	return string(quoted[1 : len(quoted)-1])
}

func scriptError(format string, args ...any) error {
	return &agent.ModelError{Code: "script_error", Message: "the scripted model's script " + fmt.Sprintf(format, args...)}
}
