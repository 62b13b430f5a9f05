package store

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/internal/store/kv"
	"github.com/deerflow-wasm/deerflow/internal/store/record"
)

// Waiting is a record in a queue.
type Waiting struct {
	Key string
	Due time.Time
	attempts
}

// Pace bounds how fast a queue's attempts begin: Burst at once, and after that one in Every.
type Pace struct {
	Burst int
	Every time.Duration
}

// Sooner receives when some queue's turn may have come to be sooner, by a write on any node. It is for one reader.
func (s *Store) Sooner() <-chan struct{} { return s.sooner }

func (s *Store) signalSooner() {
	select {
	case s.sooner <- struct{}{}:
	default:
	}
}

// updateQueues is updateOwned for fn that reports whether some queue's turn now comes sooner.
func (s *Store) updateQueues(ctx context.Context, userID string, part []byte, fn func(*meter) (sooner bool, err error)) error {
	sooner := false
	err := s.updateOwned(ctx, userID, part, func(tx *meter) (err error) {
		if sooner, err = fn(tx); sooner && s.cluster != nil {
			s.cluster.Signal(tx.Tx)
		}
		return err
	})
	if sooner { // A commit that seems to have failed may have been made.
		s.signalSooner()
	}
	return err
}

// DueQueues gives up to limit of a plugin's queues whose turn has come, the longest waiting first.
// If there are fewer, next is when the next turn comes, or zero if none will.
func (s *Store) DueQueues(ctx context.Context, namespace string, kind hostfuncs.Queue, now time.Time, limit int) (due []Queue, next time.Time, err error) {
	prefix := key(namespace, string(kind))
	err = s.db.View(ctx, func(tx kv.Tx) error {
		return tx.Scan(dueQueues, kv.Range{Prefix: prefix, Limit: limit}, func(k, _ []byte) bool {
			at, userID := untimed(k[len(prefix):])
			if at.After(now) {
				next = at
				return false
			}
			due = append(due, Queue{hostfuncs.Caller{Namespace: namespace, UserID: userID}, kind})
			return true
		})
	})
	return due, next, err
}

// queueLease is the first part of the name of a queue's lease.
const queueLease = "queue"

// HoldQueue keeps every other node from holding a queue until release is called, or gives agent.ErrBusy.
// held ends with ctx, and when this node loses touch with the database.
func (s *Store) HoldQueue(ctx context.Context, q Queue) (held context.Context, release func(), err error) {
	if s.cluster == nil {
		return ctx, func() {}, nil
	}
	lease, err := s.cluster.Take(ctx, append(key(queueLease), q.key()...), "", "", 0)
	if err != nil {
		return nil, nil, err
	}
	held, cancel := context.WithCancel(ctx)
	unwatch := context.AfterFunc(lease.Life(), cancel)
	return held, func() {
		unwatch()
		cancel()
		lease.Release()
	}, nil
}

// HeldQueues gives the queues that other nodes hold.
func (s *Store) HeldQueues(ctx context.Context) (map[Queue]bool, error) {
	held := map[Queue]bool{}
	if s.cluster == nil {
		return held, nil
	}
	names, err := s.cluster.HeldElsewhere(ctx, key(queueLease))
	for _, name := range names {
		if parts := splitKey(name); len(parts) == 4 {
			held[Queue{hostfuncs.Caller{UserID: parts[1], Namespace: parts[2]}, hostfuncs.Queue(parts[3])}] = true
		}
	}
	return held, err
}

// FirstWaiting gives the queue's record that is due first. Its Key is empty if there is none.
func (s *Store) FirstWaiting(ctx context.Context, q Queue) (Waiting, error) {
	return read(ctx, s, q.first)
}

// BeginAttempt stores that an attempt at w begins, so that it counts even if this process dies of it, and sends the
// queue to the back of the line. It reports false, and counts nothing, if the queue's turn has not come or w has changed.
func (s *Store) BeginAttempt(ctx context.Context, q Queue, w Waiting, now time.Time, pace Pace) (begun bool, err error) {
	err = s.update(ctx, ownerLocks(q.UserID, q.key()), func(tx kv.Tx) error {
		begun = false
		state, stateErr := jobQueues.getOrZero(tx, q.key())
		value, _, err := tx.Get(pluginData, q.recordKey(w.Key))
		if err := cmp.Or(stateErr, err); err != nil {
			return err
		}
		var change func(*queueState)
		switch due, waits := hostfuncs.DueAt(w.Key, value); {
		case !waits || !due.Equal(w.Due):
			// Its row has gone already, unless it was written while the plugin's data was being dropped.
			err = tx.Delete(kv.Table(dueJobs), q.jobKey(w.Due, w.Key))
		case !state.Turn.IsZero() && !later(state.Turn, due).After(now):
			begun = true
			err = dueJobs.put(tx, q.jobKey(due, w.Key), attempts{w.Unended + 1, w.Postponed})
			change = func(state *queueState) {
				state.PaidAt = later(state.PaidAt, now).Add(pace.Every)
				state.NotBefore = later(now, state.PaidAt.Add(-time.Duration(pace.Burst-1)*pace.Every))
			}
		}
		_, requeueErr := q.requeue(tx, change)
		return cmp.Or(err, requeueErr)
	})
	return begun && err == nil, err
}

// PostponeAttempt takes back BeginAttempt's count, for an attempt that could not be made or recorded. The queue waits until then.
func (s *Store) PostponeAttempt(ctx context.Context, q Queue, w Waiting, until time.Time) error {
	return s.update(ctx, ownerLocks(q.UserID, q.key()), func(tx kv.Tx) error {
		k := q.jobKey(w.Due, w.Key)
		count, err := dueJobs.get(tx, k)
		if errors.Is(err, record.ErrNotFound) {
			return nil
		} else if err != nil {
			return err
		}
		if err := dueJobs.put(tx, k, attempts{max(count.Unended-1, 0), count.Postponed + 1}); err != nil {
			return err
		}
		_, err = q.requeue(tx, func(state *queueState) { state.NotBefore = later(state.NotBefore, until) })
		return err
	})
}
