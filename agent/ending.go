package agent

import (
	"maps"
	"slices"
)

// Ending is why a reply ended. It is stored as the reply's "finish_reason", in the words of
// OpenAI's chat completions where those have one.
type Ending string

// The endings. More may be added, so compare with EndingFinished to know that a reply is whole.
const (
	// EndingFinished is a whole reply. One that calls tools is stored as "tool_calls".
	EndingFinished Ending = "stop"
	// EndingCut is a reply that ran out of tokens.
	EndingCut Ending = "length"
	// EndingFiltered is a reply that the provider's content filter stopped or withheld.
	EndingFiltered Ending = "content_filter"
	// EndingRefused is a reply in which the model declined the request.
	EndingRefused Ending = "refusal"
	// EndingEmpty is a reply with no text and no tool call.
	EndingEmpty Ending = "empty"
	// EndingFailed is a message that explains why there is no reply. It has IsError set.
	EndingFailed Ending = "error"
	// EndingCancelled is as much of a reply as was streamed before its run was cancelled.
	EndingCancelled Ending = "cancelled"
)

const finishReason = "finish_reason"

var endingCauses = map[Ending]string{
	EndingCut:       "the reply was cut off at the model's limit of tokens",
	EndingFiltered:  "the provider's content filter stopped the reply",
	EndingRefused:   "the model declined to answer",
	EndingEmpty:     "the model's reply was empty",
	EndingFailed:    "the model failed",
	EndingCancelled: "the reply was cancelled",
}

// Cause says in words why a reply is not whole. It is empty for EndingFinished.
func (e Ending) Cause() string { return endingCauses[e] }

// Ending returns why an AI message ended. Any other message counts as finished.
func (m Message) Ending() Ending {
	reason, _ := m.Metadata[finishReason].(string)
	switch {
	case m.Role != RoleAI:
		return EndingFinished
	case Ending(reason).Cause() != "":
		return Ending(reason)
	case m.IsError:
		return EndingFailed
	case m.blank():
		return EndingEmpty
	}
	return EndingFinished
}

// Ending returns how the thread's last turn ended, which is how its last message did.
func (s State) Ending() Ending {
	if len(s.Messages) == 0 {
		return EndingFinished
	}
	return s.Messages[len(s.Messages)-1].Ending()
}

// conclude records a reply's ending, and keeps the calls that it did not finish from running.
func (m *Message) conclude() {
	ending := m.Ending()
	switch n := len(m.ToolCalls); {
	case ending == EndingFiltered || ending == EndingRefused:
		m.ToolCalls = nil
	case ending == EndingCut && n > 0:
		// Valid JSON proves nothing here, since some servers close what was left open.
		last := &m.ToolCalls[n-1]
		if last.Invalid == nil {
			last.Invalid = &InvalidCall{Args: string(last.Args)}
		}
		last.Invalid = &InvalidCall{Args: last.Invalid.Args, Reason: "the reply ran out of tokens before the arguments were complete; send less at a time"}
	case ending == EndingFinished && n > 0:
		ending = "tool_calls"
	}
	if m.Metadata[finishReason] != string(ending) {
		metadata := map[string]any{}
		maps.Copy(metadata, m.Metadata)
		metadata[finishReason] = string(ending)
		m.Metadata = metadata
	}
}

// keepCancelled adds what was streamed of the last reply to the thread, since the user has seen
// it. Its tool calls, whole or not, are dropped.
func (r *Run) keepCancelled() {
	sent := r.latest.Load()
	if sent == nil || sent.text.Len()+sent.reasoning.Len() == 0 {
		return
	}
	r.addReply(Message{
		ID: sent.id, Text: sent.text.String(), Reasoning: sent.reasoning.String(),
		Metadata: map[string]any{finishReason: string(EndingCancelled)},
	})
}

// unfinishedReplies returns the replies that end a history and are not whole. A run with
// no input writes them again.
func unfinishedReplies(messages []Message) []Message {
	start := len(messages)
	for start > 0 && messages[start-1].Ending() != EndingFinished && len(messages[start-1].ToolCalls) == 0 {
		start--
	}
	return messages[start:]
}

// asked returns the history that the model answers, which lacks the replies being written again.
func (r *Run) asked() []Message {
	messages := r.State().Messages
	if len(r.redoing) == 0 {
		return messages
	}
	return slices.DeleteFunc(slices.Clone(messages), func(m Message) bool {
		return slices.ContainsFunc(r.redoing, func(old Message) bool { return old.ID == m.ID })
	})
}

// replaceUnfinished removes the replies that reply takes the place of. Text that the user has seen
// gives way only to a reply that says something, and then stays in a branch, so a retry loses nothing.
func (r *Run) replaceUnfinished(reply Message) {
	var u Update
	w, seen := r.thread, false
	for _, old := range r.redoing {
		if reply.sendable() || !old.sendable() {
			u.Remove, seen = append(u.Remove, old.ID), seen || old.sendable()
		}
	}
	r.redoing = nil
	if seen {
		u.Fields = []FieldUpdate{forked(w.state, turnStart(w.state.Messages), w.head.ID)}
	}
	if w.update(u) != nil { // Only a state with no room for another field refuses this.
		w.add(change{storedUpdate: storedUpdate{Remove: u.Remove}})
	}
}
