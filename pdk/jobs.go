package pdk

import (
	"encoding/json"
	"time"

	"github.com/deerflow-wasm/deerflow/pdk/internal/host"
)

// Job makes a handler that runs in the background, for the user whose call gave its name to
// [Call.Schedule]. It needs Permissions.Jobs.
//
// The payload is the plugin's own, so it is decoded into In as a stored value is, with no checks.
// The start of the result, or of a [Refuse], is shown on the plugin's card. A job that fails is tried
// again later. Its writes to storage are kept exactly once, but its requests may be repeated.
func Job[In, Out any](name string, fn func(*Call, In) (Out, error)) Handler {
	return newHandler("job", name, fn, Invalid)
}

// Schedule says when a job runs, and with what. Set at most one of At, After and Cron; with none it runs at once.
type Schedule struct {
	// Handler is the name given to Job.
	Handler string `json:"handler"`
	// Key names the job among the user's, and replaces one that has the same. The default is Handler.
	Key string `json:"key,omitempty"`
	// Title is for the user, on the plugin's card.
	Title string `json:"title,omitempty"`
	// Payload must encode as a JSON object, of at most 64 KiB.
	Payload any           `json:"payload,omitempty"`
	At      time.Time     `json:"at,omitzero"`
	After   time.Duration `json:"-"`
	// Cron repeats the job, as in "30 9 * * MON-FRI", in a Zone such as "Europe/Paris". The default is UTC.
	Cron string `json:"cron,omitempty"`
	Zone string `json:"zone,omitempty"`
}

// ScheduledJob is a job that waits.
type ScheduledJob struct {
	Key     string          `json:"key"`
	Handler string          `json:"handler"`
	Title   string          `json:"title,omitempty"`
	Payload json.RawMessage `json:"payload,omitempty"`
	Cron    string          `json:"cron,omitempty"`
	Zone    string          `json:"zone,omitempty"`
	// Due is when it runs next, unless it is Paused, by the user or after too many Failures in a row.
	Due      time.Time `json:"due,omitzero"`
	Paused   bool      `json:"paused,omitempty"`
	Failures int       `json:"failures,omitempty"`
	// Last is nil until it has run.
	Last *JobResult `json:"last,omitempty"`
}

// JobResult is how an attempt at a job ended.
type JobResult struct {
	At time.Time `json:"at"`
	OK bool      `json:"ok"`
	// Text is the start of the handler's result, or of its refusal.
	Text string `json:"text,omitempty"`
}

// Schedule schedules a job for the caller, if the handler then succeeds. A bad cron line or zone
// gives ErrMalformed. Like the other methods for jobs, it locks the caller's Storage.
func (c *Call) Schedule(s Schedule) (ScheduledJob, error) {
	return send[ScheduledJob](c, host.JobSchedule, struct {
		Schedule
		AfterMS int64 `json:"after_ms,omitempty"`
	}{s, s.After.Milliseconds()})
}

// CancelJob removes the caller's job that has the key, if there is one.
func (c *Call) CancelJob(key string) error {
	_, err := result(c.host.Call1(host.JobCancel, []byte(key)))
	return err
}

// Jobs lists the caller's jobs, in order of key.
func (c *Call) Jobs() ([]ScheduledJob, error) {
	return decoded[[]ScheduledJob](c.host.Call0(host.JobList))
}

// Attempt is one try at a job.
type Attempt struct {
	// Key is the job's, and Due the time for which this try was set.
	Key string    `json:"key"`
	Due time.Time `json:"due"`
	// Number is 1, plus the failures since the job last succeeded.
	Number int `json:"attempt"`
}

// Attempt describes the job that is running. It is zero in any other handler.
func (c *Call) Attempt() Attempt { return ask[struct{ Job Attempt }](c, host.Call).Job }
