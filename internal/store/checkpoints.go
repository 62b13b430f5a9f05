package store

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/internal/store/kv"
	"github.com/deerflow-wasm/deerflow/internal/store/threadrows"
)

// Checkpointer returns the place where the agent keeps its threads. Beside each
// thread's log it keeps the current state, through the methods that agent.Threads looks for.
func (s *Store) Checkpointer() agent.Checkpointer {
	return checkpointer{s}
}

type checkpointer struct{ store *Store }

func threadKey(thread agent.ThreadKey) []byte { return key(thread.UserID, thread.ThreadID) }

func checkpointKey(thread agent.ThreadKey, seq int) []byte {
	return binary.BigEndian.AppendUint64(threadKey(thread), uint64(seq))
}

// Append drops the current state, which it has no means to keep true.
func (c checkpointer) Append(ctx context.Context, thread agent.ThreadKey, seq int, record []byte) error {
	return c.Commit(ctx, thread, seq, append([]byte{}, record...), threadrows.Edit{AllValues: true})
}

func (c checkpointer) Commit(ctx context.Context, thread agent.ThreadKey, seq int, record []byte, edit threadrows.Edit) error {
	prefix, parts := threadKey(thread), longParts(record)
	stored, rows := withReferences(record, parts), prepareRows(prefix, edit)
	return c.store.updateThread(ctx, thread.UserID, thread.ThreadID, func(tx *meter) error {
		if err := expectRecords(tx, thread, seq); err != nil {
			return err
		}
		if record != nil {
			if err := errors.Join(putBlobs(tx, prefix, record, parts), tx.replace(kv.Checkpoints, checkpointKey(thread, seq), 0, stored)); err != nil {
				return err
			}
		}
		return rows.write(tx)
	})
}

// expectRecords gives agent.ErrConflict unless the thread has exactly count records.
func expectRecords(tx kv.Tx, thread agent.ThreadKey, count int) error {
	if count != 0 {
		if found, err := tx.Has(kv.Checkpoints, checkpointKey(thread, count-1)); !found {
			return cmp.Or(err, agent.ErrConflict)
		}
	}
	if found, err := tx.Has(kv.Checkpoints, checkpointKey(thread, count)); found || err != nil {
		return cmp.Or(err, agent.ErrConflict)
	}
	return nil
}

func (c checkpointer) Current(ctx context.Context, thread agent.ThreadKey, read func(threadrows.Reader) error) error {
	return c.store.db.Snapshot(ctx, func(tx kv.Tx) error { return read(rowReader{tx, threadKey(thread)}) })
}

func (c checkpointer) Outlines(ctx context.Context, thread agent.ThreadKey, each func(outline []byte, size int) error) error {
	return c.store.db.View(ctx, func(tx kv.Tx) error {
		return scanOutlines(tx, kv.Checkpoints, kv.Range{Prefix: threadKey(thread)}, func(outline []byte, size int) error {
			if err := ctx.Err(); err != nil {
				return err
			}
			return each(outline, size)
		})
	})
}

// scanOutlines reads a range of a thread's records or rows, without their blobs.
func scanOutlines(tx kv.Tx, t kv.Table, r kv.Range, each func(outline []byte, size int) error) (failure error) {
	err := tx.Scan(t, r, func(_, stored []byte) bool {
		short, size, err := outline(stored)
		if failure = err; failure == nil {
			failure = each(short, size)
		}
		return failure == nil
	})
	return cmp.Or(err, failure)
}

// Records leaves out any that is gone.
func (c checkpointer) Records(ctx context.Context, thread agent.ThreadKey, seqs []int, each func(record []byte) error) error {
	keys := make([][]byte, len(seqs))
	for i, seq := range seqs {
		keys[i] = checkpointKey(thread, seq)
	}
	return c.store.db.Snapshot(ctx, func(tx kv.Tx) error {
		whole := expander{tx: tx, thread: threadKey(thread), each: each}
		err := tx.GetAll(kv.Checkpoints, keys, func(_ int, stored []byte) bool { return ctx.Err() == nil && whole.add(stored) })
		return cmp.Or(err, ctx.Err(), whole.flush())
	})
}

func (c checkpointer) Load(ctx context.Context, thread agent.ThreadKey) (records [][]byte, err error) {
	err = c.store.db.Snapshot(ctx, func(tx kv.Tx) error {
		return scanWhole(tx, threadKey(thread), kv.Checkpoints, kv.Range{Prefix: threadKey(thread)}, func(record []byte) error {
			records = append(records, bytes.Clone(record))
			return nil
		})
	})
	return records, err
}

// scanWhole reads a range of a thread's records or rows, with their blobs.
func scanWhole(tx kv.Tx, thread []byte, t kv.Table, r kv.Range, each func([]byte) error) error {
	whole := expander{tx: tx, thread: thread, each: each}
	if err := tx.Scan(t, r, func(_, stored []byte) bool { return whole.add(stored) }); err != nil {
		return err
	}
	return whole.flush()
}

func (c checkpointer) Delete(ctx context.Context, thread agent.ThreadKey) error {
	return c.store.updateThread(ctx, thread.UserID, thread.ThreadID, func(tx *meter) error {
		return removeCheckpoints(tx, threadKey(thread))
	})
}

// removeCheckpoints deletes the contents of the threads whose keys start with prefix.
func removeCheckpoints(tx kv.Tx, prefix []byte) error {
	return errors.Join(tx.Clear(kv.Checkpoints, prefix), tx.Clear(kv.States, prefix), tx.Clear(blobs, prefix))
}
