package postgres

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/deerflow-wasm/deerflow/internal/store/kv"
	"github.com/deerflow-wasm/deerflow/internal/store/record"
)

// inquiryLimit is how long a write whose acknowledgement was lost tries to learn its outcome.
const inquiryLimit = 10 * time.Second

// A server that has crashed, or a standby that has taken over, may give a lost transaction's
// ID to another. Both reset their statistics, so the time of that names the span, or epoch,
// within which an ID has one meaning. A connection never outlasts its epoch.
const (
	epochQuery = "select coalesce(max(extract(epoch from stats_reset))::text, '') from pg_stat_bgwriter"
	epochKey   = "deerflow.epoch" // in a connection's CustomData
)

// write runs fn in the transaction that t has begun, and commits it. If the reply to
// that is lost, it asks the server what happened.
func (d *DB) write(t *tx, fn func(kv.Tx) error) error {
	var id string
	t.pending.Queue("select pg_current_xact_id()::text").QueryRow(func(row pgx.Row) error { return row.Scan(&id) })
	err := fn(t)
	if err == nil && id == "" { // The ID comes with the first read, and there was none.
		err = t.flush()
	}
	committing := err == nil && t.err == nil && t.ctx.Err() == nil // Nothing is sent once the session has ended.
	epoch := t.conn.Conn().PgConn().CustomData()[epochKey]
	if err = t.finish(err); err == nil || !committing || t.rolledBack {
		return err
	}
	status, sameEpoch := d.inquire(id, epoch)
	switch {
	case status == "aborted":
		return err
	case status == "committed" && sameEpoch:
		return nil
	}
	return fmt.Errorf("%w: %w", record.ErrOutcomeUnknown, err)
}

// inquire gives how a transaction ended, or "" if that can't be learned in time. It makes
// a connection in place of the broken one: the pool's may be as dead, or all be waiting
// for this transaction's locks.
func (d *DB) inquire(id string, epoch any) (status string, sameEpoch bool) {
	ctx, cancel := context.WithTimeout(context.Background(), inquiryLimit)
	defer cancel()
	for {
		if conn, err := pgx.ConnectConfig(ctx, d.pool.Config().ConnConfig); err == nil {
			status = statusOf(ctx, conn, id)
			sameEpoch = conn.PgConn().CustomData()[epochKey] == epoch
			if status == "in progress" && sameEpoch {
				// While the server waits to hear from us, the commit may yet arrive.
				_, _ = conn.Exec(ctx, `select pg_terminate_backend(pid) from pg_stat_activity
					where backend_xid = $1::text::xid8::xid and wait_event = 'ClientRead'`, id)
			}
			_ = conn.Close(ctx)
		}
		if status == "committed" || status == "aborted" {
			return status, sameEpoch
		}
		select {
		case <-ctx.Done():
			return "", false
		case <-time.After(retryEvery):
		}
	}
}

func statusOf(ctx context.Context, conn *pgx.Conn, id string) (status string) {
	// A standby may not have heard of the transaction yet.
	err := conn.QueryRow(ctx, "select pg_xact_status($1::text::xid8) where not pg_is_in_recovery()", id).Scan(&status)
	if refused, ok := errors.AsType[*pgconn.PgError](err); ok && refused.Code == "22023" {
		return "aborted" // Its ID is in the future, so a crash has left nothing of it.
	}
	return status
}
