package memory

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"time"

	"github.com/deerflow-wasm/deerflow/agent/middleware"
	"github.com/deerflow-wasm/deerflow/internal/internalapi"
	"github.com/deerflow-wasm/deerflow/internal/telemetry/logs"
	"github.com/deerflow-wasm/deerflow/internal/text/excerpt"
)

const (
	maxExtractions = 4    // at once, over all users
	maxWaiting     = 20   // turns for one document; past it the oldest go
	maxTurnChars   = 2000 // of a question, and of an answer
	// maxDebounces keeps a user who is never quiet from putting extraction off for ever.
	maxDebounces      = 5
	extractionTimeout = 2 * time.Minute
)

// turn is an exchange that waits to be read.
type turn struct {
	ID       string `json:"id"`
	ThreadID string `json:"thread"`
	Question string `json:"question"`
	Answer   string `json:"answer"`
	// Overruled are the keys of the sections, and the IDs of the facts, that the user has written since.
	Overruled []string `json:"overruled,omitempty"`
	// Failed says that an attempt to read it has failed.
	Failed bool `json:"failed,omitempty"`
}

// Observe stores a finished turn, to be learnt from in the background.
func (m *Memory) Observe(ctx context.Context, finished middleware.MemoryTurn) error {
	if !m.config.Enabled || m.model == nil {
		return nil
	}
	key := Key{finished.Thread.UserID, finished.AgentName}
	t := turn{
		ID: rand.Text(), ThreadID: finished.Thread.ThreadID,
		Question: excerpt.Ends(finished.Question, maxTurnChars), Answer: excerpt.Ends(finished.Answer, maxTurnChars),
	}
	_, err := m.update(ctx, key, func(s *stored) error {
		s.Waiting = append(s.Waiting[max(0, len(s.Waiting)+1-maxWaiting):], t)
		return nil
	})
	if err == nil {
		m.schedule(key)
	}
	return err
}

// schedule starts the key's worker, or makes it wait anew.
func (m *Memory) schedule(key Key) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.closed() {
		return
	}
	nudge, running := m.nudges[key]
	if !running {
		nudge = make(chan struct{}, 1)
		m.nudges[key] = nudge
		m.workers.Go(func() { m.work(key, nudge) })
		return
	}
	select {
	case nudge <- struct{}{}:
	default:
	}
}

func (m *Memory) closed() bool {
	select {
	case <-m.closing:
		return true
	default:
		return false
	}
}

// work is the only extractor of its key, and ends when no turn came in meanwhile.
func (m *Memory) work(key Key, nudge chan struct{}) {
	for again := true; again; {
		m.awaitQuiet(nudge)
		m.extractAll(key)
		m.mu.Lock()
		select {
		case <-nudge:
		default:
			again = false
			delete(m.nudges, key)
		}
		m.mu.Unlock()
	}
}

func (m *Memory) awaitQuiet(nudge <-chan struct{}) {
	debounce := time.Duration(m.config.DebounceSeconds * float64(time.Second))
	latest := time.After(maxDebounces * debounce)
	for {
		select {
		case <-nudge:
			continue
		case <-time.After(debounce):
		case <-latest:
		case <-m.closing:
		}
		return
	}
}

// extractAll reads the waiting turns a thread at a time, so that each fact has one source, and a
// deleted thread spoils no other's revision. The thread with the latest turn has the last word.
func (m *Memory) extractAll(key Key) {
	report := func(err error) {
		if err != nil {
			m.logger.Warn("memory was not updated; the turns are kept for the next attempt", "user", key.UserID, "agent", key.Agent, logs.Error(m.logger, err))
		}
	}
	s, err := m.load(m.background, key)
	report(err)
	for i, t := range s.Waiting {
		if !slices.ContainsFunc(s.Waiting[i+1:], inThread(t.ThreadID)) {
			err := m.extractInTurn(key, t.ThreadID)
			if err != nil && m.background.Err() == nil {
				m.markFailed(key, t.ThreadID)
			}
			report(err)
		}
	}
}

func (m *Memory) extractInTurn(key Key, threadID string) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("panic: %v", p)
		}
	}()
	select {
	case m.slots <- struct{}{}:
		defer func() { <-m.slots }()
	case <-m.background.Done():
		return m.background.Err()
	}
	ctx, cancel := context.WithTimeout(m.background, extractionTimeout)
	defer cancel()
	return m.extract(internalapi.WithThread(ctx, key.UserID, threadID), key, threadID)
}

// Close reads the waiting turns now, until ctx is done. Those that are left stay stored.
func (m *Memory) Close(ctx context.Context) {
	if ctx.Err() != nil {
		m.abort()
	}
	m.mu.Lock()
	if !m.closed() {
		close(m.closing)
	}
	m.mu.Unlock()
	defer m.abort()
	defer context.AfterFunc(ctx, m.abort)()
	m.workers.Wait()
}
