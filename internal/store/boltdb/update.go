package boltdb

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	bolt "go.etcd.io/bbolt"

	"github.com/deerflow-wasm/deerflow/internal/store/kv"
	"github.com/deerflow-wasm/deerflow/internal/store/record"
)

// maxGroup bounds the size of a transaction, and the work repeated when one of
// its writers fails.
const maxGroup = 256

// The file grows by an eighth at a time, within these bounds.
const (
	leastGrowth = 64 << 10
	mostGrowth  = 16 << 20
)

// A write is one caller's part of a transaction.
type write struct {
	fn  func(kv.Tx) error
	err error
	// wake says true when it is this writer's turn to commit the next group, and
	// false when another has committed for it.
	wake chan bool
}

// writeQueue holds the writes that arrived during the commit under way.
type writeQueue struct {
	mu      sync.Mutex
	waiting []*write
	busy    bool
}

// Update implements kv.DB. A lone writer commits at once, on its own goroutine.
// Those that arrive in the meantime share the next transaction, so the disk's
// latency sets the size of a group and no timer is needed.
func (d *DB) Update(ctx context.Context, _ []kv.Lock, fn func(kv.Tx) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	w := &write{fn: fn, wake: make(chan bool, 1)}
	if d.writes.join(w) || <-w.wake {
		group := d.writes.take()
		d.commit(group)
		for _, follower := range group[1:] {
			follower.wake <- false
		}
		d.writes.handOver()
	}
	return w.err
}

// join queues w and reports whether it may commit straight away.
func (q *writeQueue) join(w *write) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.waiting = append(q.waiting, w)
	idle := !q.busy
	q.busy = true
	return idle
}

// take removes the next group, whose first write is the caller's own.
func (q *writeQueue) take() []*write {
	q.mu.Lock()
	defer q.mu.Unlock()
	n := min(len(q.waiting), maxGroup)
	group := slices.Clone(q.waiting[:n])
	q.waiting = slices.Delete(q.waiting, 0, n)
	return group
}

func (q *writeQueue) handOver() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.busy = len(q.waiting) > 0
	if q.busy {
		q.waiting[0].wake <- true
	}
}

// commit sets the err of every write in group. bbolt has no savepoints, so when
// a write fails the transaction starts again without it. That write then gets a
// transaction of its own: its failure must not rest on what was rolled back.
func (d *DB) commit(group []*write) {
	together := slices.Clone(group)
	var alone []*write
	for len(together) > 0 {
		failed := -1
		err := d.transact(func(t *bolt.Tx) error {
			for i, w := range together {
				if err := d.apply(w, t); err != nil {
					failed = i
					return err
				}
			}
			return nil
		})
		switch failed {
		case -1:
			for _, w := range together {
				w.err = err
			}
			together = nil
		case 0:
			together[0].err = err
			together = together[1:]
		default:
			alone = append(alone, together[failed])
			together = slices.Delete(together, failed, failed+1)
		}
	}
	for _, w := range alone {
		w.err = d.transact(func(t *bolt.Tx) error { return d.apply(w, t) })
	}
}

// transact tells a failure of the disk from one of fn.
func (d *DB) transact(fn func(*bolt.Tx) error) error {
	var refusal error
	var id int
	err := d.within(true, func(t *bolt.Tx) error {
		if refusal = fn(t); refusal != nil {
			return refusal
		}
		id = t.ID()
		d.bolt.AllocSize = int(min(max(t.Size()/8, leastGrowth), mostGrowth))
		return t.Commit()
	})
	switch {
	case err == nil:
		d.committed.Store(int64(id))
		return nil
	case refusal != nil, errors.Is(err, record.ErrDamaged):
		return err
	}
	// If only the last sync failed, readers see the commit, but the disk may not have it.
	_ = d.within(false, func(t *bolt.Tx) error {
		if id != 0 && t.ID() == id {
			err = fmt.Errorf("%w: %w", record.ErrOutcomeUnknown, err)
		}
		return nil
	})
	return fmt.Errorf("%w: %w", record.ErrUnavailable, err)
}

// apply turns a panic into an error, since it may run on another writer's goroutine.
func (d *DB) apply(w *write, t *bolt.Tx) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("store: write panicked: %v", p)
		}
	}()
	return d.guard(func() error { return w.fn(tx{t}) })
}
