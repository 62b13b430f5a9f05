package store

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"iter"

	bolt "go.etcd.io/bbolt"

	"github.com/deerflow-wasm/deerflow/internal/record"
)

// key joins parts, each after its length. So the key of some parts is a prefix
// of exactly those keys that begin with the same parts, whatever bytes they hold.
func key(parts ...string) []byte {
	var k []byte
	for _, part := range parts {
		k = append(binary.AppendUvarint(k, uint64(len(part))), part...)
	}
	return k
}

// A table is a bucket of JSON records, named by its value and made on first use.
type table[T any] string

func (t table[T]) get(tx *bolt.Tx, k []byte) (T, error) {
	if b := tx.Bucket([]byte(t)); b != nil {
		if data := b.Get(k); data != nil {
			return t.decode(data)
		}
	}
	var none T
	return none, record.ErrNotFound
}

func (t table[T]) has(tx *bolt.Tx, k []byte) bool {
	b := tx.Bucket([]byte(t))
	return b != nil && b.Get(k) != nil
}

func (t table[T]) decode(data []byte) (T, error) {
	var v T
	if err := json.Unmarshal(data, &v); err != nil {
		return v, fmt.Errorf("damaged record in %s: %w", string(t), err)
	}
	return v, nil
}

func (t table[T]) put(tx *bolt.Tx, k []byte, v T) error {
	data, err := json.Marshal(v)
	if err != nil {
		return err
	}
	b, err := tx.CreateBucketIfNotExists([]byte(t))
	if err != nil {
		return err
	}
	return b.Put(k, data)
}

// rows yields, in order, the keys that start with prefix and their raw records.
func (t table[T]) rows(tx *bolt.Tx, prefix []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func(k, data []byte) bool) {
		b := tx.Bucket([]byte(t))
		if b == nil {
			return
		}
		c := b.Cursor()
		for k, data := c.Seek(prefix); k != nil && bytes.HasPrefix(k, prefix) && yield(k, data); k, data = c.Next() {
		}
	}
}

// list returns the records whose keys start with prefix.
func (t table[T]) list(tx *bolt.Tx, prefix []byte) ([]T, error) {
	var all []T
	for _, data := range t.rows(tx, prefix) {
		v, err := t.decode(data)
		if err != nil {
			return nil, err
		}
		all = append(all, v)
	}
	return all, nil
}

// remove deletes every record whose key starts with prefix: one, given a whole key.
func (t table[T]) remove(tx *bolt.Tx, prefix []byte) error {
	var keys [][]byte // deleting under a cursor would skip records
	for k := range t.rows(tx, prefix) {
		keys = append(keys, bytes.Clone(k))
	}
	for _, k := range keys {
		if err := tx.Bucket([]byte(t)).Delete(k); err != nil {
			return err
		}
	}
	return nil
}

// read is view for a function with a result.
func read[T any](ctx context.Context, s *Store, fn func(*bolt.Tx) (T, error)) (result T, err error) {
	err = s.view(ctx, func(tx *bolt.Tx) error {
		result, err = fn(tx)
		return err
	})
	return result, err
}
