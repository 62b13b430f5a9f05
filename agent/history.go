package agent

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
)

// toolName is what every provider accepts as a tool's name.
var toolName = regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)

// wellFormed returns the call in a form that any provider accepts back.
func (c ToolCall) wellFormed() ToolCall {
	var args bytes.Buffer
	if text := bytes.TrimSpace(c.Args); !isNull(text) && (text[0] != '{' || json.Compact(&args, text) != nil) {
		c.Invalid = &InvalidCall{Args: string(c.Args), Reason: "the arguments are not a valid JSON object"}
	}
	if !toolName.MatchString(c.Name) {
		c.Name = "invalid_tool"
		c.Invalid = cmp.Or(c.Invalid, &InvalidCall{Args: string(c.Args), Reason: "the tool's name is missing or malformed"})
	}
	c.Args = args.Bytes()
	if c.Invalid != nil || len(c.Args) == 0 {
		c.Args = []byte("{}")
	}
	return c
}

// callIDs is the set of tool call IDs in use. Some providers repeat an ID, or give
// none, and others reject a request in which one is repeated.
type callIDs map[string]struct{}

// take records id, and reports whether it was usable.
func (used callIDs) take(id string) bool {
	before := len(used)
	used[id] = struct{}{}
	return id != "" && len(used) > before
}

func newCallID() string { return "call_" + rand.Text() }

func errorResult(call ToolCall, text string) Message {
	return Message{Role: RoleTool, Name: call.Name, ToolCallID: call.ID, Text: text, IsError: true}
}

// placeholder answers a call whose real result will never come.
func placeholder(call ToolCall) Message {
	return errorResult(call, "Error: this call was interrupted before it returned a result. It may or may not have taken effect.")
}

// lastCalls returns the calls of the reply that ends the history, results aside,
// and those of them that have no result yet.
func lastCalls(messages []Message) (all, open []ToolCall) {
	i := len(messages) - 1
	answered := map[string]bool{}
	for ; i >= 0 && messages[i].Role == RoleTool; i-- {
		answered[messages[i].ToolCallID] = true
	}
	if i < 0 {
		return nil, nil
	}
	for _, call := range messages[i].ToolCalls {
		if !answered[call.ID] {
			open = append(open, call)
		}
	}
	return messages[i].ToolCalls, open
}

// blank reports whether a message has nothing in it that a provider would accept.
func (m *Message) blank() bool {
	return m.Role != RoleTool && len(m.ToolCalls) == 0 && len(m.Images) == 0 && strings.TrimSpace(m.Text) == ""
}

// sendable reports whether a model may be shown the message. The explanation of a failure
// is ours, and must not come back to the model as its own words.
func (m *Message) sendable() bool { return !m.blank() && (m.Role != RoleAI || !m.IsError) }

// Repaired returns the request with a history that providers accept. System
// messages are folded into System. Each tool call has a unique ID and is followed
// at once by one result: its own, moved if need be, or else a placeholder. Blank
// messages, failed replies and results that answer no call are left out.
//
// The agent repairs every request as it leaves. One that is sound is not copied.
func (r Request) Repaired() Request {
	if len(r.Messages) == len(r.sound) && startsWith(r.Messages, r.sound) || new(soundness).check(r.Messages) {
		return r
	}
	var (
		repaired []Message
		used     = callIDs{}
		slots    = map[string][]int{} // by a call's original ID, the placeholders that wait for its result
	)
	for _, m := range r.Messages {
		switch {
		case !m.sendable():
		case m.Role == RoleSystem:
			r.System = strings.TrimSpace(r.System + "\n\n" + m.Text)
		case m.Role == RoleTool:
			if waiting := slots[m.ToolCallID]; len(waiting) > 0 {
				slots[m.ToolCallID] = waiting[1:]
				slot := &repaired[waiting[0]]
				m.ToolCallID, m.Name = slot.ToolCallID, slot.Name
				*slot = m
			}
		default:
			m.ToolCalls = slices.Clone(m.ToolCalls)
			repaired = append(repaired, m)
			for _, call := range m.ToolCalls {
				delete(slots, call.ID) // a result belongs to the latest call with its ID
			}
			for i := range m.ToolCalls {
				call := &m.ToolCalls[i]
				slots[call.ID] = append(slots[call.ID], len(repaired))
				if !used.take(call.ID) {
					call.ID = newCallID()
				}
				repaired = append(repaired, placeholder(*call))
			}
		}
	}
	r.Messages, r.sound = repaired, repaired
	return r
}

// soundness checks a history that grows, looking at each message only once.
type soundness struct {
	checked []Message // the start of the history that is known to be sound
	used    callIDs
}

// startsWith reports whether prefix is, in memory, the start of messages. A history's
// messages are never written to, so what was true of prefix still is.
func startsWith(messages, prefix []Message) bool {
	return len(prefix) > 0 && len(messages) >= len(prefix) && &messages[0] == &prefix[0]
}

// check reports whether messages need no repair.
func (s *soundness) check(messages []Message) bool {
	if !startsWith(messages, s.checked) {
		*s = soundness{used: callIDs{}}
	}
	i := len(s.checked)
	s.checked = nil
	for ; i < len(messages); i++ {
		m := &messages[i]
		if m.Role == RoleSystem || m.Role == RoleTool || !m.sendable() {
			return false
		}
		for _, call := range m.ToolCalls {
			i++
			if !s.used.take(call.ID) || i == len(messages) || messages[i].Role != RoleTool || messages[i].ToolCallID != call.ID {
				return false
			}
		}
	}
	s.checked = messages
	return true
}
