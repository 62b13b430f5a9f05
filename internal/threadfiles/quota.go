package threadfiles

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"

	"github.com/dustin/go-humanize"
)

// DefaultQuota is the size, in bytes, that a thread's folder may reach.
const DefaultQuota = 1 << 30

// WithQuota returns the same files, with another quota than DefaultQuota unless bytes is 0.
func (t Thread) WithQuota(bytes int64) Thread {
	t.quota = bytes
	return t
}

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
	if quota := cmp.Or(t.quota, DefaultQuota); bytes > quota {
		return fmt.Errorf("the conversation's files would be over their limit of %s; delete some", humanize.IBytes(uint64(quota)))
	}
	return nil
}
