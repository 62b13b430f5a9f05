package store

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"maps"
	"slices"

	"github.com/deerflow-wasm/deerflow/internal/store/kv"
	"github.com/deerflow-wasm/deerflow/internal/store/threadrows"
)

// The key of a row in kv.States is its thread's, then one of these bytes, then a message's
// position or the hash of a value's name. In this order, all that a step changes lies together.
const (
	messageRow = 'm'
	headRow    = 'n'
	valueRow   = 'v'
)

func rowPrefix(thread []byte, kind byte) []byte { return append(slices.Clip(thread), kind) }

func messageKey(thread []byte, position int) []byte {
	return binary.BigEndian.AppendUint64(rowPrefix(thread, messageRow), uint64(position))
}

// rowReader is a threadrows.Reader.
type rowReader struct {
	tx     kv.Tx
	thread []byte
}

func (r rowReader) Head() (head []byte, err error) {
	err = scanWhole(r.tx, r.thread, kv.States, kv.Range{Prefix: rowPrefix(r.thread, headRow), Limit: 1}, func(data []byte) error {
		head = bytes.Clone(data)
		return nil
	})
	return head, err
}

func (r rowReader) Messages(from, to int, each func([]byte) error) error {
	if from >= to {
		return nil
	}
	return scanWhole(r.tx, r.thread, kv.States, r.messages(from, to), each)
}

func (r rowReader) Outlines(from, to int, each func([]byte, int) error) error {
	if from >= to {
		return nil
	}
	return scanOutlines(r.tx, kv.States, r.messages(from, to), each)
}

func (r rowReader) messages(from, to int) kv.Range {
	return kv.Range{Prefix: rowPrefix(r.thread, messageRow), From: messageKey(r.thread, from), Limit: to - from}
}

func (r rowReader) Values(each func([]byte) error) error {
	return scanWhole(r.tx, r.thread, kv.States, kv.Range{Prefix: rowPrefix(r.thread, valueRow)}, each)
}

// rowEdit is a threadrows.Edit with the work done that needs no transaction.
type rowEdit struct {
	thread []byte
	rows   []row // in the order of their keys
	// from is the first key that the edit speaks of.
	from      []byte
	allValues bool
}

type row struct {
	key, data []byte
	parts     []part
}

func prepareRows(thread []byte, edit threadrows.Edit) rowEdit {
	e := rowEdit{thread: thread, from: messageKey(thread, edit.From), allValues: edit.AllValues}
	add := func(k, data []byte) { e.rows = append(e.rows, row{k, data, longParts(data)}) }
	for i, data := range edit.Messages {
		add(messageKey(thread, edit.From+i), data)
	}
	if edit.Head != nil {
		add(rowPrefix(thread, headRow), edit.Head)
	}
	for name, data := range edit.Values {
		hash := sha256.Sum256([]byte(name)) // a name may be longer than a key can be
		add(append(rowPrefix(thread, valueRow), hash[:16]...), data)
	}
	slices.SortFunc(e.rows, func(a, b row) int { return bytes.Compare(a.key, b.key) })
	return e
}

// write stores only the rows that differ, so a branch costs what it changes.
func (e rowEdit) write(tx *meter) error {
	old, err := e.replaced(tx)
	for i := 0; i < len(e.rows) && err == nil; i++ {
		r := e.rows[i]
		before, existed := old[string(r.key)]
		delete(old, string(r.key))
		if !existed {
			err = e.put(tx, r, 0)
		} else if !bytes.Equal(before, withReferences(r.data, r.parts)) {
			err = e.put(tx, r, len(r.key)+len(before))
		}
	}
	for _, k := range slices.Sorted(maps.Keys(old)) {
		if err == nil {
			err = tx.remove(kv.States, []byte(k), len(k)+len(old[k]))
		}
	}
	return err
}

// replaced reads the rows that the edit overwrites or drops.
func (e rowEdit) replaced(tx kv.Tx) (map[string][]byte, error) {
	old := map[string][]byte{}
	within := kv.Range{Prefix: e.thread, From: e.from}
	if !e.allValues {
		within.Prefix = rowPrefix(e.thread, messageRow)
	}
	err := tx.Scan(kv.States, within, func(k, stored []byte) bool {
		old[string(k)] = stored
		return true
	})
	if err != nil || e.allValues {
		return old, err
	}
	var keys [][]byte
	for _, r := range e.rows {
		if r.key[len(e.thread)] != messageRow {
			keys = append(keys, r.key)
		}
	}
	return old, tx.GetAll(kv.States, keys, func(i int, stored []byte) bool {
		old[string(keys[i])] = stored
		return true
	})
}

// put refers only to blobs that the log has made. A row is overwritten, so a blob of its own would be left behind.
func (e rowEdit) put(tx *meter, r row, oldSize int) error {
	var stored []part
	for _, p := range r.parts {
		found, err := tx.Has(blobs, blobKey(e.thread, p.digest))
		if err != nil {
			return err
		}
		if found {
			stored = append(stored, p)
		}
	}
	return tx.replace(kv.States, r.key, oldSize, withReferences(r.data, stored))
}
