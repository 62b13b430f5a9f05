package boltdb

import (
	"bytes"

	bolt "go.etcd.io/bbolt"

	"github.com/deerflow-wasm/deerflow/internal/store/kv"
)

type tx struct{ bolt *bolt.Tx }

func (t tx) find(table kv.Table, key []byte) (b *bolt.Bucket, stored []byte, found bool) {
	b = t.bolt.Bucket([]byte(table))
	if b != nil && table == kv.Checkpoints {
		thread, number := splitCheckpoint(key)
		b, key = b.Bucket(thread), number
	}
	if b != nil {
		stored, found = find(b, key)
	}
	return b, stored, found
}

func (t tx) Get(table kv.Table, key []byte) (value []byte, found bool, err error) {
	if b, stored, found := t.find(table, key); found {
		return valueOf(b, stored), true, nil
	}
	return nil, false, nil
}

func (t tx) Has(table kv.Table, key []byte) (bool, error) {
	_, _, found := t.find(table, key)
	return found, nil
}

func (t tx) Scan(table kv.Table, r kv.Range, yield func(key, value []byte) bool) error {
	b := t.bolt.Bucket([]byte(table))
	if b == nil {
		return nil
	}
	count := 0
	counted := func(key, value []byte) bool {
		count++
		return yield(key, value) && count != r.Limit
	}
	if table == kv.Checkpoints {
		scanCheckpoints(b, r, counted)
	} else {
		scan(b, r, counted)
	}
	return nil
}

func (t tx) GetAll(table kv.Table, keys [][]byte, yield func(index int, value []byte) bool) error {
	for i, key := range keys {
		if value, found, err := t.Get(table, key); err != nil || found && !yield(i, value) {
			return err
		}
	}
	return nil
}

// Size reads no value.
func (t tx) Size(table kv.Table, prefix []byte) (size int64, err error) {
	add := func(b *bolt.Bucket, within kv.Range, keyStart []byte) bool {
		return scanStored(b, within, func(key, stored []byte) bool {
			size += int64(len(keyStart) + len(key) + valueLength(b, stored))
			return true
		})
	}
	switch b := t.bolt.Bucket([]byte(table)); {
	case b == nil:
	case table == kv.Checkpoints:
		scanStored(b, kv.Range{Prefix: prefix}, func(thread, _ []byte) bool { return add(b.Bucket(thread), kv.Range{}, thread) })
	default:
		add(b, kv.Range{Prefix: prefix}, nil)
	}
	return size, nil
}

// scan reports whether it reached the end of r.
func scan(b *bolt.Bucket, r kv.Range, yield func(key, value []byte) bool) bool {
	return scanStored(b, r, func(k, stored []byte) bool { return yield(k, valueOf(b, stored)) })
}

func (t tx) Put(table kv.Table, key, value []byte) error {
	b, err := t.bolt.CreateBucketIfNotExists([]byte(table))
	if err != nil {
		return err
	}
	switch table {
	case kv.Checkpoints:
		return putCheckpoint(b, key, value)
	case plain:
		return b.Put(key, value)
	case kv.States:
		b.FillPercent = 0.9
	}
	return put(b, key, value)
}

func (t tx) Delete(table kv.Table, key []byte) error {
	if b := t.bolt.Bucket([]byte(table)); b != nil {
		return b.Delete(key)
	}
	return nil
}

func (t tx) Clear(table kv.Table, prefix []byte) error {
	b := t.bolt.Bucket([]byte(table))
	if b == nil {
		return nil
	}
	var keys [][]byte // deleting under a cursor would skip records
	scanStored(b, kv.Range{Prefix: prefix}, func(k, _ []byte) bool {
		keys = append(keys, bytes.Clone(k))
		return true
	})
	remove := b.Delete
	if table == kv.Checkpoints {
		remove = b.DeleteBucket
	}
	for _, k := range keys {
		if err := remove(k); err != nil {
			return err
		}
	}
	return nil
}
