package hooks

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/internal/schema"
)

// idOf gives the message at a place in a history an ID, which a note that only a request has lacks.
func idOf(messages []agent.Message, i int) string {
	if id := messages[i].ID; id != "" {
		return id
	}
	return "note-" + strconv.Itoa(i)
}

// Shown returns a history as plugins see it.
func Shown(messages []agent.Message) []hostfuncs.Message {
	out := make([]hostfuncs.Message, len(messages))
	for i := range messages {
		m := &messages[i]
		out[i] = hostfuncs.Message{ID: idOf(messages, i), Type: string(m.Role), Content: m.Text, Name: m.Name, ToolCallID: m.ToolCallID, IsError: m.IsError}
		for _, call := range m.ToolCalls {
			out[i].ToolCalls = append(out[i].ToolCalls, hostfuncs.ToolCall{ID: call.ID, Name: call.Name, Args: readable(call.Args)})
		}
	}
	return out
}

// argsDepth is how deep a call's arguments lie in a hook's input.
const argsDepth = 5

// readable gives arguments in a form that a hook can be given and can give back. A model may have written a
// key twice, or nested them too deep, and one such call in a history must not fail every later request.
func readable(args json.RawMessage) json.RawMessage {
	if bytes.Count(args, []byte("{"))+bytes.Count(args, []byte("[")) > schema.MaxDepth-argsDepth &&
		schema.CheckJSON(slices.Concat(bytes.Repeat([]byte("["), argsDepth), args, bytes.Repeat([]byte("]"), argsDepth))) != nil {
		return json.RawMessage("{}")
	}
	if jsontext.Value(args).IsValid() {
		return args
	}
	value := map[string]any{}
	decoder := json.NewDecoder(bytes.NewReader(args))
	decoder.UseNumber()
	_ = decoder.Decode(&value) // What is no object stays empty.
	args, _ = json.Marshal(value)
	return args
}

var toolName = regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)

// taken turns the history that a hook returned into the agent's. A message that has the ID and the type of
// one in given keeps what hooks don't see. The caller must still repair the result, as any other history.
func taken(returned []hostfuncs.Message, given []agent.Message) ([]agent.Message, error) {
	known := make(map[string]*agent.Message, len(given))
	for i := range given {
		known[idOf(given, i)] = &given[i]
	}
	out := make([]agent.Message, len(returned))
	for i, r := range returned {
		if err := check(r); err != nil {
			return nil, fmt.Errorf("messages[%d] %w", i, err)
		}
		m := &out[i]
		if old := known[r.ID]; old != nil && string(old.Role) == r.Type {
			*m = *old
			delete(known, r.ID) // so that a short result can't stand for many copies of a picture
		}
		calls := m.ToolCalls
		m.Role, m.Text, m.Name, m.ToolCallID, m.IsError, m.ToolCalls = agent.Role(r.Type), r.Content, r.Name, r.ToolCallID, r.IsError, nil
		for _, c := range r.ToolCalls {
			call := agent.ToolCall{ID: c.ID, Name: c.Name, Args: c.Args}
			if at := slices.IndexFunc(calls, func(old agent.ToolCall) bool { return old.ID == c.ID }); at >= 0 {
				call.Opaque = calls[at].Opaque
				// A provider's cache goes by the bytes, which the plugin's encoder may have changed.
				if bytes.Equal(normal(c.Args), normal(calls[at].Args)) {
					call.Args = calls[at].Args
				}
			}
			m.ToolCalls = append(m.ToolCalls, call)
		}
	}
	return out, nil
}

func check(m hostfuncs.Message) error {
	switch role := agent.Role(m.Type); {
	case !slices.Contains([]agent.Role{agent.RoleSystem, agent.RoleHuman, agent.RoleAI, agent.RoleTool}, role):
		return errors.New("has a type other than human, ai, tool and system")
	case len(m.ToolCalls) > 0 && role != agent.RoleAI:
		return errors.New("has tool calls, and its type is not ai")
	}
	for _, call := range m.ToolCalls {
		if !toolName.MatchString(call.Name) || jsontext.Value(call.Args).Kind() != '{' {
			return errors.New("has a tool call with a malformed name, or with arguments that are not an object")
		}
	}
	return nil
}
