package boltdb

import (
	"bytes"
	"slices"

	bolt "go.etcd.io/bbolt"

	"github.com/deerflow-wasm/deerflow/internal/store/kv"
)

// Each thread's checkpoints have a bucket of their own. Nothing is ever inserted
// between them, so its pages can be filled to the brim.

func splitCheckpoint(key []byte) (thread, number []byte) {
	at := max(0, len(key)-8)
	return key[:at], key[at:]
}

func putCheckpoint(all *bolt.Bucket, key, value []byte) error {
	thread, number := splitCheckpoint(key)
	b, err := all.CreateBucketIfNotExists(thread)
	if err != nil {
		return err
	}
	b.FillPercent = 1
	return put(b, number, value)
}

func scanCheckpoints(all *bolt.Bucket, r kv.Range, yield func(key, value []byte) bool) {
	first, _ := splitCheckpoint(r.From)
	scan(all, kv.Range{Prefix: r.Prefix, From: first}, func(thread, _ []byte) bool {
		var within kv.Range
		if number, found := bytes.CutPrefix(r.From, thread); found {
			within.From = number
		} else if bytes.Compare(thread, r.From) < 0 {
			return true
		}
		return scan(all.Bucket(thread), within, func(number, value []byte) bool {
			return yield(slices.Concat(thread, number), value)
		})
	})
}
