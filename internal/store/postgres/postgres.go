// Package postgres keeps the store's tables in PostgreSQL, and lets the processes
// that share them work together.
//
// Each process is a node. It is alive for as long as one connection of its own, its
// session, holds an advisory lock. Its leases stand while it is alive, and every
// write under a lease checks that in its own transaction. A node that loses its
// session makes a new one under a new number, and so starts with no leases.
package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/deerflow-wasm/deerflow/internal/store/kv"
	"github.com/deerflow-wasm/deerflow/internal/store/record"
)

const (
	defaultPoolSize = 10
	connectTimeout  = 5 * time.Second
	// statementLimit is a last resort: a lost session ends all statements much sooner.
	statementLimit = 2 * time.Minute
)

// ErrNewerSchema means that a later version of deerflow has migrated the database.
var ErrNewerSchema = errors.New("migrated by a newer deerflow")

// DB is a kv.DB, and a node.
type DB struct {
	pool     *pgxpool.Pool
	session  atomic.Pointer[session] // the latest, which may have ended
	behind   atomic.Bool             // the schema is an older version's
	answers  sync.Map                // topic → Answerer
	onSignal atomic.Pointer[func()]
	stop     context.CancelFunc
	sessions sync.WaitGroup
}

// Open connects, and sets up a new database. It leaves an older version's schema for Migrate.
// It uses at most poolSize connections, or the default for 0, and one more for the session.
func Open(ctx context.Context, url string, poolSize int) (*DB, error) {
	config, err := configure(url, poolSize)
	if err != nil {
		return nil, err
	}
	d := &DB{}
	if d.pool, err = pgxpool.NewWithConfig(ctx, config); err != nil {
		return nil, err
	}
	err = d.migrate(ctx, false)
	if err == nil {
		err = d.join(ctx)
	}
	if err != nil {
		d.pool.Close()
		return nil, err
	}
	return d, nil
}

func configure(url string, poolSize int) (*pgxpool.Config, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil { // whose text may have a part of the password
		return nil, errors.New("database.url can't be used: check its port, options and certificate files, and percent-encode its password")
	}
	config.MaxConns = int32(cmp.Or(poolSize, defaultPoolSize))
	conn := config.ConnConfig
	conn.ConnectTimeout = cmp.Or(conn.ConnectTimeout, connectTimeout)
	conn.RuntimeParams["application_name"] = cmp.Or(conn.RuntimeParams["application_name"], "deerflow")
	conn.AfterConnect = prepare
	return config, nil
}

// settings are made by statements, since PgBouncer refuses them as start-up parameters.
var settings = strings.Join([]string{
	// A read after a lock must see the last holder's writes.
	"set default_transaction_isolation = 'read committed'",
	// A frozen node gives up its locks along with its leases.
	"set idle_in_transaction_session_timeout = " + strconv.FormatInt(sessionLimit.Milliseconds(), 10),
	// Every query follows an index, and a plan made while a table was small is kept.
	"set enable_seqscan = off", "set enable_bitmapscan = off", "set jit = off",
}, "; ")

// prepare is run on every new connection.
func prepare(ctx context.Context, conn *pgconn.PgConn) error {
	ctx, cancel := context.WithTimeout(ctx, pingLimit)
	defer cancel()
	results, err := conn.Exec(ctx, settings+"; "+epochQuery).ReadAll()
	if err == nil {
		conn.CustomData()[epochKey] = string(results[len(results)-1].Rows[0][0])
	}
	return err
}

// Close gives up the node's leases, and waits for open transactions.
func (d *DB) Close() error {
	d.stop()
	d.sessions.Wait()
	d.pool.Close()
	return nil
}

// View implements kv.DB.
func (d *DB) View(ctx context.Context, fn func(kv.Tx) error) error {
	return d.use(ctx, func(t *tx) error { return fn(t) })
}

// Snapshot implements kv.DB. A table that Migrate has yet to make scans as empty.
func (d *DB) Snapshot(ctx context.Context, fn func(kv.Tx) error) error {
	return d.use(ctx, func(t *tx) error {
		t.pending.Queue("begin isolation level repeatable read read only")
		t.pending.Queue("set local idle_in_transaction_session_timeout = 0")
		if d.behind.Load() {
			const sql = "select array(select tablename::text from pg_tables where schemaname = current_schema())"
			if err := t.queryRow(sql, nil, &t.existing); err != nil {
				return t.finish(err)
			}
		}
		return t.finish(fn(t))
	})
}

// Update implements kv.DB. It fails unless every lease that guards ctx stands.
func (d *DB) Update(ctx context.Context, locks []kv.Lock, fn func(kv.Tx) error) error {
	return d.use(ctx, func(t *tx) error {
		t.pending.Queue("begin")
		for _, lock := range locks {
			name := fnv.New64a()
			name.Write(lock.Name)
			take := "select pg_advisory_xact_lock($1)"
			if lock.Shared {
				take = "select pg_advisory_xact_lock_shared($1)"
			}
			t.pending.Queue(take, int64(name.Sum64()))
		}
		for _, lease := range guards(ctx) {
			t.pending.Queue("select deerflow_fence($1, $2)", lease.session.node, lease.id)
		}
		return d.write(t, fn)
	})
}

// Ping implements kv.DB.
func (d *DB) Ping(ctx context.Context) error {
	var readOnly bool
	err := d.queryRow(ctx, "select current_setting('transaction_read_only')::boolean", nil, &readOnly)
	if readOnly {
		return fmt.Errorf("%w: the database is read-only", record.ErrUnavailable)
	}
	return err
}

// use lends fn a connection. ctx ends only the wait for one: pgx would answer a
// cancellation by closing it, and the caller would not know whether it had written.
func (d *DB) use(ctx context.Context, fn func(*tx) error) error {
	live := d.session.Load().ctx
	if err := cmp.Or(ctx.Err(), context.Cause(live)); err != nil {
		return err
	}
	waiting, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(live, cancel)()
	conn, err := d.pool.Acquire(waiting)
	if err != nil {
		return cmp.Or(ctx.Err(), unavailable(err))
	}
	defer conn.Release()
	return fn(&tx{ctx: live, conn: conn})
}

func (d *DB) queryRow(ctx context.Context, sql string, args []any, results ...any) error {
	return d.use(ctx, func(t *tx) error { return t.queryRow(sql, args, results...) })
}

// unavailable marks every error but those that the same request would meet again.
func unavailable(err error) error {
	if refused, ok := errors.AsType[*pgconn.PgError](err); ok {
		switch refused.Code[:min(2, len(refused.Code))] {
		case "22", "23", "42", "54": // bad data, a constraint, a right or name that is lacking, a size limit
			return err
		}
	}
	// The cause is not wrapped, or a lost session would pass for the caller's own cancellation.
	return fmt.Errorf("%w: %s", record.ErrUnavailable, err.Error())
}
