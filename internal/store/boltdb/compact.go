package boltdb

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"

	bolt "go.etcd.io/bbolt"

	"github.com/deerflow-wasm/deerflow/internal/files/diskroom"
	"github.com/deerflow-wasm/deerflow/internal/store/kv"
)

const (
	// A file is copied to win leastGain, if it has no more than smallFile of records.
	// A larger one is copied to win an eighth of them, so the cost follows what was deleted.
	leastGain = 64 << 10
	smallFile = 16 << 20

	// A copy commits whenever it has gathered this much.
	copyRows  = 5000
	copyBytes = 8 << 20
)

// compacted is a bucket with no keys. Its sequence number is the free space that the
// last compaction left, which another would not win back.
var compacted = []byte("compacted")

// ErrClosed means that Clean could not open the file again, which only Windows makes it do.
var ErrClosed = errors.New("the database could not be opened again")

// Clean erases what was deleted or overwritten, and makes the file smaller if that is
// worth a copy. It must be called before d is shared. Whatever fails or is cut short, no
// record is lost, and d can still be used unless the error wraps ErrClosed.
func (d *DB) Clean(ctx context.Context) error {
	scrubbed := d.scrub()
	l, err := d.layout()
	if err != nil {
		return err
	}
	var worthIt bool
	live := l.used() - l.idle()
	err = d.within(false, func(t *bolt.Tx) error {
		gain := l.idle()
		if b := t.Bucket(compacted); b != nil {
			gain -= int64(b.Sequence())
		}
		worthIt = gain >= leastGain && (live <= smallFile || gain >= live/8)
		return t.ForEach(func(name []byte, b *bolt.Bucket) error {
			_, first := b.Cursor().First() // which is nil in a bucket of buckets
			worthIt = worthIt || first != nil && b.Sequence() != withSums && kv.Table(name) != plain
			return nil
		})
	})
	if err != nil || !worthIt {
		return cmp.Or(err, scrubbed)
	}
	free, unknown := diskroom.Free(filepath.Dir(d.path))
	if need := live + live/8; unknown == nil && free < need {
		return errors.Join(scrubbed, fmt.Errorf("%s was not compacted, since that takes %d MiB of free disk space", d.path, need>>20+1))
	}
	if err := d.compact(ctx, live); err != nil {
		return errors.Join(scrubbed, fmt.Errorf("compacting: %w", err))
	}
	return d.scrub()
}

// compact puts a copy of the records in the file's place.
func (d *DB) compact(ctx context.Context, live int64) error {
	name, err := draft(d.path, func(to handle) error {
		info, err := d.file.Stat()
		if err != nil {
			return err
		}
		if err := errors.Join(copyOwner(to.file, info), to.file.Chmod(info.Mode().Perm())); err != nil {
			return err
		}
		return d.within(false, func(from *bolt.Tx) error { return copyAll(ctx, from, to.bolt) })
	})
	if err != nil {
		return err
	}
	defer os.Remove(name)
	if runtime.GOOS == "windows" { // where no open file can be renamed or replaced
		renamed := errors.Join(d.bolt.Close(), replace(name, d.path))
		d.committed.Store(0)
		if err := d.hold(live); err != nil {
			return fmt.Errorf("%w: %w", ErrClosed, err)
		}
		return renamed
	}
	next, err := openForWriting(name, live)
	if err != nil {
		return err
	}
	if err := replace(name, d.path); err != nil {
		return errors.Join(err, next.bolt.Close())
	}
	old := d.bolt
	d.handle = next
	d.committed.Store(0)
	return old.Close()
}

// copyAll checks every record on its way.
func copyAll(ctx context.Context, from *bolt.Tx, to *bolt.DB) error {
	err := from.ForEach(func(name []byte, _ *bolt.Bucket) (failure error) {
		table := kv.Table(name)
		var batch [][2][]byte
		size := 0
		flush := func(t *bolt.Tx) error {
			for _, row := range batch {
				if err := (tx{t}).Put(table, row[0], row[1]); err != nil {
					return err
				}
			}
			if b := t.Bucket(name); b != nil {
				b.FillPercent = 1
			}
			batch, size = batch[:0], 0
			return ctx.Err()
		}
		err := tx{from}.Scan(table, kv.Range{}, func(key, value []byte) bool {
			batch, size = append(batch, [2][]byte{key, value}), size+len(key)+len(value)
			if size >= copyBytes || len(batch) == copyRows {
				failure = to.Update(flush)
			}
			return failure == nil
		})
		if err := cmp.Or(err, failure); err != nil {
			return err
		}
		return to.Update(flush)
	})
	if err != nil {
		return err
	}
	return to.Update(func(t *bolt.Tx) error {
		b, err := t.CreateBucket(compacted)
		if err != nil {
			return err
		}
		return b.SetSequence(uint64(to.Stats().FreeAlloc))
	})
}
