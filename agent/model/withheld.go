package model

import (
	"hash/maphash"
	"slices"
	"sync"

	"github.com/deerflow-wasm/deerflow/agent"
)

// A mark stands for one picture, or one reply's signed reasoning, at its place in a thread; or for
// one tool's schema.
type mark uint64

var markSeed = maphash.MakeSeed()

func markOf(messageID, content string) mark {
	return mark(maphash.Comparable(markSeed, [2]string{messageID, content}))
}

// maxMarks bounds what is remembered. Forgetting a mark costs one refused request.
const maxMarks = 100_000

// withheld are the parts of histories that a provider has refused, and is no longer sent.
type withheld struct {
	mu    sync.RWMutex
	marks map[mark]struct{}
}

func (w *withheld) has(m mark) bool {
	w.mu.RLock()
	defer w.mu.RUnlock()
	_, found := w.marks[m]
	return found
}

func (w *withheld) none() bool {
	w.mu.RLock()
	defer w.mu.RUnlock()
	return len(w.marks) == 0
}

func (w *withheld) add(marks []mark) {
	if len(marks) == 0 {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.marks == nil || len(w.marks) > maxMarks {
		w.marks = map[mark]struct{}{}
	}
	for _, m := range marks {
		w.marks[m] = struct{}{}
	}
}

// signedReplies returns the marks of the replies that carry data for their provider.
func signedReplies(messages []agent.Message) (marks []mark) {
	for i := range messages {
		if m := &messages[i]; len(m.Opaque) > 0 {
			marks = append(marks, markOf(m.ID, string(m.Opaque)))
		}
	}
	return marks
}

// withoutSignatures makes each refused reply look as if another model had written it.
func withoutSignatures(messages []agent.Message, refused func(mark) bool) []agent.Message {
	messages = slices.Clone(messages)
	for i := range messages {
		if m := &messages[i]; len(m.Opaque) > 0 && refused(markOf(m.ID, string(m.Opaque))) {
			m.Opaque = nil
		}
	}
	return messages
}
