package hooks

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	"github.com/deerflow-wasm/deerflow/agent"
)

// Providers cache the unchanged start of a request, and sign a model's reasoning over it. So a hook's
// context must not move from one request to the next. It stays beside the message at which it first
// came: to the end of the run, and in later runs for as long as the hook gives the same text.

// maxEarlierContext bounds the bytes of a hook's earlier texts that stay in a run's requests.
const maxEarlierContext = 32 << 10

// place is where a hook's latest text lies. The thread keeps only a digest, so no text outlasts its hook.
type place struct {
	Digest string `json:"digest"`
	Beside string `json:"beside"`
}

// places are by the ID of the hook.
var places = agent.Field[map[string]place]{Name: "hook_context_places", Reduce: func(old, changed map[string]place) map[string]place {
	all := map[string]place{}
	maps.Copy(all, old)
	maps.Copy(all, changed)
	return all
}}

type note struct{ text, beside string }

// contexts are the texts that hooks have given in a run, oldest first, by the ID of the hook.
type contexts map[string][]note

func (c *contexts) add(run *agent.Run, id, text string, messages []agent.Message) error {
	// A note goes when its message does, as into a summary.
	notes := slices.DeleteFunc((*c)[id], func(n note) bool { return indexOf(messages, n.beside) < 0 })
	if *c == nil {
		*c = contexts{}
	}
	(*c)[id] = notes
	if len(notes) > 0 && notes[len(notes)-1].text == text {
		return nil
	}
	stored, _ := places.Get(run.State())
	at := place{Digest: fmt.Sprintf("%.8x", sha256.Sum256([]byte(text))), Beside: lastID(messages)}
	if old := stored[id]; old.Digest == at.Digest && indexOf(messages, old.Beside) >= 0 {
		at = old
	}
	// A request that is made again replaces the text of its first attempt.
	notes = slices.DeleteFunc(notes, func(n note) bool { return n.beside == at.Beside })
	size := 0
	for i, n := range slices.Backward(notes) {
		if size += len(n.text); size > maxEarlierContext {
			notes = notes[i+1:]
			break
		}
	}
	(*c)[id] = append(notes, note{text, at.Beside})
	if stored[id] == at {
		return nil
	}
	return run.Update(agent.Update{Fields: []agent.FieldUpdate{places.Set(map[string]place{id: at})}})
}

// into returns messages with a hook's notes: before a person's message, and otherwise after the tools' results.
func (c *contexts) into(messages []agent.Message, id string) []agent.Message {
	for _, n := range (*c)[id] {
		at := indexOf(messages, n.beside)
		switch {
		case at < 0:
			continue
		case messages[at].Role != agent.RoleHuman:
			at++
			for at < len(messages) && messages[at].Role == agent.RoleTool {
				at++
			}
		}
		added := agent.Message{Role: agent.RoleHuman, Name: "context", Text: n.text, Hidden: true}
		messages = slices.Concat(messages[:at], []agent.Message{added}, messages[at:])
	}
	return messages
}

// indexOf finds a message. The empty ID stands for the last, in a history that an earlier hook wrote afresh.
func indexOf(messages []agent.Message, id string) int {
	for i := len(messages) - 1; i >= 0; i-- {
		if messages[i].ID == id || id == "" {
			return i
		}
	}
	return -1
}

func lastID(messages []agent.Message) string {
	for _, m := range slices.Backward(messages) {
		if m.ID != "" {
			return m.ID
		}
	}
	return ""
}
