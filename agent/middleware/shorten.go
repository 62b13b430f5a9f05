package middleware

import (
	"encoding/json"
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/agent/internal/tokens"
	"github.com/deerflow-wasm/deerflow/internal/text/excerpt"
)

// oldResultBytes is what stays of an old tool result, or of a long argument. Its end is kept too,
// since that says where a long result was saved.
const oldResultBytes = 600

// shortened returns an old message without its bulk. What people and the model said stays whole.
func shortened(m agent.Message) agent.Message {
	if m.Role == agent.RoleTool {
		m.Text = cutMiddle(m.Text, oldResultBytes)
	}
	return withoutPictures(withShortCalls(m, oldResultBytes))
}

// cutMiddle returns text within about n bytes, with a note to the model where the rest was.
func cutMiddle(text string, n int) string {
	const gap = "\n[%d bytes are left out here, to fit your context window. If you need them, read a smaller part, or tell the user.]\n"
	if len(text) <= n+len(gap) {
		return text
	}
	return ends(text, n, fmt.Sprintf(gap, len(text)-n))
}

// ends returns text if it has at most n bytes, and otherwise that many of its start and its end, around gap.
func ends(text string, n int, gap string) string {
	if len(text) <= n {
		return text
	}
	return strings.ToValidUTF8(text[:n-n/3], "") + gap + strings.ToValidUTF8(text[len(text)-n/3:], "")
}

// withShortCalls drops a reply's reasoning, and shortens each argument of its calls to about n bytes.
func withShortCalls(m agent.Message, n int) agent.Message {
	m.Reasoning, m.Opaque, m.ToolCalls = "", nil, slices.Clone(m.ToolCalls)
	for i, call := range m.ToolCalls {
		var args map[string]json.RawMessage
		if len(call.Args) <= 2*n || json.Unmarshal(call.Args, &args) != nil {
			continue
		}
		for name, value := range args {
			text := string(value)
			_ = json.Unmarshal(value, &text) // any other value is shortened as its JSON
			if len(text) > n {
				args[name], _ = json.Marshal(cutMiddle(text, n))
			}
		}
		m.ToolCalls[i].Args, _ = json.Marshal(args)
		if len(m.ToolCalls[i].Args) > 8*n+oldResultBytes {
			m.ToolCalls[i].Args, _ = json.Marshal(map[string]string{"arguments": cutMiddle(string(call.Args), n)})
		}
	}
	return m
}

func withoutPictures(m agent.Message) agent.Message {
	if len(m.Images) > 0 {
		m.Text += fmt.Sprintf("\n[%d picture(s) are left out here, to fit your context window.]", len(m.Images))
		m.Images = nil
	}
	if isView(&m) {
		m.Text, m.Artifact = "[The picture is left out here, to fit your context window. View it again if you need it.]", nil
	}
	return m
}

// squeeze brings messages within room estimated tokens, as far as that can be done, by cutting the
// longest down to one length. It is the last resort, for when even the latest are too large.
// viewing says that view_image's results still bring their pictures.
func squeeze(messages []agent.Message, room int, viewing bool) []agent.Message {
	messages = slices.Clone(messages)
	// The newest pictures may have half of the room.
	pictures, left := 0, max(room/2, min(room, tokens.PerPicture))
	for i := len(messages) - 1; i >= 0; i-- {
		m := &messages[i]
		if fit := max(left, 0) / tokens.PerPicture; fit == 0 {
			*m = withoutPictures(*m)
		} else if extra := len(m.Images) - fit; extra > 0 {
			first := withoutPictures(agent.Message{Text: m.Text, Images: m.Images[fit:]})
			m.Text, m.Images = first.Text, m.Images[:fit]
		}
		left -= tokens.PerPicture * len(m.Images)
		if viewing && isView(m) {
			pictures, left = pictures+tokens.PerPicture, left-tokens.PerPicture
		}
	}

	cut := func(n int) []agent.Message {
		out := slices.Clone(messages)
		for i := range out {
			if m := &out[i]; tokens.Message(m)*excerpt.BytesPerToken > n {
				m.Text = cutMiddle(m.Text, n)
				if tokens.Message(m)*excerpt.BytesPerToken > 2*n+oldResultBytes {
					*m = withShortCalls(*m, n/max(len(m.ToolCalls), 1))
				}
			}
		}
		return out
	}
	// Lengths go in steps, which bounds the search, and leaves no message with nothing.
	const step = 128
	most := max(room, 0) * excerpt.BytesPerToken / step
	over := sort.Search(most, func(i int) bool { return tokens.Messages(cut((i+2)*step))+pictures > room })
	return cut((over + 1) * step)
}
