package standin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/deerflow-wasm/deerflow/hostfuncs"
)

// These end a wait in which a job schedules itself without end: its attempts in all, and those in a row that were due at once.
const (
	maxAttempts = 100_000
	maxAtOnce   = 2000
)

// Now is the time by the test's clock.
func (s *Server) Now() time.Time {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.now()
}

func (s *Server) now() time.Time {
	if s.start.IsZero() {
		return time.Now().Add(s.moved).UTC()
	}
	return s.start.Add(s.moved).UTC()
}

// moveTo never moves the clock back.
func (s *Server) moveTo(t time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.moved += max(t.Sub(s.now()), 0)
}

// Attempt is one try at a job.
type Attempt struct {
	User    string `json:"user"`
	Key     string `json:"key"`
	Handler string `json:"handler"`
	hostfuncs.JobResult
	// Err is why it failed.
	Err error `json:"-"`
}

// Wait moves the clock on to until. It stops at each time when a job is due, to run it, and
// starts the runs that are pending. A job's own failure is in its Attempt, and is no error.
func (s *Server) Wait(ctx context.Context, p Plugin, until time.Time) (attempts []Attempt, err error) {
	for atOnce := 0; atOnce < maxAtOnce && len(attempts) < maxAttempts; atOnce++ {
		userID, key, due, err := s.next(ctx, p)
		if err != nil || key == "" || due.After(until) && due.After(s.Now()) {
			s.moveTo(until)
			return attempts, err
		}
		if due.After(s.Now()) {
			s.moveTo(due)
			atOnce = 0
		}
		attempt, err := try(ctx, p, userID, key)
		if err != nil {
			return attempts, err
		}
		if attempt.Handler != "" {
			attempts = append(attempts, attempt)
		}
	}
	return attempts, fmt.Errorf("jobs have run %d times, and more are due; does one schedule itself with no delay?", len(attempts))
}

// next finds the record that is due first, among those of all users.
func (s *Server) next(ctx context.Context, p Plugin) (userID, key string, due time.Time, err error) {
	s.mu.Lock()
	users := slices.Clone(s.users)
	s.mu.Unlock()
	for _, u := range users {
		own, at, err := p.Records(u.id).Next(ctx)
		if err != nil {
			return "", "", at, err
		}
		if own != "" && (key == "" || at.Before(due)) {
			userID, key, due = u.id, own, at
		}
	}
	return userID, key, due, ctx.Err()
}

// try gives an Attempt with no Handler for a record that stands for a run.
func try(ctx context.Context, p Plugin, userID, record string) (Attempt, error) {
	failure := p.RunDue(ctx, userID, record)
	if _, isOwn := errors.AsType[*hostfuncs.JobFailure](failure); failure != nil && !isOwn {
		return Attempt{}, failure
	}
	waiting, finished, err := p.Records(userID).Jobs(ctx)
	_, key, _ := strings.Cut(record, "/")
	for _, job := range slices.Concat(waiting, finished) {
		if job.Key == key && job.Last != nil {
			return Attempt{userID, key, job.Handler, *job.Last, failure}, err
		}
	}
	return Attempt{}, err
}
