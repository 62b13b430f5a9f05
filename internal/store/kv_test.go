package store

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/deerflow-wasm/deerflow/internal/store/kv"
)

func TestATableBehavesAsASortedMap(t *testing.T) {
	errAbandoned := errors.New("abandoned")
	onEachDatabase(t, func(t *testing.T, d database) {
		db, stored := d.open().db, map[string]string{}
		rapid.Check(t, func(t *rapid.T) {
			text := func(least, most int) *rapid.Generator[[]byte] {
				return rapid.SliceOfN(rapid.SampledFrom([]byte{0, 'a', 0xff}), least, most)
			}
			model, commits := maps.Clone(stored), rapid.Bool().Draw(t, "commits")
			steps := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) tableStep {
				return tableStep{
					rapid.SampledFrom([]string{"put", "put", "put", "get", "get all", "size", "scan", "delete", "clear"}).Draw(t, "verb"),
					text(1, 3).Draw(t, "key"), text(0, 2).Draw(t, "other"), rapid.IntRange(0, 3).Draw(t, "limit"),
				}
			}), 1, 12).Draw(t, "steps")
			err := db.Update(t.Context(), nil, func(tx kv.Tx) error {
				for _, step := range steps {
					if err := step.apply(tx, model); err != nil {
						return err
					}
				}
				if !commits {
					return errAbandoned
				}
				return nil
			})
			if err == nil {
				stored = model
			} else if commits || !errors.Is(err, errAbandoned) {
				t.Fatal(err)
			}
			if err := db.View(t.Context(), func(tx kv.Tx) error { return tableStep{Verb: "scan"}.apply(tx, stored) }); err != nil {
				t.Fatal(err)
			}
		})
	})
}

type tableStep struct {
	Verb       string
	Key, Other []byte
	Limit      int
}

// apply takes the step in tx and in model, and fails if they differ.
func (s tableStep) apply(tx kv.Tx, model map[string]string) error {
	switch s.Verb {
	case "put":
		model[string(s.Key)] = string(s.Other)
		return tx.Put(memories, s.Key, s.Other)
	case "delete":
		delete(model, string(s.Key))
		return tx.Delete(memories, s.Key)
	case "clear":
		maps.DeleteFunc(model, func(k, _ string) bool { return strings.HasPrefix(k, string(s.Key)) })
		return tx.Clear(memories, s.Key)
	case "get":
		want, there := model[string(s.Key)]
		got, found, err := tx.Get(memories, s.Key)
		if err == nil && (string(got) != want || found != there) {
			err = fmt.Errorf("get %q: %q, %v; want %q, %v", s.Key, got, found, want, there)
		}
		return err
	case "get all":
		return s.getAll(tx, model)
	case "size":
		var want int64
		for k, value := range model {
			if strings.HasPrefix(k, string(s.Other)) {
				want += int64(len(k) + len(value))
			}
		}
		got, err := tx.Size(memories, s.Other)
		if err == nil && got != want {
			err = fmt.Errorf("size of %q: %d, want %d", s.Other, got, want)
		}
		return err
	}
	var got, want []string
	for _, k := range slices.Sorted(maps.Keys(model)) {
		if strings.HasPrefix(k, string(s.Other)) && k >= string(s.Key) && (s.Limit == 0 || len(want) < s.Limit) {
			want = append(want, k+"="+model[k])
		}
	}
	err := tx.Scan(memories, kv.Range{Prefix: s.Other, From: s.Key, Limit: s.Limit}, func(k, value []byte) bool {
		got = append(got, string(k)+"="+string(value))
		return true
	})
	if err == nil && !slices.Equal(got, want) {
		err = fmt.Errorf("scan: %q, want %q", got, want)
	}
	return err
}

func (s tableStep) getAll(tx kv.Tx, model map[string]string) error {
	keys := [][]byte{s.Key, {'a'}, {0}, s.Key}
	var got, want []string
	for i, k := range keys {
		if value, there := model[string(k)]; there {
			want = append(want, fmt.Sprint(i, "=", value))
		}
	}
	err := tx.GetAll(memories, keys, func(i int, value []byte) bool {
		got = append(got, fmt.Sprint(i, "=", string(value)))
		return true
	})
	if err == nil && !slices.Equal(got, want) {
		err = fmt.Errorf("get all: %q, want %q", got, want)
	}
	return err
}

func TestAScanOfManyOrLargeRowsMissesNone(t *testing.T) {
	const rows = 2500
	valueOf := func(i int) []byte {
		if i%1000 > 996 {
			return bytes.Repeat([]byte{byte(i)}, 1500<<10)
		}
		return make([]byte, i%3)
	}
	onEachDatabase(t, func(t *testing.T, d database) {
		db := d.open().db
		noError(t, db.Update(t.Context(), nil, func(tx kv.Tx) (err error) {
			for i := range rows {
				err = errors.Join(err, tx.Put(memories, fmt.Appendf(nil, "%04d", i), valueOf(i)))
			}
			return err
		}))
		keys, found := make([][]byte, rows+1), 0
		for i := range keys {
			keys[i] = fmt.Appendf(nil, "%04d", rows-i) // the first is missing
		}
		noError(t, db.View(t.Context(), func(tx kv.Tx) error {
			return tx.GetAll(memories, keys, func(i int, value []byte) bool {
				found++
				return i == found && bytes.Equal(value, valueOf(rows-i))
			})
		}))
		if found != rows {
			t.Errorf("getting them all went wrong at row %d", found)
		}
		for limit, want := range map[int]int{0: rows, 999: 999, 2100: 2100} {
			seen := 0
			noError(t, db.View(t.Context(), func(tx kv.Tx) error {
				return tx.Scan(memories, kv.Range{Limit: limit}, func(k, value []byte) bool {
					seen++
					return string(k) == fmt.Sprintf("%04d", seen-1) && bytes.Equal(value, valueOf(seen-1))
				})
			}))
			if seen != want {
				t.Errorf("with limit %d the scan went wrong at row %d of %d", limit, seen, want)
			}
		}
	})
}
