package boltdb

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	bolt "go.etcd.io/bbolt"

	"github.com/deerflow-wasm/deerflow/internal/store/kv"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func openAt(t testing.TB, path string) *DB {
	t.Helper()
	d, err := Open(path)
	check(t, err)
	t.Cleanup(func() { d.Close() })
	return d
}

// abandon leaves the file as a kill would.
func abandon(t testing.TB, d *DB) {
	d.closed = true
	check(t, d.bolt.Close())
}

func contentOf(t testing.TB, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(path)
	check(t, err)
	return content
}

func stat(t testing.TB, path string) os.FileInfo {
	t.Helper()
	info, err := os.Stat(path)
	check(t, err)
	return info
}

// fill gives an owner n records in each kind of table, whose keys and values all hold their name.
func fill(t testing.TB, d *DB, owner string, n, most int) {
	t.Helper()
	sizes := rand.New(rand.NewPCG(1, uint64(n)))
	check(t, d.Update(context.Background(), nil, func(tx kv.Tx) (err error) {
		for i := range n {
			value := bytes.Repeat([]byte(owner), 1+sizes.IntN(1+most>>(i%4*2))/len(owner))
			err = errors.Join(err, tx.Put(numbers, fmt.Append(nil, owner, i), value),
				tx.Put(kv.Checkpoints, binary.BigEndian.AppendUint64(fmt.Append(nil, owner, i%3), uint64(i/3)), value))
		}
		return err
	}))
}

func remove(t testing.TB, d *DB, owner string) {
	t.Helper()
	check(t, d.Update(context.Background(), nil, func(tx kv.Tx) error {
		return errors.Join(tx.Clear(numbers, []byte(owner)), tx.Clear(kv.Checkpoints, []byte(owner)))
	}))
}

// records gives every value by its table's name, a slash and its key.
func records(d *DB) (map[string]string, error) {
	all := map[string]string{}
	return all, d.Snapshot(context.Background(), func(tx kv.Tx) (err error) {
		for _, table := range []kv.Table{numbers, kv.Checkpoints} {
			err = errors.Join(err, tx.Scan(table, kv.Range{}, func(k, value []byte) bool {
				all[string(table)+"/"+string(k)] = string(value)
				return true
			}))
		}
		return err
	})
}

// expectWhole also has bbolt check that every page is either in use or free.
func expectWhole(t testing.TB, d *DB, want map[string]string) {
	t.Helper()
	if got, err := records(d); err != nil || !maps.Equal(got, want) {
		t.Fatalf("%d records differ from the %d that were stored (%v)", len(got), len(want), err)
	}
	check(t, d.bolt.View(func(t *bolt.Tx) error { return <-t.Check() }))
}

// expectGone searches the whole folder.
func expectGone(t testing.TB, path, text string) {
	t.Helper()
	entries, err := os.ReadDir(filepath.Dir(path))
	check(t, err)
	if found := bytes.Count(contentOf(t, path), []byte(text)); found > 0 || len(entries) != 1 {
		t.Errorf("%q is in the file %d times, and the folder has %v", text, found, entries)
	}
}

// killedAfterADeletion makes a file in which "leaver" had n records, and "keeper" still has.
func killedAfterADeletion(t testing.TB, kept, n int) (path string, want map[string]string) {
	path = filepath.Join(t.TempDir(), "test.db")
	d := openAt(t, path)
	fill(t, d, "leaver", n, 40_000)
	fill(t, d, "keeper", kept, 40_000)
	check(t, d.Update(context.Background(), nil, func(tx kv.Tx) error { return tx.Put(numbers, []byte("fact"), []byte("leaver's old fact")) }))
	check(t, d.Update(context.Background(), nil, func(tx kv.Tx) error { return tx.Put(numbers, []byte("fact"), []byte("new")) }))
	remove(t, d, "leaver")
	want, err := records(d)
	check(t, err)
	abandon(t, d)
	if !bytes.Contains(contentOf(t, path), []byte("leaver")) {
		t.Fatal("there is nothing to clean")
	}
	return path, want
}

func TestCleaningErasesWhatWasDeletedAndCopiesOnlyForAGain(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		kept, deleted int
		copies        bool
	}{{200, 20, true}, {1500, 20, false}, {1500, 400, true}} {
		path, want := killedAfterADeletion(t, c.kept, c.deleted)
		before := stat(t, path)
		check(t, os.WriteFile(path+draftInfix+"1", []byte("leaver"), 0o600))
		d := openAt(t, path)
		check(t, d.Clean(t.Context()))
		expectGone(t, path, "leaver")
		expectWhole(t, d, want)
		after := stat(t, path)
		if copied := !os.SameFile(before, after); copied != c.copies || after.Size() >= before.Size() {
			t.Errorf("%+v: copied: %v; from %d to %d bytes", c, copied, before.Size(), after.Size())
		}
		if _, err := Open(path); !errors.Is(err, ErrLocked) {
			t.Errorf("%+v: a second open: %v", c, err)
		}
		check(t, d.Close())
		check(t, openAt(t, path).Clean(t.Context()))
		if !os.SameFile(after, stat(t, path)) {
			t.Errorf("%+v: the next start copied it again", c)
		}
	}
}

func TestClosingErasesWhatWasDeleted(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "test.db")
	d := openAt(t, path)
	// The keys of a deep tree's branches must go too.
	for _, owner := range []string{"a-keeper", "leaver", "z-keeper"} {
		fill(t, d, owner+strings.Repeat(".", 200), 600, 100)
	}
	remove(t, d, "leaver")
	want, err := records(d)
	check(t, errors.Join(err, d.Close()))
	expectGone(t, path, "leaver")
	expectWhole(t, openAt(t, path), want)
}

func TestWritingZerosSparesWhatIsAround(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	want := bytes.Repeat([]byte("x"), 3<<20)
	check(t, os.WriteFile(path, want, 0o600))
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	check(t, err)
	check(t, errors.Join(writeZeros(file, 4096, 2<<20+512), file.Close()))
	if clear(want[4096:][:2<<20+512]); !bytes.Equal(contentOf(t, path), want) {
		t.Error("other bytes were erased than those asked for")
	}
}

func TestAFileWithoutChecksumsWorksAndGetsThem(t *testing.T) {
	path := filepath.Join(t.TempDir(), "test.db")
	old, err := bolt.Open(path, 0o600, nil)
	check(t, err)
	check(t, errors.Join(old.Update(func(t *bolt.Tx) error {
		b, _ := t.CreateBucket([]byte(numbers))
		return b.Put([]byte("old"), []byte("1"))
	}), old.Close()))
	d := openAt(t, path)
	check(t, d.Update(t.Context(), nil, func(tx kv.Tx) error {
		return errors.Join(putNumber(tx, "new", 2), tx.Put(plain, []byte("format"), []byte("7")))
	}))
	want := map[string]string{"numbers/old": "1", "numbers/new": "2"}
	expectWhole(t, d, want)
	check(t, d.Clean(t.Context()))
	expectWhole(t, d, want)
	check(t, d.bolt.View(func(t *bolt.Tx) error {
		if t.Bucket([]byte(numbers)).Sequence() != withSums || string(t.Bucket([]byte(plain)).Get([]byte("format"))) != "7" {
			return errors.New("the wrong tables have checksums")
		}
		return nil
	}))
}

// Each holder counts itself, and leaves enough garbage for the next to replace the file.
func TestTheLockHoldsWhileTheFileIsMadeAndReplaced(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "test.db")
	var holders, turns atomic.Int32
	var all sync.WaitGroup
	for range 4 {
		all.Go(func() {
			for turns.Load() < 15 && !t.Failed() {
				d, err := Open(path)
				if errors.Is(err, ErrLocked) {
					time.Sleep(rand.N(time.Millisecond))
					continue
				} else if err != nil {
					t.Error(err)
					return
				}
				if holders.Add(1) != 1 {
					t.Error("two hold the file")
				}
				err = errors.Join(d.Clean(t.Context()),
					d.Update(t.Context(), nil, func(tx kv.Tx) error { return tx.Put(kv.Table("junk"), []byte("k"), make([]byte, 2*leastGain)) }),
					d.Update(t.Context(), nil, func(tx kv.Tx) error { return errors.Join(tx.Clear("junk", nil), putNumber(tx, turns.Add(1), 0)) }))
				holders.Add(-1)
				if err := errors.Join(err, d.Close()); err != nil {
					t.Error(err)
				}
			}
		})
	}
	all.Wait()
	if got := allNumbers(t, openAt(t, path)); len(got) != int(turns.Load()) {
		t.Errorf("%d of %d writes are left", len(got), turns.Load())
	}
}

// Without headroom, the first write that outgrows the map waits for the snapshot, and this never ends.
func TestTheFileGrowsWhileASnapshotIsOpen(t *testing.T) {
	t.Parallel()
	d := open(t)
	check(t, d.Snapshot(t.Context(), func(old kv.Tx) error {
		done := make(chan error, 1)
		go func() {
			var err error
			for i := range 6 {
				err = errors.Join(err, d.Ping(t.Context()),
					d.Update(t.Context(), nil, func(tx kv.Tx) error { return tx.Put(kv.Table(fmt.Sprint(i)), []byte("k"), make([]byte, 3<<20)) }))
			}
			done <- err
		}()
		select {
		case err := <-done:
			if seen, _ := old.Has("0", []byte("k")); seen {
				t.Error("the snapshot has changed")
			}
			return err
		case <-time.After(2 * time.Minute):
			return errors.New("writes wait for the snapshot")
		}
	}))
}
