package threadfiles

import (
	"cmp"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/dustin/go-humanize"

	"github.com/deerflow-wasm/deerflow/internal/files/confine"
	"github.com/deerflow-wasm/deerflow/internal/files/diskroom"
)

// Quota is the size, in bytes, past which nothing is written to the thread's folder.
func (t Thread) Quota() int64 { return cmp.Or(t.quota, confine.DefaultFolderSize) }

// roomFor refuses to add that many bytes if the folder would then be over its quota.
func (t Thread) roomFor(bytes int64) error {
	if held, _ := t.measure(); held+bytes > t.Quota() {
		return fmt.Errorf("the conversation's files would be over their limit of %s; delete some", humanize.IBytes(uint64(t.Quota())))
	}
	return nil
}

// Size is what the thread's files count for in their user's account of the disk.
func (t Thread) Size() int64 {
	const given = 4 // user-data, and the three folders that every thread has
	bytes, entries := t.measure()
	return bytes + max(0, entries-given)*diskroom.PerEntry
}

func (t Thread) measure() (bytes, entries int64) {
	_ = filepath.WalkDir(t.HostDir(), func(_ string, entry fs.DirEntry, err error) error {
		if err != nil {
			return nil // most likely a file that a tool has just deleted
		}
		entries++
		if info, err := entry.Info(); err == nil && info.Mode().IsRegular() {
			bytes += info.Size()
		}
		return nil
	})
	return bytes, entries
}
