package hostfuncs

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/deerflow-wasm/deerflow/internal/text/excerpt"
)

const (
	firstBackOff = 30 * time.Second
	maxBackOff   = time.Hour
	// maxAttempts is how often a job fails before it is paused or, if it repeats, waits for its next time.
	maxAttempts = 8
	// maxAbandoned is how many failures pause a job, if the last was that it never ended.
	maxAbandoned = 3

	// A run waits for its conversation, which is often free within moments. It is given up after about a day.
	firstRunBackOff = 500 * time.Millisecond
	maxRunBackOff   = 5 * time.Minute
	maxRunAttempts  = 300

	maxFinished   = 20
	maxResultText = 300 // characters
)

// ErrJobGone means that a job was deleted, or run by another gateway, while it ran. Its writes are dropped.
var ErrJobGone = errors.New("the job was deleted or finished while it ran")

// Next gives the key of the user's record that is due first, and its time. The key is "" if none waits.
// It reads them all, so it is for tests, which have no index.
func (r Records) Next(ctx context.Context) (key string, due time.Time, err error) {
	all, err := view(r, func(s *Session) ([]*Job, error) {
		jobs, jobsErr := s.jobs(ctx, recordJob, nil)
		runs, runsErr := s.jobs(ctx, recordRun, nil)
		return append(jobs, runs...), errors.Join(jobsErr, runsErr)
	})
	for _, job := range all {
		if !job.Paused && (key == "" || job.Due.Before(due)) {
			key, due = job.record, job.Due
		}
	}
	return key, due, err
}

// JobFailure is an attempt that failed by the plugin's own fault.
type JobFailure struct {
	// Text is the handler's refusal, if it gave one.
	Text string
	Err  error

	ending ending
}

// ending is how an attempt went.
type ending int

const (
	failed ending = iota
	succeeded
	hopeless  // No later attempt could succeed.
	abandoned // It never ended.
)

func (f *JobFailure) Error() string { return f.Err.Error() }
func (f *JobFailure) Unwrap() error { return f.Err }

// Run makes one attempt at the record under key, if it is due. For a job it calls handle, which must run the
// handler in a session with that Call.Job, and call [Session.FinishJob] before it commits.
//
// After a [JobFailure] the job backs off. After any other error it is still due, and the caller should try again.
func (r Records) Run(ctx context.Context, key string, handle func(job *Job, depth int) error) error {
	job, err := view(r, func(s *Session) (*Job, error) {
		// A handler must not run, and perhaps send requests, if its end could never be recorded.
		if version, err := s.storedVersion(ctx); err != nil || version > s.host.config.DataVersion {
			return nil, cmp.Or(err, s.host.newerData(version))
		}
		return s.job(ctx, key)
	})
	if err != nil || job == nil || job.Paused || job.Due.After(r.host.services.Now()) {
		return err
	}
	if job.run != nil {
		err = r.startRun(ctx, job)
	} else {
		err = handle(job, job.depth)
	}
	if failure, ok := errors.AsType[*JobFailure](err); ok {
		recorded := r.update(ctx, func(s *Session) error { return s.recordAttempt(ctx, job, failure.ending, failure.Text) })
		if recorded != nil && !errors.Is(recorded, ErrJobGone) {
			return recorded
		}
	}
	return err
}

// Abandon records as failed the attempts at a job that never ended, since the server stopped during each.
// The job backs off, and is paused if that goes on.
func (r Records) Abandon(ctx context.Context, key string) error {
	return r.update(ctx, func(s *Session) error {
		job, err := s.job(ctx, key)
		if err != nil || job == nil {
			return err
		}
		return s.recordAttempt(ctx, job, abandoned, "The server stopped while this was running.")
	})
}

// FinishJob adds the completion of the call's job to its writes, so that both are committed or neither.
func (s *Session) FinishJob(ctx context.Context, result json.RawMessage) error {
	if s.call.Job == nil {
		return nil
	}
	if err := s.lockRecords(ctx); err != nil {
		return err
	}
	text := string(result)
	_ = json.Unmarshal(result, &text) // A string is shown without its quotes.
	if text == "null" {
		text = ""
	}
	return s.recordAttempt(ctx, s.call.Job, succeeded, text)
}

// recordAttempt moves a job on, unless another attempt has. The user's scope must be locked.
func (s *Session) recordAttempt(ctx context.Context, started *Job, how ending, text string) error {
	raw, err := s.committedRecord(ctx, started.record)
	if err != nil {
		return err
	}
	var committed jobRecord
	if json.Unmarshal(raw, &committed) != nil || committed.Turn != started.turn {
		return ErrJobGone
	}
	old, err := s.job(ctx, started.record)
	if err != nil {
		return err
	}
	now := s.host.services.Now().UTC()
	last := &JobResult{At: now, OK: how == succeeded, Text: excerpt.Head(text, maxResultText)}
	if old == nil { // The handler has cancelled its own job.
		return s.listAsFinished(ctx, *started, last)
	}
	next := *old
	next.turn, next.Last = rand.Text(), last
	if next.scheduling == started.scheduling && !next.advance(now, how) {
		return errors.Join(s.replaceJob(ctx, old, nil), s.listAsFinished(ctx, next, last))
	}
	return s.replaceJob(ctx, old, &next)
}

// advance sets the job's next time, and reports whether it has one. That is reckoned from now, so
// the times that it missed collapse into the attempt that it has just had.
func (j *Job) advance(now time.Time, how ending) (waits bool) {
	ok := how == succeeded
	j.Failures++
	if ok {
		j.Failures = 0
	}
	backOff := func(first, most time.Duration) time.Time {
		return now.Add(min(first<<min(max(j.Failures-1, 0), 16), most))
	}
	if j.run != nil {
		j.Due = backOff(firstRunBackOff, maxRunBackOff)
		return how == failed && j.Failures < maxRunAttempts
	}
	j.Due, j.Paused = backOff(firstBackOff, maxBackOff), j.Paused || how == abandoned && j.Failures >= maxAbandoned
	givesUp := j.Failures >= maxAttempts
	if j.Cron == "" {
		j.Paused = j.Paused || givesUp
		return !ok
	}
	next, err := nextOccurrence(j.Cron, j.Zone, now)
	if ok || givesUp && next.After(j.Due) {
		j.Due = next
	}
	return err == nil
}

// listAsFinished leaves out a run that was started, since the user has the conversation.
func (s *Session) listAsFinished(ctx context.Context, job Job, last *JobResult) error {
	finished, err := readRecord[[]Job](ctx, s, recordFinished)
	if err != nil || job.run != nil && last.OK {
		return err
	}
	job.Payload, job.Due, job.Paused, job.Last = nil, time.Time{}, false, last
	finished = slices.Insert(finished, 0, job)
	s.writeRecord(recordFinished, finished[:min(len(finished), maxFinished)])
	return nil
}
