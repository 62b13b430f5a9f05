package postgres

import (
	"context"
	"slices"
	"time"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/internal/store/record"
)

// Lease is a node's sole right to a name, until it releases it or its session ends.
// It takes no connection, so it may be held for long.
type Lease struct {
	db      *DB
	session *session
	id      int64
	name    []byte
}

func (d *DB) newLease(name []byte) *Lease {
	s := d.session.Load()
	return &Lease{db: d, session: s, id: s.lastID.Add(1), name: name}
}

// Take gives a lease at once, or agent.ErrBusy. With a run's ID it counts toward
// its owner's limit, past which it gives record.ErrTooManyRuns. Limit 0 is none.
func (d *DB) Take(ctx context.Context, name []byte, owner, run string, limit int) (*Lease, error) {
	l := d.newLease(name)
	args := []any{l.session.node, l.id, name, nil, nil, 0}
	if run != "" {
		args[3], args[4], args[5] = []byte(owner), []byte(run), limit
	}
	var outcome string
	switch err := d.queryRow(ctx, "select deerflow_take($1, $2, $3, $4, $5, $6)", args, &outcome); {
	case err != nil:
		l.session.retry(l.release) // it may have been granted
		return nil, err
	case outcome == "busy":
		return nil, agent.ErrBusy
	case outcome == "limit":
		return nil, record.ErrTooManyRuns
	}
	return l, nil
}

// Await gives a lease when those who asked earlier have had theirs.
func (d *DB) Await(ctx context.Context, name []byte) (*Lease, error) {
	l := d.newLease(name)
	turn, forget := l.session.expect(l.id)
	defer forget()
	for {
		var first bool
		err := context.Cause(l.session.ctx)
		if err == nil {
			err = d.queryRow(ctx, "select deerflow_queue($1, $2, $3)", []any{l.session.node, l.id, name}, &first)
		}
		if err != nil {
			l.Release()
			return nil, err
		}
		if first {
			return l, nil
		}
		select {
		case <-turn:
			return l, nil
		case <-time.After(retryEvery): // a holder that died wakes nobody
		case <-ctx.Done():
		}
	}
}

// Release gives the lease up, as soon as the database can be reached.
func (l *Lease) Release() {
	if l.release() != nil {
		l.session.retry(l.release)
	}
}

func (l *Lease) release() error {
	return l.db.queryRow(l.session.ctx, "select deerflow_release($1, $2, $3)", []any{l.session.node, l.id, l.name}, nil)
}

// Life ends when the lease is known to be lost. Its cause wraps record.ErrUnavailable.
func (l *Lease) Life() context.Context { return l.session.ctx }

type guardsKey struct{}

// Guard returns a context in which Update succeeds only while the lease stands.
func (l *Lease) Guard(ctx context.Context) context.Context {
	return context.WithValue(ctx, guardsKey{}, append(slices.Clip(guards(ctx)), l))
}

func guards(ctx context.Context) []*Lease {
	leases, _ := ctx.Value(guardsKey{}).([]*Lease)
	return leases
}

// Running returns the IDs of the runs whose leases stand.
func (d *DB) Running(ctx context.Context) (ids []string, err error) {
	var runs [][]byte
	err = d.queryRow(ctx, "select array(select run from deerflow_leases where owner is not null and deerflow_alive(node))", nil, &runs)
	for _, run := range runs {
		ids = append(ids, string(run))
	}
	return ids, err
}

// HeldElsewhere returns the names, of those with a prefix, whose leases other nodes hold.
func (d *DB) HeldElsewhere(ctx context.Context, prefix []byte) (names [][]byte, err error) {
	const sql = "select array(select name from deerflow_leases where name >= $1 and name < $2 and node <> $3 and deerflow_alive(node))"
	err = d.queryRow(ctx, sql, []any{prefix, pastPrefix(prefix), d.session.Load().node}, &names)
	return names, err
}
