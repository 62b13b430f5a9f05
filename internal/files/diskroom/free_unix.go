//go:build unix

package diskroom

import "golang.org/x/sys/unix"

// Free returns the bytes that an ordinary user may still write on dir's volume.
func Free(dir string) (int64, error) {
	var volume unix.Statfs_t
	if err := unix.Statfs(dir, &volume); err != nil {
		return 0, err
	}
	if volume.Blocks == 0 { // a file system that has no size
		return 0, unix.ENOTSUP
	}
	return int64(min(volume.Bavail*uint64(volume.Bsize), 1<<56)), nil
}
