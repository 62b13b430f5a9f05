package runs

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

const (
	// replayEvents are always held, for a client that reconnects.
	replayEvents = 256
	// maxLag is how far a connected reader may fall behind before it loses events.
	// A model can burst past replayEvents before a healthy reader is scheduled.
	maxLag = 8192
	// maxBatch bounds what a stalled reader keeps alive outside the log.
	maxBatch = 64
)

// ErrGap means that the events which a reader needs next are no longer held.
var ErrGap = errors.New("the events that follow are no longer held")

// Event is one event of a run's stream.
type Event struct {
	ID, Name string
	// Data is encoded by each reader. Held as it is, a thread's whole state costs a
	// pointer, where its JSON would cost the thread's length at every step.
	Data any
}

// Log holds a run's recent events. Appending never waits for a reader.
type Log struct {
	prefix string // of every ID, so that another run's IDs are not mistaken for ours

	mu      sync.Mutex
	events  []Event
	first   int // the number of events[0]
	readers []*Reader
}

func newLog(start time.Time) *Log {
	return &Log{prefix: strconv.FormatInt(start.UnixMilli(), 10) + "-"}
}

func (l *Log) append(name string, data any) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.events = append(l.events, Event{ID: l.prefix + strconv.Itoa(l.end()), Name: name, Data: data})
	l.trim()
	for _, r := range l.readers {
		r.wake()
	}
}

// end is the number that the next event will have.
func (l *Log) end() int { return l.first + len(l.events) }

func (l *Log) trim() {
	keepFrom := l.end() - replayEvents
	for _, r := range l.readers {
		if r.next >= max(l.first, l.end()-maxLag) {
			keepFrom = min(keepFrom, r.next)
		}
	}
	if n := keepFrom - l.first; n > 0 {
		clear(l.events[:n])
		l.events, l.first = l.events[n:], keepFrom
	}
}

// Reader is a place in a Log. It must be closed.
type Reader struct {
	log   *Log
	next  int
	ready chan struct{}
}

// Follow returns a reader of the events after lastID or, given "", of all that are held.
func (l *Log) Follow(lastID string) *Reader {
	l.mu.Lock()
	defer l.mu.Unlock()
	r := &Reader{log: l, next: l.first, ready: make(chan struct{}, 1)}
	if lastID != "" {
		r.next = -1 // an ID that we never gave is a gap
		number, ours := strings.CutPrefix(lastID, l.prefix)
		if n, err := strconv.Atoi(number); ours && err == nil && n >= 0 && n < l.end() {
			r.next = n + 1
		}
	}
	l.readers = append(l.readers, r)
	r.wake()
	return r
}

// Ready signals when Read may have something new.
func (r *Reader) Ready() <-chan struct{} { return r.ready }

func (r *Reader) wake() {
	select {
	case r.ready <- struct{}{}:
	default:
	}
}

// Read returns the next events without waiting, and whether the stream ends with them.
func (r *Reader) Read() (events []Event, ended bool, err error) {
	l := r.log
	l.mu.Lock()
	defer l.mu.Unlock()
	if r.next < l.first {
		return nil, false, ErrGap
	}
	unread := l.events[r.next-l.first:]
	events = slices.Clone(unread[:min(len(unread), maxBatch)])
	r.next += len(events)
	if r.next < l.end() {
		r.wake()
		return events, false, nil
	}
	return events, len(l.events) > 0 && l.events[len(l.events)-1].Name == EventEnd, nil
}

// LatestID returns the ID of the newest event, from which a reader can start afresh.
func (r *Reader) LatestID() string {
	r.log.mu.Lock()
	defer r.log.mu.Unlock()
	return r.log.prefix + strconv.Itoa(r.log.end()-1)
}

// Close releases the events that were held for r alone. It may be called again.
func (r *Reader) Close() {
	l := r.log
	l.mu.Lock()
	defer l.mu.Unlock()
	l.readers = slices.DeleteFunc(l.readers, func(other *Reader) bool { return other == r })
	l.trim()
}
