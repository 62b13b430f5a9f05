package store

import (
	"bytes"
	"context"
	"encoding/binary"

	bolt "go.etcd.io/bbolt"

	"github.com/deerflow-wasm/deerflow/agent"
)

// checkpointsBucket has a bucket for each thread, whose keys count up from zero.
var checkpointsBucket = []byte("checkpoints")

// Checkpointer returns the place where the agent keeps its threads.
func (s *Store) Checkpointer() agent.Checkpointer {
	return checkpointer{s}
}

type checkpointer struct{ store *Store }

func (c checkpointer) Append(ctx context.Context, thread agent.ThreadKey, seq int, record []byte) error {
	return c.store.update(ctx, func(tx *bolt.Tx) error {
		all, err := tx.CreateBucketIfNotExists(checkpointsBucket)
		if err != nil {
			return err
		}
		b, err := all.CreateBucketIfNotExists(key(thread.UserID, thread.ThreadID))
		if err != nil {
			return err
		}
		if b.Sequence() != uint64(seq) {
			return agent.ErrConflict
		}
		b.FillPercent = 1 // nothing is ever inserted between records
		if _, err := b.NextSequence(); err != nil {
			return err
		}
		return b.Put(binary.BigEndian.AppendUint64(nil, uint64(seq)), record)
	})
}

func (c checkpointer) Load(ctx context.Context, thread agent.ThreadKey) (records [][]byte, err error) {
	err = c.store.view(ctx, func(tx *bolt.Tx) error {
		b := checkpointsOf(tx, thread)
		if b == nil {
			return nil
		}
		return b.ForEach(func(_, record []byte) error {
			records = append(records, bytes.Clone(record))
			return nil
		})
	})
	return records, err
}

func (c checkpointer) Delete(ctx context.Context, thread agent.ThreadKey) error {
	return c.store.update(ctx, func(tx *bolt.Tx) error {
		if checkpointsOf(tx, thread) == nil {
			return nil
		}
		return tx.Bucket(checkpointsBucket).DeleteBucket(key(thread.UserID, thread.ThreadID))
	})
}

func checkpointsOf(tx *bolt.Tx, thread agent.ThreadKey) *bolt.Bucket {
	all := tx.Bucket(checkpointsBucket)
	if all == nil {
		return nil
	}
	return all.Bucket(key(thread.UserID, thread.ThreadID))
}
