package jobs

import (
	"context"
	"errors"
	"time"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/internal/store"
	"github.com/deerflow-wasm/deerflow/runtime"
)

// A job during which its gateway died is run again at once. When that has happened suspectAfter times in a row,
// it runs beside no other such job, so that those which only ran next to the culprit are cleared.
// After giveUpAfter times it has failed.
const (
	suspectAfter = 2
	giveUpAfter  = 3
)

const longestPostponement = 5 * time.Minute

// turn makes one attempt at the first record of a queue. Its error is the store's.
func (s *Scheduler) turn(open, work context.Context, q store.Queue) error {
	held, release, err := s.Store.HoldQueue(work, q)
	if errors.Is(err, agent.ErrBusy) {
		return nil
	} else if err != nil {
		return err
	}
	defer release()
	w, err := s.Store.FirstWaiting(held, q)
	if err != nil {
		return err
	}
	if w.Unended == suspectAfter {
		select {
		case s.suspect <- struct{}{}:
			defer func() { <-s.suspect }()
		case <-open.Done():
			return nil
		}
	}
	now := time.Now().UTC()
	if begun, err := s.Store.BeginAttempt(held, q, w, now, s.Pace); !begun {
		return err
	}
	outcome, err := s.attempt(held, q, w)
	s.Observe(q.Namespace, string(q.Kind), now.Sub(w.Due), outcome)
	if err == nil {
		return nil
	}
	until := time.Now().UTC()
	if held.Err() == nil { // Otherwise this gateway is leaving, and another may go on at once.
		wait := min(afterFailure<<min(w.Postponed, 16), longestPostponement)
		until = until.Add(wait)
		s.Logger.Warn("a plugin's job is postponed", "plugin", q.Namespace, "user", q.UserID, "by", wait, "error", err)
	}
	return s.Store.PostponeAttempt(context.WithoutCancel(held), q, w, until)
}

// attempt gives an error only if the record is left as it was.
func (s *Scheduler) attempt(ctx context.Context, q store.Queue, w store.Waiting) (outcome string, err error) {
	if w.Unended >= giveUpAfter {
		outcome, err = "abandoned", s.abandon(ctx, q, w)
	} else {
		outcome, err = "ok", s.Registry.RunDue(ctx, q.Namespace, q.UserID, w.Key)
	}
	if _, failed := errors.AsType[*hostfuncs.JobFailure](err); failed {
		return "failed", nil
	} else if err != nil {
		return "postponed", err
	}
	return outcome, nil
}

func (s *Scheduler) abandon(ctx context.Context, q store.Queue, w store.Waiting) error {
	p, found := s.Registry.Plugin(q.Namespace)
	if !found {
		return runtime.ErrNoPlugin
	}
	s.Logger.Error("the server stopped each time that a plugin's job ran, so the job is put off",
		"audit", "job_abandoned", "plugin", q.Namespace, "user", q.UserID, "times", w.Unended)
	return p.Records(q.UserID).Abandon(ctx, w.Key)
}
