package postgres

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/deerflow-wasm/deerflow/internal/store/kv"
)

// A scan fetches at most so much at a time, though always one row.
const (
	pageRows  = 1024
	pageBytes = 2 << 20
)

// tx holds statements back until a result is needed, so that a transaction takes
// one round trip for each read and one for all of its writes.
type tx struct {
	ctx     context.Context
	conn    *pgxpool.Conn
	pending pgx.Batch
	sent    bool
	err     error // the first failure, after which nothing is sent
	// rolledBack says that the server still answered after a failure, so no reply was lost.
	rolledBack bool
	// existing names the tables of a schema that may lack some, and is otherwise nil.
	existing []string
}

func (t *tx) flush() error {
	if t.err == nil {
		ctx, cancel := context.WithTimeout(t.ctx, statementLimit)
		defer cancel()
		t.sent = true
		if err := t.conn.SendBatch(ctx, &t.pending).Close(); err != nil {
			t.err = unavailable(err)
		}
	}
	t.pending = pgx.Batch{}
	return t.err
}

// finish commits, or rolls back if the transaction or its caller has failed.
func (t *tx) finish(err error) error {
	if err == nil {
		t.pending.Queue("commit")
		err = t.flush()
	}
	if err != nil && t.sent {
		_, failure := t.conn.Exec(t.ctx, "rollback") // the pool closes a connection that is left in a transaction
		t.rolledBack = failure == nil
	}
	return cmp.Or(t.err, err)
}

// queryRow leaves results as they are if there is no row.
func (t *tx) queryRow(sql string, args []any, results ...any) error {
	t.pending.Queue(sql, args...).QueryRow(func(row pgx.Row) error {
		if err := row.Scan(results...); !errors.Is(err, pgx.ErrNoRows) {
			return err
		}
		return nil
	})
	return t.flush()
}

// query returns each row as a T, which has a field for each column.
func query[T any](t *tx, sql string, args ...any) (all []T, err error) {
	t.pending.Queue(sql, args...).Query(func(rows pgx.Rows) (err error) {
		all, err = pgx.CollectRows(rows, pgx.RowToStructByPos[T])
		return err
	})
	err = t.flush()
	return all, err
}

func plainName(table kv.Table) string {
	return "deerflow_" + strings.ReplaceAll(string(table), "-", "_")
}

func sqlName(table kv.Table) string { return pgx.Identifier{plainName(table)}.Sanitize() }

func (t *tx) Get(table kv.Table, key []byte) (value []byte, found bool, err error) {
	err = t.queryRow("select value, true from "+sqlName(table)+" where key = $1", []any{key}, &value, &found)
	return value, found, err
}

func (t *tx) Has(table kv.Table, key []byte) (found bool, err error) {
	err = t.queryRow("select true from "+sqlName(table)+" where key = $1", []any{key}, &found)
	return found, err
}

func (t *tx) Scan(table kv.Table, r kv.Range, yield func(key, value []byte) bool) error {
	if t.existing != nil && !slices.Contains(t.existing, plainName(table)) {
		return nil
	}
	// A row past pageBytes comes without its value, whose length is known without reading it.
	sql := `select key, case when sum(length(value)) over (order by key rows unbounded preceding) - length(value) < $4 then value end
		from (select * from ` + sqlName(table) + ` where key >= $1 and key < $2 order by key limit $3) as page order by key`
	from, count := notNull(r.Start()), 0
	for {
		asked := pageRows
		if r.Limit > 0 {
			asked = min(asked, r.Limit-count)
		}
		page, err := query[struct{ Key, Value []byte }](t, sql, from, pastPrefix(r.Prefix), asked, pageBytes)
		if err != nil {
			return err
		}
		more := len(page) == asked
		for _, row := range page {
			if row.Value == nil {
				more = true
				break
			}
			count++
			if !yield(row.Key, row.Value) || count == r.Limit {
				return nil
			}
			from = row.Key
		}
		if !more {
			return nil
		}
		from = append(bytes.Clone(from), 0)
	}
}

func (t *tx) GetAll(table kv.Table, keys [][]byte, yield func(index int, value []byte) bool) error {
	// As in Scan, a row past pageBytes comes without its value. The subquery makes each key a lookup in the index.
	sql := `select value is not null, case when sum(length(value)) over (order by n rows unbounded preceding) - length(value) < $2 then value end
		from (select n, (select value from ` + sqlName(table) + ` where key = wanted) from unnest($1::bytea[]) with ordinality as k(wanted, n) offset 0)
		as page(n, value) order by n`
	for done := 0; done < len(keys); {
		page, err := query[struct {
			Found bool
			Value []byte
		}](t, sql, keys[done:min(done+pageRows, len(keys))], pageBytes)
		if err != nil {
			return err
		}
		for _, row := range page {
			if row.Found && row.Value == nil {
				break
			}
			if row.Found && !yield(done, row.Value) {
				return nil
			}
			done++
		}
	}
	return nil
}

func (t *tx) Size(table kv.Table, prefix []byte) (size int64, err error) {
	sql := "select coalesce(sum(length(key) + length(value)), 0)::bigint from " + sqlName(table) + " where key >= $1 and key < $2"
	err = t.queryRow(sql, []any{notNull(prefix), pastPrefix(prefix)}, &size)
	return size, err
}

func (t *tx) Put(table kv.Table, key, value []byte) error {
	t.pending.Queue("insert into "+sqlName(table)+" values ($1, $2) on conflict (key) do update set value = excluded.value", key, notNull(value))
	return t.err
}

func (t *tx) Delete(table kv.Table, key []byte) error {
	t.pending.Queue("delete from "+sqlName(table)+" where key = $1", key)
	return t.err
}

func (t *tx) Clear(table kv.Table, prefix []byte) error {
	t.pending.Queue("delete from "+sqlName(table)+" where key >= $1 and key < $2", notNull(prefix), pastPrefix(prefix))
	return t.err
}

func notNull(b []byte) []byte {
	if b == nil {
		return []byte{}
	}
	return b
}

// pastAllKeys is longer than a key can be in PostgreSQL's index.
var pastAllKeys = bytes.Repeat([]byte{0xff}, 2705)

// pastPrefix is the first key after those that start with prefix.
func pastPrefix(prefix []byte) []byte {
	for i := len(prefix) - 1; i >= 0; i-- {
		if prefix[i] != 0xff {
			return append(bytes.Clone(prefix[:i]), prefix[i]+1)
		}
	}
	return pastAllKeys
}
