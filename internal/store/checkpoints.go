package store

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/internal/store/kv"
)

// Checkpointer returns the place where the agent keeps its threads.
func (s *Store) Checkpointer() agent.Checkpointer {
	return checkpointer{s}
}

type checkpointer struct{ store *Store }

func checkpointKey(thread agent.ThreadKey, seq int) []byte {
	return binary.BigEndian.AppendUint64(key(thread.UserID, thread.ThreadID), uint64(seq))
}

func (c checkpointer) Append(ctx context.Context, thread agent.ThreadKey, seq int, record []byte) error {
	return c.store.updateThread(ctx, thread.UserID, thread.ThreadID, func(tx kv.Tx) error {
		if seq != 0 {
			if found, err := tx.Has(kv.Checkpoints, checkpointKey(thread, seq-1)); !found {
				return cmp.Or(err, agent.ErrConflict)
			}
		}
		k := checkpointKey(thread, seq)
		if found, err := tx.Has(kv.Checkpoints, k); found || err != nil {
			return cmp.Or(err, agent.ErrConflict)
		}
		return tx.Put(kv.Checkpoints, k, record)
	})
}

func (c checkpointer) Load(ctx context.Context, thread agent.ThreadKey) ([][]byte, error) {
	return read(ctx, c.store, func(tx kv.Tx) (records [][]byte, err error) {
		err = tx.Scan(kv.Checkpoints, kv.Range{Prefix: key(thread.UserID, thread.ThreadID)}, func(_, record []byte) bool {
			records = append(records, bytes.Clone(record))
			return true
		})
		return records, err
	})
}

func (c checkpointer) Delete(ctx context.Context, thread agent.ThreadKey) error {
	return c.store.updateThread(ctx, thread.UserID, thread.ThreadID, func(tx kv.Tx) error {
		return tx.Clear(kv.Checkpoints, key(thread.UserID, thread.ThreadID))
	})
}
