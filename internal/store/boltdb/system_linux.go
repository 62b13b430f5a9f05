package boltdb

import (
	"math"
	"os"

	"golang.org/x/sys/unix"
)

func punchHole(file *os.File, at, size int64) error {
	return unix.Fallocate(int(file.Fd()), unix.FALLOC_FL_PUNCH_HOLE|unix.FALLOC_FL_KEEP_SIZE, at, size)
}

// freeSpace is the room on a file's disk. If that is unknown, there is taken to be enough.
func freeSpace(file *os.File) int64 {
	var disk unix.Statfs_t
	if unix.Fstatfs(int(file.Fd()), &disk) != nil || disk.Blocks == 0 {
		return math.MaxInt64
	}
	return int64(min(float64(disk.Bavail)*float64(disk.Bsize), 1<<62))
}

// addressSpace is the most that this process may map.
func addressSpace() int64 {
	var limit unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_AS, &limit) != nil {
		return math.MaxInt64
	}
	return int64(min(limit.Cur, math.MaxInt64))
}
