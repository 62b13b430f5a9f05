package memory

import (
	"context"
	"slices"
)

// Clear forgets everything, including the turns that have not been read yet. With the
// lead agent's key it does so for each of the user's agents.
func (m *Memory) Clear(ctx context.Context, key Key) (Document, error) {
	empty := func(s *stored) error {
		*s = stored{}
		return nil
	}
	if key.Agent == "" {
		agents, err := m.store.MemoryAgents(ctx, key.UserID)
		if err != nil {
			return Document{}, err
		}
		for _, name := range slices.DeleteFunc(agents, func(name string) bool { return name == "" }) {
			if _, err := m.edit(ctx, Key{key.UserID, name}, empty); err != nil {
				return Document{}, err
			}
		}
	}
	return m.edit(ctx, key, empty)
}

// ForgetThread drops a thread's turns that have not been learnt from, whichever agent had them.
// An extraction that is reading them, in any process, finds them gone and stores nothing.
// The thread must have no run under way.
func (m *Memory) ForgetThread(ctx context.Context, userID, threadID string) error {
	agents, err := m.store.MemoryAgents(ctx, userID)
	if err != nil {
		return err
	}
	for _, name := range agents {
		key := Key{userID, name}
		s, err := m.load(ctx, key)
		if err == nil && slices.ContainsFunc(s.Waiting, inThread(threadID)) {
			_, err = m.update(ctx, key, func(s *stored) error {
				s.Waiting = slices.DeleteFunc(s.Waiting, inThread(threadID))
				return nil
			})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func inThread(id string) func(turn) bool { return func(t turn) bool { return t.ThreadID == id } }
