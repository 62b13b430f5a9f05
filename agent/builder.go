package agent

import "slices"

// removeAll is the ID by which LangGraph's clients remove every message.
const removeAll = "__remove_all__"

// builder applies changes to a state, each in time that goes with the change's size. It never
// writes to anything that a state it has given out can reach, but it may append to that
// state's lists in place: only one builder may grow from a state.
type builder struct {
	current State          // a message that was removed leaves a gap, which has no ID
	gaps    int            // how many
	place   map[string]int // by ID; nil until a change has to look a message up
	private bool           // no state that was given out has current.Messages
	// unchanged is how many messages at the start have stayed as they were when it was last set.
	unchanged int
}

func newBuilder(from State) builder { return builder{current: from, unchanged: len(from.Messages)} }

// state returns the state after every change so far.
func (b *builder) state() State {
	b.closeGaps()
	b.private = false
	return b.current
}

func (b *builder) apply(c *change) {
	b.current = c.applyValues(b.current)
	if slices.Contains(c.Remove, removeAll) {
		b.current.Messages, b.gaps, b.place, b.unchanged = nil, 0, nil, 0
	}
	if !c.Fresh && len(c.Messages)+len(c.Remove) > 0 && b.place == nil {
		b.place = make(map[string]int, len(b.current.Messages))
		for i := range b.current.Messages {
			b.place[b.current.Messages[i].ID] = i
		}
	}
	for _, id := range c.Remove {
		if i, found := b.place[id]; found {
			b.replace(i, Message{})
			delete(b.place, id)
			b.gaps++
		}
	}
	for _, m := range c.Messages {
		if i, found := b.place[m.ID]; found {
			b.replace(i, m)
			continue
		}
		if b.place != nil {
			b.place[m.ID] = len(b.current.Messages)
		}
		b.current.Messages = append(b.current.Messages, m)
	}
	if b.gaps > len(b.current.Messages)/2 {
		b.closeGaps()
	}
}

func (b *builder) replace(i int, m Message) {
	if !b.private {
		b.current.Messages, b.private = slices.Clone(b.current.Messages), true
	}
	b.current.Messages[i] = m
	b.unchanged = min(b.unchanged, i)
}

// closeGaps may write in place, since whatever made a gap made the list private.
func (b *builder) closeGaps() {
	if b.gaps > 0 {
		b.current.Messages = slices.DeleteFunc(b.current.Messages, func(m Message) bool { return m.ID == "" })
		b.gaps, b.place = 0, nil
	}
}
