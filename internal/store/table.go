package store

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/deerflow-wasm/deerflow/internal/store/kv"
	"github.com/deerflow-wasm/deerflow/internal/store/record"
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

// splitKey undoes key. It stops at the first bytes that key could not have made.
func splitKey(k []byte) (parts []string) {
	for {
		size, n := binary.Uvarint(k)
		if n <= 0 || size > uint64(len(k)-n) {
			return parts
		}
		parts, k = append(parts, string(k[n:][:size])), k[n:][size:]
	}
}

// A table holds JSON records, and is named by its value.
type table[T any] kv.Table

func (t table[T]) get(tx kv.Tx, k []byte) (none T, err error) {
	data, found, err := tx.Get(kv.Table(t), k)
	if err != nil || !found {
		return none, cmp.Or(err, record.ErrNotFound)
	}
	return t.decode(data)
}

// getOrZero is get for a record whose absence means zero.
func (t table[T]) getOrZero(tx kv.Tx, k []byte) (T, error) {
	v, err := t.get(tx, k)
	if errors.Is(err, record.ErrNotFound) {
		return v, nil
	}
	return v, err
}

// vacant gives otherwise if there is a record under k.
func (t table[T]) vacant(tx kv.Tx, k []byte, otherwise error) error {
	_, found, err := tx.Get(kv.Table(t), k)
	if found {
		return otherwise
	}
	return err
}

func (t table[T]) decode(data []byte) (T, error) {
	var v T
	if err := json.Unmarshal(data, &v); err != nil {
		return v, fmt.Errorf("damaged record in %s: %w", string(t), err)
	}
	return v, nil
}

func (t table[T]) put(tx kv.Tx, k []byte, v T) error {
	data, err := json.Marshal(v)
	if err != nil {
		return err
	}
	return tx.Put(kv.Table(t), k, data)
}

// list returns the records whose keys start with prefix.
func (t table[T]) list(tx kv.Tx, prefix []byte) (all []T, damage error) {
	err := tx.Scan(kv.Table(t), kv.Range{Prefix: prefix}, func(_, data []byte) bool {
		var v T
		v, damage = t.decode(data)
		all = append(all, v)
		return damage == nil
	})
	if err := cmp.Or(err, damage); err != nil {
		return nil, err
	}
	return all, nil
}

// remove deletes every record whose key starts with prefix: one, given a whole key.
func (t table[T]) remove(tx kv.Tx, prefix []byte) error { return tx.Clear(kv.Table(t), prefix) }

// holdsAny reports whether some key of t starts with prefix.
func holdsAny(tx kv.Tx, t kv.Table, prefix []byte) (found bool, err error) {
	err = tx.Scan(t, kv.Range{Prefix: prefix, Limit: 1}, func(_, _ []byte) bool {
		found = true
		return false
	})
	return found, err
}

// nextParts lists the parts that follow the given ones in the keys of t. It reads one record for each.
func nextParts(tx kv.Tx, t kv.Table, given ...string) (parts []string, err error) {
	within := kv.Range{Prefix: key(given...), Limit: 1}
	for found := true; found && err == nil; {
		found = false
		err = tx.Scan(t, within, func(k, _ []byte) bool {
			if all := splitKey(k); len(all) > len(given) {
				parts, found = append(parts, all[len(given)]), true
				within.From = append(key(all[:len(given)+1]...), bytes.Repeat([]byte{0xff}, 8)...)
			}
			return false
		})
	}
	return parts, err
}
