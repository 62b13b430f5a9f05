package hostfuncs

import (
	"encoding/json"
	"strings"
	"time"
)

// Queue is a kind of record in a RecordsSpace that waits for its time.
type Queue string

const (
	// JobQueue has the jobs that a plugin has scheduled.
	JobQueue Queue = "job"
	// RunQueue has the runs that it has asked for, until they start.
	RunQueue Queue = "run"
)

// Queues lists them all.
func Queues() []Queue { return []Queue{JobQueue, RunQueue} }

// Holds reports whether the key of a record is one of the queue's.
func (q Queue) Holds(key string) bool { return strings.HasPrefix(key, string(q)+"/") }

// AllowedBy reports whether the queue's records may be run under some permissions.
func (q Queue) AllowedBy(p Permissions) bool {
	return q == JobQueue && p.Jobs || q == RunQueue && p.Threads == ThreadsRun
}

// DueAt says when a record of a RecordsSpace must be run, if it is one that must. A [Store] that
// has a scheduler keeps an index of those, in the transaction that writes them.
func DueAt(key string, value []byte) (due time.Time, waits bool) {
	if !JobQueue.Holds(key) && !RunQueue.Holds(key) {
		return time.Time{}, false
	}
	var job struct {
		Due    time.Time
		Paused bool
	}
	waits = json.Unmarshal(value, &job) == nil && !job.Paused
	return job.Due, waits
}
