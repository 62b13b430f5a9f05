package store

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/deerflow-wasm/deerflow/internal/store/kv"
	"github.com/deerflow-wasm/deerflow/internal/store/record"
)

// probeBytes is the room that Ping asks for. A small write proves nothing: on a full
// disk both databases still fit one into pages that they have already.
const probeBytes = 1 << 20

var probeKey = []byte("probe") // in meta

// health remembers that writes have failed.
type health struct {
	failures atomic.Int64 // since the last probe that passed
	probing  sync.Mutex
}

func (h *health) note(err error) error {
	if errors.Is(err, record.ErrUnavailable) {
		h.failures.Add(1)
	}
	return err
}

// Ping reports whether the database and the data folder can be used. Its error wraps record.ErrUnavailable.
// It writes only after a write has failed, and from then on until there is room.
func (s *Store) Ping(ctx context.Context) error {
	if free, err := s.freeSpace(s.dir); err == nil && free < probeBytes {
		return fmt.Errorf("%w: the data folder's volume is full", record.ErrUnavailable)
	}
	failures := s.health.failures.Load()
	if err := s.db.Ping(ctx); err != nil || failures == 0 {
		return err
	}
	if !s.health.probing.TryLock() { // anyone may ask, so they get no more of the disk than this
		return record.ErrUnavailable
	}
	defer s.health.probing.Unlock()
	noise := make([]byte, probeBytes)
	_, _ = rand.Read(noise) // PostgreSQL would compress zeros
	if err := s.db.Update(ctx, nil, func(tx kv.Tx) error { return tx.Put(meta, probeKey, noise) }); err != nil {
		return err
	}
	if err := s.db.Update(context.WithoutCancel(ctx), nil, func(tx kv.Tx) error { return tx.Delete(meta, probeKey) }); err != nil {
		return err
	}
	s.health.failures.CompareAndSwap(failures, 0)
	return nil
}
