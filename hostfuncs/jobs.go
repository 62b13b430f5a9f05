package hostfuncs

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/deerflow-wasm/deerflow/internal/schema"
)

const (
	maxJobBytes = 64 << 10
	maxJobKey   = 200 // bytes; likewise a title
	maxJobDelay = 10 * 366 * 24 * time.Hour
)

// Job is work that a plugin has scheduled for a user.
type Job struct {
	// Key names it among the user's jobs in the plugin.
	Key     string `json:"key"`
	Handler string `json:"handler"`
	// Title is for the user, on the plugin's card.
	Title string `json:"title,omitempty"`
	// Payload is the handler's input, a JSON object.
	Payload json.RawMessage `json:"payload,omitempty"`
	// Cron and Zone are set in a job that repeats.
	Cron string `json:"cron,omitempty"`
	Zone string `json:"zone,omitempty"`
	// Due is when it runs next, unless it is Paused. It is zero in a job that has finished.
	Due    time.Time `json:"due,omitzero"`
	Paused bool      `json:"paused,omitempty"`
	// Failures counts the attempts that have failed since the last that did not.
	Failures int        `json:"failures,omitempty"`
	Last     *JobResult `json:"last,omitempty"`

	record   string // its key in the RecordsSpace
	jobState `json:"-"`
}

// JobResult is how one attempt at a job ended.
type JobResult struct {
	At time.Time `json:"at"`
	OK bool      `json:"ok"`
	// Text is the start of the handler's result, or of its refusal. Any other failure has none.
	Text string `json:"text,omitempty"`
}

// jobState is the part of a job that only the host sees.
type jobState struct {
	// turn changes when an attempt is recorded, and scheduling when the plugin schedules the key again.
	turn, scheduling string
	depth            int
	// run is set in a record that stands for a run to start, and has no handler.
	run *RunRequest
}

// jobRecord is a Job as it is stored.
type jobRecord struct {
	Job
	Turn       string      `json:"turn"`
	Scheduling string      `json:"scheduling,omitempty"`
	Depth      int         `json:"depth,omitempty"`
	Run        *RunRequest `json:"run,omitempty"`
}

func (r *jobRecord) job(key string) *Job {
	if r == nil {
		return nil
	}
	r.record, r.jobState = key, jobState{r.Turn, r.Scheduling, r.Depth, r.Run}
	return &r.Job
}

// job gives nil if there is none under the record's key.
func (s *Session) job(ctx context.Context, key string) (*Job, error) {
	record, err := readRecord[*jobRecord](ctx, s, key)
	return record.job(key), err
}

// size is what a job counts for in the user's quota. It leaves out what the host changes, so that
// recording an attempt never needs room.
func (j *Job) size() int64 {
	if j == nil {
		return 0
	}
	const overhead = 512
	size := overhead + len(j.Key) + len(j.Title) + len(j.Payload)
	if j.run != nil {
		size += len(j.run.Prompt)
	}
	return int64(size)
}

// replaceJob buffers the change from old to next, of which one may be nil. The user's scope must be locked.
func (s *Session) replaceJob(ctx context.Context, old, next *Job) error {
	own := &s.storage.own
	if err := own.measure(ctx); err != nil {
		return err
	}
	growth := next.size() - old.size()
	if growth > 0 && own.size+growth > s.host.quota {
		return s.storageFull()
	}
	if err := reserve(ctx, max(growth, 0)); err != nil {
		return err
	}
	if old == nil || next == nil {
		if err := s.countJob(ctx, next != nil); err != nil {
			return err
		}
	}
	own.size += growth
	if next == nil {
		s.deleteRecord(old.record)
	} else {
		s.writeRecord(next.record, jobRecord{*next, next.turn, next.scheduling, next.depth, next.run})
	}
	return nil
}

func (s *Session) countJob(ctx context.Context, added bool) error {
	count, err := readRecord[int](ctx, s, recordJobCount)
	switch limit := s.host.config.MaxJobs; {
	case err != nil:
		return err
	case len(s.storage.records) > maxWrittenKeys:
		return errorf(statusLimit, "changes to jobs are over the limit of %d a call", maxWrittenKeys)
	case !added:
		count--
	case count >= limit:
		return errorf(statusLimit, "the user's jobs are over the limit of %d (limits.jobs)", limit)
	default:
		count++
	}
	s.writeRecord(recordJobCount, count)
	return nil
}

// useJobs checks the grant, and locks the user's scope until the call ends.
func (s *Session) useJobs(ctx context.Context) error {
	if err := s.require("using jobs", Permissions{Jobs: true}, func(p Permissions) bool { return p.Jobs }); err != nil {
		return err
	}
	return s.lockRecords(ctx)
}

// jobRequest is the argument of deerflow_job_schedule.
type jobRequest struct {
	Handler string          `json:"handler"`
	Key     string          `json:"key"`
	Title   string          `json:"title"`
	Payload json.RawMessage `json:"payload"`
	At      time.Time       `json:"at"`
	AfterMS int64           `json:"after_ms"`
	Cron    string          `json:"cron"`
	Zone    string          `json:"zone"`
}

func (r *jobRequest) check(handlers []string) error {
	r.Key = cmp.Or(r.Key, r.Handler)
	if len(r.Payload) == 0 || string(r.Payload) == "null" {
		r.Payload = json.RawMessage("{}")
	}
	switch {
	case !slices.Contains(handlers, r.Handler):
		return errorf(statusInvalid, "the plugin declares no job called %.80q", r.Handler)
	case len(r.Key) > maxJobKey || strings.ContainsFunc(r.Key, unicode.IsControl):
		return errorf(statusInvalid, "a job's key has at most %d bytes, and no control characters", maxJobKey)
	case utf8.RuneCountInString(r.Title) > maxJobKey:
		return errorf(statusInvalid, "a job's title has at most %d characters", maxJobKey)
	case schema.CheckObject(r.Payload) != nil:
		return errorf(statusInvalid, "a job's payload must be a JSON object, nested at most 64 deep")
	case r.Cron != "" && (!r.At.IsZero() || r.AfterMS != 0), !r.At.IsZero() && r.AfterMS != 0:
		return errorf(statusInvalid, "a job has one of at, after_ms and cron")
	case r.Zone != "" && r.Cron == "":
		return errorf(statusInvalid, "a zone is for a cron line; at has its own offset")
	}
	return nil
}

func (r *jobRequest) due(now time.Time) (time.Time, error) {
	switch {
	case r.Cron != "":
		r.Zone = cmp.Or(r.Zone, "UTC")
		return nextOccurrence(r.Cron, r.Zone, now)
	case r.AfterMS > maxJobDelay.Milliseconds() || r.At.After(now.Add(maxJobDelay)):
		return time.Time{}, errorf(statusInvalid, "a job is at most ten years ahead")
	case r.At.After(now):
		return r.At.UTC(), nil
	}
	// A time in the past is now, so that it gains no place in the queue.
	return now.Add(time.Duration(max(r.AfterMS, 0)) * time.Millisecond).UTC(), nil
}

// scheduleJob replaces the job that has the key, but keeps its history, and leaves it paused if the user has paused it.
func scheduleJob(ctx context.Context, s *Session, args [][]byte) ([]byte, error) {
	if err := s.useJobs(ctx); err != nil {
		return nil, err
	}
	var request jobRequest
	if err := cmp.Or(decodeArgument("a job", args[0], maxJobBytes, &request), request.check(s.host.config.Jobs)); err != nil {
		return nil, err
	}
	due, err := request.due(s.host.services.Now())
	if err != nil {
		return nil, err
	}
	next := &Job{
		Key: request.Key, Handler: request.Handler, Title: request.Title, Payload: request.Payload, Cron: request.Cron, Zone: request.Zone, Due: due,
		record: recordJob + request.Key, jobState: jobState{turn: rand.Text(), scheduling: rand.Text(), depth: s.call.Depth},
	}
	old, err := s.job(ctx, next.record)
	if err != nil {
		return nil, err
	}
	if old != nil {
		gaveUp := old.Failures >= maxAttempts && old.Cron == "" // A user who pauses a job clears its failures.
		next.turn, next.Paused, next.Last = old.turn, old.Paused && !gaveUp, old.Last
		// A plugin may make sure of its cron job in every call. That must not skip a time that has come, nor a retry.
		if next.Cron != "" && next.Cron == old.Cron && next.Zone == old.Zone && next.Handler == old.Handler {
			next.Due, next.Failures, next.scheduling = old.Due, old.Failures, old.scheduling
		}
	}
	if err := s.replaceJob(ctx, old, next); err != nil {
		return nil, s.reported(err)
	}
	return json.Marshal(next)
}

func cancelJob(ctx context.Context, s *Session, args [][]byte) ([]byte, error) {
	if err := s.useJobs(ctx); err != nil || len(args[0]) > maxJobKey {
		return nil, err
	}
	old, err := s.job(ctx, recordJob+string(args[0]))
	if err != nil || old == nil {
		return nil, err
	}
	return nil, s.replaceJob(ctx, old, nil)
}

func listJobs(ctx context.Context, s *Session, _ [][]byte) ([]byte, error) {
	if err := s.useJobs(ctx); err != nil {
		return nil, err
	}
	jobs, err := s.jobs(ctx, recordJob, func(r *jobRecord) error { return reserve(ctx, r.size()) })
	return s.reply(ctx, "the list of jobs", jobs, err)
}

// jobs lists the records under a prefix, in the order of their keys.
func (s *Session) jobs(ctx context.Context, prefix string, keep func(*jobRecord) error) ([]*Job, error) {
	records, err := listRecords(ctx, s, prefix, keep)
	jobs := make([]*Job, 0, len(records))
	for _, key := range slices.Sorted(maps.Keys(records)) {
		record := records[key]
		jobs = append(jobs, record.job(prefix+key))
	}
	return jobs, err
}

// Jobs gives the user's jobs that wait, by key, and the latest of those that have finished, newest first.
func (r Records) Jobs(ctx context.Context) (waiting, finished []*Job, err error) {
	return r.jobs(ctx, nil)
}

// JobsWithoutPayloads is Jobs in little memory, however much the plugin has put in them.
func (r Records) JobsWithoutPayloads(ctx context.Context) (waiting, finished []*Job, err error) {
	return r.jobs(ctx, func(record *jobRecord) error {
		record.Payload = nil
		return nil
	})
}

func (r Records) jobs(ctx context.Context, keep func(*jobRecord) error) (waiting, finished []*Job, err error) {
	waiting, err = view(r, func(s *Session) ([]*Job, error) {
		if finished, err = readRecord[[]*Job](ctx, s, recordFinished); err != nil {
			return nil, err
		}
		return s.jobs(ctx, recordJob, keep)
	})
	return waiting, finished, err
}

// PauseJob pauses or resumes a job. One whose time has passed runs once when it is resumed.
func (r Records) PauseJob(ctx context.Context, key string, paused bool) error {
	return r.changeJob(ctx, key, func(job Job) *Job {
		job.Paused, job.Failures = paused, 0
		return &job
	})
}

// DeleteJob deletes a job. If it is running, what it writes is dropped.
func (r Records) DeleteJob(ctx context.Context, key string) error {
	return r.changeJob(ctx, key, func(Job) *Job { return nil })
}

func (r Records) changeJob(ctx context.Context, key string, change func(Job) *Job) error {
	errNoJob := Errorf(ErrNotFound, "there is no such job")
	if len(key) > maxJobKey {
		return errNoJob
	}
	return r.update(ctx, func(s *Session) error {
		old, err := s.job(ctx, recordJob+key)
		if err != nil || old == nil {
			return cmp.Or(err, errNoJob)
		}
		return s.replaceJob(ctx, old, change(*old))
	})
}
