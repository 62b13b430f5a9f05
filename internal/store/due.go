package store

import (
	"cmp"
	"encoding/binary"
	"errors"
	"slices"
	"time"

	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/internal/store/kv"
)

// These tables index the records that hostfuncs.DueAt says must be run, and change in the transaction
// that writes those. A scheduler reads dueQueues, which has one row for a queue however long that is,
// and none for a queue that is empty or whose user has switched the plugin off.
const (
	dueJobs   table[attempts]   = "due_jobs"   // by queue, time, the record's key
	jobQueues table[queueState] = "job_queues" // by queue
	dueQueues kv.Table          = "due_queues" // by namespace, kind, time, user id
)

// Queue is one user's waiting records of one kind in one plugin. They are attempted one at a time.
type Queue struct {
	hostfuncs.Caller
	Kind hostfuncs.Queue
}

func (q Queue) key() []byte { return key(q.UserID, q.Namespace, string(q.Kind)) }

func (q Queue) jobKey(due time.Time, record string) []byte { return timed(q.key(), due, record) }

func (q Queue) turnKey(at time.Time) []byte {
	return timed(key(q.Namespace, string(q.Kind)), at, q.UserID)
}

// timed makes keys that sort by time under their prefix.
func timed(prefix []byte, at time.Time, name string) []byte {
	return append(binary.BigEndian.AppendUint64(prefix, uint64(max(at.UnixNano(), 0))), name...)
}

// untimed undoes timed, given what follows the prefix.
func untimed(rest []byte) (at time.Time, name string) {
	return time.Unix(0, int64(binary.BigEndian.Uint64(rest))).UTC(), string(rest[8:])
}

// attempts counts those at a record since it was last written, which every attempt that ends does.
type attempts struct {
	// Unended have begun. Unless one is under way, their gateways died.
	Unended int `json:"unended,omitempty"`
	// Postponed could not be made or recorded, by no fault of the plugin's.
	Postponed int `json:"postponed,omitempty"`
}

type queueState struct {
	// Turn is the queue's time in dueQueues, or zero if it is not there.
	Turn time.Time `json:"turn,omitzero"`
	// NotBefore is the earliest that its next turn can be.
	NotBefore time.Time `json:"not_before,omitzero"`
	// PaidAt is when its attempts so far would all have begun, at the steady rate of its Pace.
	PaidAt time.Time `json:"paid_at,omitzero"`
}

// indexRecords brings the index up to date with writes to a user's records, which are yet to be applied.
// It reports whether some queue's turn now comes sooner.
func indexRecords(tx kv.Tx, scope hostfuncs.Scope, writes []hostfuncs.Write) (sooner bool, err error) {
	for _, kind := range hostfuncs.Queues() {
		q := Queue{hostfuncs.Caller{Namespace: scope.Namespace, UserID: scope.UserID}, kind}
		own := slices.DeleteFunc(slices.Clone(writes), func(w hostfuncs.Write) bool { return !kind.Holds(w.Key) })
		if len(own) == 0 {
			continue
		}
		if err := q.index(tx, own); err != nil {
			return false, err
		}
		moved, err := q.requeue(tx, nil)
		if err != nil {
			return false, err
		}
		sooner = sooner || moved
	}
	return sooner, nil
}

func (q Queue) recordKey(record string) []byte {
	return append(pluginScope(hostfuncs.Scope{Namespace: q.Namespace, UserID: q.UserID, Space: hostfuncs.RecordsSpace}), record...)
}

func (q Queue) index(tx kv.Tx, writes []hostfuncs.Write) error {
	var records, stale [][]byte
	for _, w := range writes {
		records = append(records, q.recordKey(w.Key))
	}
	err := tx.GetAll(pluginData, records, func(i int, old []byte) bool {
		if due, waits := hostfuncs.DueAt(writes[i].Key, old); waits {
			stale = append(stale, q.jobKey(due, writes[i].Key))
		}
		return true
	})
	for _, k := range stale {
		err = cmp.Or(err, tx.Delete(kv.Table(dueJobs), k))
	}
	for _, w := range writes {
		if due, waits := hostfuncs.DueAt(w.Key, w.Value); waits && !w.Delete {
			err = cmp.Or(err, dueJobs.put(tx, q.jobKey(due, w.Key), attempts{}))
		}
	}
	return err
}

// first gives the record that is due first. Its Key is empty if there is none.
func (q Queue) first(tx kv.Tx) (w Waiting, damage error) {
	prefix := q.key()
	err := tx.Scan(kv.Table(dueJobs), kv.Range{Prefix: prefix, Limit: 1}, func(k, value []byte) bool {
		w.Due, w.Key = untimed(k[len(prefix):])
		w.attempts, damage = dueJobs.decode(value)
		return false
	})
	return w, cmp.Or(err, damage)
}

// requeue applies change, if there is one, and gives the queue the turn that it should now have.
// It reports whether that comes sooner than the one it had.
func (q Queue) requeue(tx kv.Tx, change func(*queueState)) (sooner bool, err error) {
	old, stateErr := jobQueues.getOrZero(tx, q.key())
	first, firstErr := q.first(tx)
	off, offErr := tx.Has(pluginData, append(itemsScope(q.Caller), switchedOffItem...))
	if err := cmp.Or(stateErr, firstErr, offErr); err != nil {
		return false, err
	}
	state := old
	if change != nil {
		change(&state)
	}
	state.Turn = time.Time{}
	if first.Key != "" && !off {
		state.Turn = later(first.Due, state.NotBefore)
	}
	if state == old {
		return false, nil
	}
	if !old.Turn.IsZero() {
		err = tx.Delete(dueQueues, q.turnKey(old.Turn))
	}
	if !state.Turn.IsZero() {
		err = errors.Join(err, tx.Put(dueQueues, q.turnKey(state.Turn), nil))
		sooner = old.Turn.IsZero() || state.Turn.Before(old.Turn)
	}
	return sooner, errors.Join(err, jobQueues.put(tx, q.key(), state))
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// removeQueues deletes the queues whose keys start with prefix: a user's, or theirs in one plugin.
func removeQueues(tx kv.Tx, prefix []byte) error {
	var turns [][]byte
	err := tx.Scan(kv.Table(jobQueues), kv.Range{Prefix: prefix}, func(k, value []byte) bool {
		state, _ := jobQueues.decode(value) // Damage must not keep a user from being removed.
		if parts := splitKey(k); len(parts) == 3 {
			q := Queue{hostfuncs.Caller{UserID: parts[0], Namespace: parts[1]}, hostfuncs.Queue(parts[2])}
			turns = append(turns, q.turnKey(state.Turn))
		}
		return true
	})
	for _, k := range turns {
		err = cmp.Or(err, tx.Delete(dueQueues, k))
	}
	return errors.Join(err, jobQueues.remove(tx, prefix), dueJobs.remove(tx, prefix))
}
