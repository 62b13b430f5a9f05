package store

import (
	"bytes"
	"context"

	bolt "go.etcd.io/bbolt"
)

// memoryBucket has one opaque value for each user id and agent name.
var memoryBucket = []byte("memory")

// LoadMemory returns what an agent remembers of a user, or nil.
func (s *Store) LoadMemory(ctx context.Context, userID, agentName string) ([]byte, error) {
	return read(ctx, s, func(tx *bolt.Tx) ([]byte, error) {
		b := tx.Bucket(memoryBucket)
		if b == nil {
			return nil, nil
		}
		return bytes.Clone(b.Get(key(userID, agentName))), nil
	})
}

// UpdateMemory atomically replaces that value. change may be called more than once.
func (s *Store) UpdateMemory(ctx context.Context, userID, agentName string, change func(old []byte) ([]byte, error)) error {
	return s.update(ctx, func(tx *bolt.Tx) error {
		b, err := tx.CreateBucketIfNotExists(memoryBucket)
		if err != nil {
			return err
		}
		k := key(userID, agentName)
		value, err := change(bytes.Clone(b.Get(k)))
		if err != nil {
			return err
		}
		return b.Put(k, value)
	})
}
