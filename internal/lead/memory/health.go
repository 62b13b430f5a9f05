package memory

import (
	"context"
	"errors"
)

// Learning says whether conversations are adding to a memory.
type Learning string

// The values of Learning.
const (
	On      Learning = "on"
	Off     Learning = "off"
	NoModel Learning = "no_model"
	// Scripted is NoModel where there is a model, but one that only plays a script.
	Scripted Learning = "scripted"
	// Failing means that turns are waiting which the model has failed to read.
	Failing Learning = "failing"
)

// Health is how one memory is doing. Its JSON is the HTTP API's.
type Health struct {
	Learning Learning `json:"learning"`
	// Recalled says whether the agent is shown the memory.
	Recalled bool `json:"recalled"`
	// Waiting counts the turns that have yet to be read.
	Waiting int `json:"waiting"`
}

// Health reads what is stored, so every gateway gives the same answer.
func (m *Memory) Health(ctx context.Context, key Key) (Health, error) {
	s, err := m.load(ctx, key)
	h := Health{Learning: On, Recalled: m.config.Enabled && m.config.InjectionEnabled, Waiting: len(s.Waiting)}
	for _, t := range s.Waiting {
		if t.Failed {
			h.Learning = Failing
		}
	}
	if !m.config.Enabled {
		h.Learning = Off
	} else if m.model == nil {
		h.Learning = NoModel
	}
	return h, err
}

var errNothingNew = errors.New("no turn is newly marked")

// markFailed notes on a thread's waiting turns that an attempt to read them has failed.
func (m *Memory) markFailed(key Key, threadID string) {
	// If the store itself has failed, so will this, and the log has the cause.
	_, _ = m.update(m.background, key, func(s *stored) error {
		err := errNothingNew
		for i, t := range s.Waiting {
			if t.ThreadID == threadID && !t.Failed {
				s.Waiting[i].Failed, err = true, nil
			}
		}
		return err
	})
}
