package threadfiles

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"

	"github.com/dustin/go-humanize"

	"github.com/deerflow-wasm/deerflow/internal/files/confine"
)

// Quota is the size, in bytes, past which nothing is written to the thread's folder.
func (t Thread) Quota() int64 { return cmp.Or(t.quota, confine.DefaultFolderSize) }

// roomFor refuses to add that many bytes if the folder would then be over its quota.
func (t Thread) roomFor(root *os.Root, bytes int64) error {
	_ = fs.WalkDir(root.FS(), ".", func(_ string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return nil // an error is most likely a file that a tool has just deleted
		}
		if info, err := entry.Info(); err == nil {
			bytes += info.Size()
		}
		return nil
	})
	if bytes > t.Quota() {
		return fmt.Errorf("the conversation's files would be over their limit of %s; delete some", humanize.IBytes(uint64(t.Quota())))
	}
	return nil
}
