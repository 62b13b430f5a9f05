package boltdb

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/deerflow-wasm/deerflow/internal/store/kv"
	"github.com/deerflow-wasm/deerflow/internal/store/record"
)

func expectDamage(t *testing.T, what string, err error) {
	t.Helper()
	if !errors.Is(err, record.ErrDamaged) || !errors.Is(err, record.ErrUnavailable) || !strings.Contains(err.Error(), "restore a backup") {
		t.Fatalf("%s: got %v, want damage", what, err)
	}
}

// Each use gives the right records or names the damage, whenever the page was lost.
func TestAnyZeroedPageIsHarmlessOrNamed(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "test.db")
	d := openAt(t, path)
	fill(t, d, "leaver", 3, 100)
	fill(t, d, "keeper", 24, 14_000)
	remove(t, d, "leaver")
	want, err := records(d)
	check(t, err)
	l, err := d.layout()
	check(t, err)
	abandon(t, d)
	whole := contentOf(t, path)[:l.used()]

	readAll := func(d *DB) error {
		got, err := records(d)
		if err == nil && !maps.Equal(got, want) {
			err = errors.New("the records are wrong")
		}
		return err
	}
	uses := map[string]func(*DB) error{
		"a backup": readAll,
		"cleaning": func(d *DB) error { return errors.Join(d.compact(t.Context(), 0), d.Clean(t.Context())) },
		"reads": func(d *DB) (wrong error) {
			for name, value := range want { // Each is read alone, so that no other can find the damage for it.
				table, key, _ := strings.Cut(name, "/")
				err := d.View(t.Context(), func(tx kv.Tx) error {
					got, found, _ := tx.Get(kv.Table(table), []byte(key))
					if !found || string(got) != value {
						t.Errorf("%q is wrong", name)
					}
					return nil
				})
				wrong = errors.Join(wrong, err)
			}
			return wrong
		},
		"a deletion": func(d *DB) error {
			return d.Update(t.Context(), nil, func(tx kv.Tx) error { return errors.Join(tx.Clear(numbers, nil), tx.Clear(kv.Checkpoints, nil)) })
		},
	}
	named := map[string]int{}
	for page := range int64(l.newer.Pages) {
		damaged := bytes.Clone(whole)
		clear(damaged[page*l.pageSize:][:l.pageSize])
		for use, do := range uses {
			for _, whileOpen := range []bool{false, true} {
				what := fmt.Sprintf("page %d, %s, lost while open: %v", page, use, whileOpen)
				check(t, os.WriteFile(path, map[bool][]byte{false: damaged, true: whole}[whileOpen], 0o600))
				d, err := Open(path)
				if err == nil {
					d.bolt.NoSync = true
					d.committed.Store(int64(l.newer.Revision))
					if whileOpen {
						_, err := d.file.WriteAt(make([]byte, l.pageSize), page*l.pageSize)
						check(t, err)
					}
					if err = do(d); err != nil {
						expectDamage(t, what, d.Ping(t.Context()))
						expectDamage(t, what, d.Update(t.Context(), nil, func(tx kv.Tx) error { return putNumber(tx, 1, 1) }))
					} else if use == "cleaning" {
						check(t, readAll(d))
					}
					d.committed.Store(0)
					check(t, d.Close())
				}
				if err != nil {
					named[use]++
					expectDamage(t, what, err)
					if now := contentOf(t, path); !bytes.Equal(now, damaged) && (use != "cleaning" || !whileOpen) {
						t.Fatalf("%s: the damaged file was changed", what)
					}
				}
			}
		}
	}
	if inUse := int(l.newer.Pages) - len(l.free); named["a backup"] < inUse {
		t.Errorf("of %d pages in use, damage was named for %v", inUse, named)
	}
}

func TestRecordsAreSalvagedFromAFileWithNoFreelistOrOneHeader(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "test.db")
	d := openAt(t, path)
	fill(t, d, "keeper", 20, 9000)
	want, err := records(d)
	check(t, errors.Join(err, d.scrub()))
	l, err := d.layout()
	check(t, errors.Join(err, d.Close()))
	whole := contentOf(t, path)
	for _, page := range []int64{0, 1, int64(l.newer.Freelist)} {
		damaged := bytes.Clone(whole)
		clear(damaged[page*l.pageSize:][:l.pageSize])
		check(t, os.WriteFile(path, damaged, 0o600))
		if _, err := Open(path); err == nil || !strings.Contains(err.Error(), "`deerflow backup`") {
			t.Errorf("page %d: %v", page, err)
		}
		d, err := Salvage(path)
		check(t, err)
		if got, err := records(d); err != nil || !maps.Equal(got, want) {
			t.Errorf("page %d: %d of %d records (%v)", page, len(got), len(want), err)
		}
		check(t, d.Close())
	}
}

func TestAnEmptyFileIsNotANewDatabase(t *testing.T) {
	path := filepath.Join(t.TempDir(), "test.db")
	check(t, os.WriteFile(path, nil, 0o600))
	_, err := Open(path)
	if expectDamage(t, "opening", err); stat(t, path).Size() != 0 {
		t.Error("the file was written")
	}
}

func TestACallersPanicIsNotTakenForDamage(t *testing.T) {
	d := open(t)
	var missing *int
	bug := func(tx kv.Tx) error {
		return tx.Scan(numbers, kv.Range{}, func(_, _ []byte) bool { return *missing == 0 })
	}
	fill(t, d, "keeper", 1, 1)
	if err := d.Update(t.Context(), nil, bug); err == nil || errors.Is(err, record.ErrDamaged) {
		t.Errorf("a write: %v", err)
	}
	defer func() {
		if p, err := recover(), d.Ping(t.Context()); p == nil || err != nil {
			t.Errorf("a read: panicked with %v, and then %v", p, err)
		}
	}()
	_ = d.View(t.Context(), bug)
}

func TestOpenOutwaitsAReaderThatIsLeaving(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "test.db")
	check(t, openAt(t, path).Close())
	reader, err := Salvage(path)
	check(t, err)
	time.AfterFunc(20*time.Millisecond, func() { _ = reader.Close() })
	openAt(t, path)
}
