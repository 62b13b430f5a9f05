package agent

import (
	"bytes"
	"context"
	"slices"
	"strings"

	"github.com/deerflow-wasm/deerflow/agent/internal/uploadlist"
	"github.com/deerflow-wasm/deerflow/internal/store/threadrows"
	"github.com/deerflow-wasm/deerflow/internal/text/match"
)

// Found is a message that has the words that were looked for.
type Found struct {
	MessageID string `json:"message_id"`
	Role      Role   `json:"type"`
	// Excerpt is one line of the message, around the first of the words.
	Excerpt string `json:"excerpt"`
}

const questionTool = "ask_clarification"

// AwaitsAnswer reports whether the thread's last turn ended with a question for the person.
func (s State) AwaitsAnswer() bool {
	for i := len(s.Messages) - 1; i >= 0; i-- {
		if m := &s.Messages[i]; !m.Hidden {
			return m.asks()
		}
	}
	return false
}

func (m *Message) asks() bool { return m.Role == RoleTool && m.Name == questionTool && !m.IsError }

// said returns what a person wrote or attached, or what the agent said or asked. Reasoning, tools'
// output and hidden messages are none of those.
func (m *Message) said() string {
	switch {
	case m.Hidden || m.IsError:
	case m.Role == RoleHuman:
		parts := []string{uploadlist.Without(m.Text)}
		for _, file := range m.Files {
			parts = append(parts, file.Name)
		}
		return strings.Join(parts, "\n")
	case m.Role == RoleAI || m.asks():
		return m.Text
	}
	return ""
}

// Find returns, newest first, up to limit of the messages in a thread's latest state in which a person
// or the agent said all the words of query, in any case. read counts the bytes that it looked at.
// It holds one message at a time, and does not load tools' long output or pictures.
func (t *Threads) Find(ctx context.Context, key ThreadKey, query string, limit int) (found []Found, read int64, err error) {
	words := match.Parse(query)
	consider := func(m *Message) {
		if len(found) < limit {
			if excerpt, ok := words.Excerpt(m.said()); ok {
				found = append(found, Found{m.ID, m.Role, excerpt})
			}
		}
	}
	hasRows, err := viewCurrent(ctx, t.store, key, func(h *head, rows threadrows.Reader) error {
		var candidates []int
		position := -1
		err := rows.Outlines(0, h.Messages, func(outline []byte, size int) error {
			position, read = position+1, read+int64(len(outline))
			if mayBeSaid(outline) && (len(outline) < size && lacksText(outline) || words.MayBeIn(outline)) {
				candidates = append(candidates, position)
			}
			return ctx.Err()
		})
		for i := len(candidates) - 1; i >= 0 && len(found) < limit && err == nil; i-- {
			err = rows.Messages(candidates[i], candidates[i]+1, func(data []byte) error {
				read += int64(len(data))
				if !words.MayBeIn(data) {
					return nil
				}
				var m Message
				err := m.UnmarshalJSON(data)
				consider(&m)
				return err
			})
		}
		return err
	})
	if hasRows || err != nil {
		return found, read, err
	}
	last, err := t.Get(ctx, key, "")
	for _, m := range slices.Backward(last.State.Messages) {
		consider(&m)
	}
	return found, last.State.Size(), err
}

// mayBeSaid and lacksText judge a row by the way that [Message.MarshalJSON] writes it.
func mayBeSaid(row []byte) bool {
	return !bytes.HasPrefix(row, []byte(`{"type":"tool"`)) || bytes.Contains(row, []byte(`"name":"`+questionTool+`"`))
}

// lacksText reports whether a long string that an outline leaves out may be the message's text.
func lacksText(outline []byte) bool {
	return bytes.Contains(outline, []byte(`"content":""`)) || bytes.Contains(outline, []byte(`"text":""`)) ||
		// The start of a long string is kept if it looks like a data URL's, as only a picture's should.
		bytes.Count(outline, []byte(`;base64,"`)) > bytes.Count(outline, []byte(`"url":"data:`))
}
