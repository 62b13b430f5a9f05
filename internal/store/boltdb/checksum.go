package boltdb

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"slices"

	bolt "go.etcd.io/bbolt"

	"github.com/deerflow-wasm/deerflow/internal/store/kv"
)

// bbolt checks only the first page of a node, so it would return zeros for the rest of
// a large one. In a bucket whose sequence number is withSums, each value therefore starts
// with a checksum of its key and one of itself. A bucket gets that number when it is
// written while empty, so compaction brings the tables of an older file up to date.
const (
	withSums = 1
	sumBytes = 4
)

// plain has no checksums, since every release must be able to read the format's number in it.
const plain kv.Table = "meta"

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// mismatch is a panic, as bbolt's own findings are, so that no caller can take it for absence.
type mismatch struct{}

func (mismatch) String() string { return "a record does not match its checksum" }

func sum(data []byte) []byte {
	return binary.BigEndian.AppendUint32(make([]byte, 0, sumBytes), crc32.Checksum(data, castagnoli))
}

func verify(stored []byte, at int, data []byte) {
	if len(stored) < 2*sumBytes || binary.BigEndian.Uint32(stored[at:]) != crc32.Checksum(data, castagnoli) {
		panic(mismatch{})
	}
}

func put(b *bolt.Bucket, key, value []byte) error {
	if b.Sequence() != withSums {
		if !isEmpty(b) {
			return b.Put(key, value)
		}
		if err := b.SetSequence(withSums); err != nil {
			return err
		}
	}
	return b.Put(key, slices.Concat(sum(key), sum(value), value))
}

func isEmpty(b *bolt.Bucket) bool {
	first, _ := b.Cursor().First()
	return first == nil
}

// valueOf checks what a cursor of b gave, and returns the value that was put.
func valueOf(b *bolt.Bucket, stored []byte) []byte {
	if b.Sequence() != withSums {
		return stored
	}
	value := stored[min(len(stored), 2*sumBytes):]
	verify(stored, sumBytes, value)
	return value
}

func valueLength(b *bolt.Bucket, stored []byte) int {
	if b.Sequence() != withSums {
		return len(stored)
	}
	return len(stored) - 2*sumBytes
}

func checkKey(b *bolt.Bucket, key, stored []byte) {
	if key != nil && b.Sequence() == withSums {
		verify(stored, 0, key)
	}
}

// find returns what is stored under key, for valueOf.
func find(b *bolt.Bucket, key []byte) (stored []byte, found bool) {
	c := b.Cursor() // A cursor tells an empty value from none.
	if k, stored := c.Seek(key); k != nil && bytes.Equal(k, key) {
		return stored, true
	}
	checkMiss(c)
	return nil, false
}

// checkMiss steps a cursor back from where Seek left it. A zeroed key sorts too low, so
// if one has led the search past its goal, it is the one before.
func checkMiss(c *bolt.Cursor) {
	key, stored := c.Prev()
	checkKey(c.Bucket(), key, stored)
}

// scanStored is scan with no cost for the values, which it gives as they are stored.
func scanStored(b *bolt.Bucket, r kv.Range, yield func(key, stored []byte) bool) bool {
	c := b.Cursor()
	c.Seek(r.Start())
	checkMiss(c)
	for k, stored := c.Seek(r.Start()); k != nil; k, stored = c.Next() {
		checkKey(b, k, stored)
		if !bytes.HasPrefix(k, r.Prefix) {
			break
		}
		if !yield(k, stored) {
			return false
		}
	}
	return true
}
