package boltdb

import (
	"bytes"
	"errors"
	"os"
	"slices"

	bolt "go.etcd.io/bbolt"
)

// scrub erases every page that holds no record, in place. bbolt writes each page afresh,
// so all that was deleted or overwritten is on those pages. scrub needs no room on the
// disk, and may be cut short anywhere. No transaction may be open.
func (d *DB) scrub() error {
	l, err := d.layout()
	if err == nil && l.older.Root != l.newer.Root {
		// After an empty commit, the older header too needs nothing that is about to go.
		// On a full disk it fails, and the newer header stands alone until the next write.
		_ = d.run(true, (*bolt.Tx).Commit)
		l, err = d.layout()
	}
	if err != nil {
		return err
	}
	// A process that was killed may have left its last commit in the system's cache only.
	if err := d.file.Sync(); err != nil {
		return err
	}
	var olderList pageHeader // which holds only page numbers, and so may stay
	_ = read(l.from(l.older.Freelist), &olderList)
	free := slices.DeleteFunc(l.free, func(id uint64) bool {
		return olderList.ID == l.older.Freelist && olderList.Flags == freelistFlag &&
			olderList.ID <= id && id <= olderList.ID+uint64(olderList.Overflow)
	})
	for len(free) > 0 {
		n := 1
		for n < len(free) && free[n] == free[0]+uint64(n) {
			n++
		}
		if err := erase(d.file, int64(free[0])*l.pageSize, int64(n)*l.pageSize); err != nil {
			return err
		}
		free = free[n:]
	}
	// Past the last page is what a commit that failed has written.
	info, err := d.file.Stat()
	if err == nil && info.Size() > l.used() && d.file.Truncate(l.used()) != nil { // Windows can't cut a mapped file.
		err = erase(d.file, l.used(), info.Size()-l.used())
	}
	return errors.Join(err, d.file.Sync())
}

// layout may be called only while no transaction is open.
func (d *DB) layout() (l layout, err error) {
	if err := d.damaged(); err != nil {
		return l, err
	}
	err = d.run(false, func(t *bolt.Tx) (err error) {
		l, err = readLayout(d.file, t)
		return err
	})
	if errors.Is(err, errHeader) || errors.Is(err, errFreelist) {
		err = d.found(err.Error())
	}
	return l, err
}

// erase makes a part of a file read as zeros, and gives its space back where the system can.
func erase(file *os.File, at, size int64) error {
	if punchHole(file, at, size) == nil {
		return nil
	}
	return writeZeros(file, at, size)
}

// writeZeros writes only where there is something else, so it never fills a hole.
func writeZeros(file *os.File, at, size int64) error {
	const block = 4096
	var zeros [block]byte
	buffer := make([]byte, min(size, 256*block))
	for end := at + size; at < end; {
		part := buffer[:min(int64(len(buffer)), end-at)]
		if _, err := file.ReadAt(part, at); err != nil {
			return err
		}
		for old := range slices.Chunk(part, block) {
			if !bytes.Equal(old, zeros[:len(old)]) {
				if _, err := file.WriteAt(zeros[:len(old)], at); err != nil {
					return err
				}
			}
			at += int64(len(old))
		}
	}
	return nil
}
