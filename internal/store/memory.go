package store

import (
	"bytes"
	"context"

	"github.com/deerflow-wasm/deerflow/internal/store/kv"
)

// memories has one opaque value for each user id and agent name.
const memories kv.Table = "memory"

// LoadMemory returns what an agent remembers of a user, or nil.
func (s *Store) LoadMemory(ctx context.Context, userID, agentName string) ([]byte, error) {
	return read(ctx, s, func(tx kv.Tx) ([]byte, error) {
		value, _, err := tx.Get(memories, key(userID, agentName))
		return bytes.Clone(value), err
	})
}

// MemoryAgents names the agents that remember something of a user.
func (s *Store) MemoryAgents(ctx context.Context, userID string) ([]string, error) {
	return read(ctx, s, func(tx kv.Tx) (names []string, err error) {
		err = tx.Scan(memories, kv.Range{Prefix: key(userID)}, func(k, _ []byte) bool {
			if parts := splitKey(k); len(parts) == 2 {
				names = append(names, parts[1])
			}
			return true
		})
		return names, err
	})
}

// UpdateMemory atomically replaces that value. change may be called more than once.
func (s *Store) UpdateMemory(ctx context.Context, userID, agentName string, change func(old []byte) ([]byte, error)) error {
	return s.updateOwned(ctx, userID, key(userID, "memory", agentName), func(tx *meter) error {
		k := key(userID, agentName)
		value, _, err := tx.Get(memories, k)
		if err != nil {
			return err
		}
		if value, err = change(bytes.Clone(value)); err != nil {
			return err
		}
		return tx.Put(memories, k, value)
	})
}
