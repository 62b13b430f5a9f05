package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/deerflow-wasm/deerflow/internal/store/kv"
)

// tables are all but meta and accountTables. A new one needs a migration in package postgres too.
var tables = []kv.Table{
	kv.Table(users), kv.Table(passwords), kv.Table(emails), kv.Table(subjects), kv.Table(admins), kv.Table(removedUsers),
	kv.Table(links), kv.Table(modelUses),
	kv.Table(tokens), kv.Table(userTokens), kv.Table(threads), kv.Table(runs), kv.Table(unfinishedRuns), kv.Checkpoints,
	kv.Table(dueJobs), kv.Table(jobQueues), dueQueues, kv.Table(pluginReleases),
	kv.Table(namedAgents),
	memories, pluginData, kv.Table(pluginSizes), kv.Table(pluginOwners), kv.Table(secrets), kv.States, blobs, kv.Table(temporaryThreads),
}

// accountTables are not exported: an import is counted afresh, along with the files that come with it.
var accountTables = []kv.Table{kv.Table(usages), kv.Table(fileSizes), kv.Table(reservations)}

// An import commits whenever it has gathered this much.
const (
	importRows  = 5000
	importBytes = 8 << 20
)

// importingKey is in meta from the start of an import to its end.
var importingKey = []byte("importing")

// ErrNotEmpty means that a database has data that an import would replace.
var ErrNotEmpty = errors.New("the database already holds data")

// Row is one record, as either database stores it in the store's Format.
type Row struct {
	Table      string
	Key, Value []byte
}

// Export calls each for every record that the store holds at one moment, until it
// fails. A row's bytes are valid only during the call.
func (s *Store) Export(ctx context.Context, each func(Row) error) error {
	return s.db.Snapshot(ctx, func(tx kv.Tx) (failure error) {
		if found, err := readFormat(tx); err != nil {
			return err
		} else if found != s.format {
			return errors.New("another deerflow has just upgraded the data; try again")
		}
		for _, t := range tables {
			err := tx.Scan(t, kv.Range{}, func(k, value []byte) bool {
				failure = ctx.Err()
				if failure == nil {
					failure = each(Row{string(t), k, value})
				}
				return failure == nil
			})
			if err != nil || failure != nil {
				return errors.Join(err, failure)
			}
		}
		return nil
	})
}

// Import fills an empty store with what Export gave, in any format; the next Connect upgrades it.
// It is all or nothing: until rows
// has ended without an error, Connect refuses the store, and Import starts it afresh.
func (s *Store) Import(ctx context.Context, rows iter.Seq2[Row, error]) error {
	if err := s.beginImport(ctx); err != nil {
		return err
	}
	var batch []Row
	size := 0
	putBatch := func(tx kv.Tx) error {
		for _, row := range batch {
			if err := tx.Put(kv.Table(row.Table), row.Key, row.Value); err != nil {
				return err
			}
		}
		return nil
	}
	for row, err := range rows {
		if err != nil {
			return err
		}
		if !slices.Contains(tables, kv.Table(row.Table)) {
			return fmt.Errorf("%w (it has a table %.40q): upgrade deerflow", ErrNewerFormat, row.Table)
		}
		batch = append(batch, Row{row.Table, bytes.Clone(row.Key), bytes.Clone(row.Value)})
		size += len(row.Key) + len(row.Value)
		if size >= importBytes || len(batch) == importRows {
			if err := s.update(ctx, nil, putBatch); err != nil {
				return err
			}
			batch, size = batch[:0], 0
		}
	}
	return s.update(ctx, nil, func(tx kv.Tx) error {
		return errors.Join(putBatch(tx), tx.Put(meta, upgradingKey, nil), tx.Delete(meta, importingKey))
	})
}

// beginImport counts a store as empty if it has only what a server makes by starting.
func (s *Store) beginImport(ctx context.Context) error {
	return s.update(ctx, []kv.Lock{accountsLock}, func(tx kv.Tx) error {
		if peers, err := s.Peers(ctx); err != nil {
			return err
		} else if len(peers) > 0 {
			return errors.New("other deerflow processes are using the database; stop them first")
		}
		cutShort, err := tx.Has(meta, importingKey)
		if err != nil {
			return err
		}
		for _, t := range tables {
			if found, err := holdsAny(tx, t, nil); err != nil {
				return err
			} else if found && !cutShort && t != kv.Table(secrets) && t != kv.Table(pluginOwners) && t != kv.Table(pluginReleases) {
				return ErrNotEmpty
			}
			if err := tx.Clear(t, nil); err != nil {
				return err
			}
		}
		for _, t := range accountTables {
			err = errors.Join(err, tx.Clear(t, nil))
		}
		return errors.Join(err, tx.Put(meta, importingKey, nil))
	})
}

func (s *Store) checkWhole(ctx context.Context) error {
	cutShort, err := read(ctx, s, func(tx kv.Tx) (bool, error) { return tx.Has(meta, importingKey) })
	if cutShort {
		return errors.New("a restore or a migration into this database has not finished; wait for it, or run it again")
	}
	return err
}
