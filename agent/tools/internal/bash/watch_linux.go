package bash

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/deerflow-wasm/deerflow/internal/contention/fair"
	"github.com/deerflow-wasm/deerflow/internal/files/diskroom"
	"github.com/deerflow-wasm/deerflow/internal/schema/wire/transcript"
)

// bounds are on all of a sandbox's processes together. Without control groups,
// which an ordinary user can't count on, the kernel bounds only each one. So the
// totals are sampled, and can be passed by what happens between two samples.
type bounds struct {
	processes           int
	memory, disk, files int64
}

func defaultBounds(disk int64) bounds {
	return bounds{processes: transcript.MaxProcesses, memory: 2 << 30, disk: disk, files: 50_000}
}

const (
	maxThreads     = 1024
	sampleInterval = 20 * time.Millisecond
	// leastMemory is what a sandbox holds of the budget before it is measured.
	leastMemory = 8 << 20
)

// watch repeats a check until it fails, and spends at most a fifth of its time on that.
func watch(ctx context.Context, check func() error, stop func(error)) {
	for pause := sampleInterval; ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
		began := time.Now()
		if err := check(); err != nil {
			stop(err)
			return
		}
		pause = min(max(sampleInterval, 4*time.Since(began)), time.Second)
	}
}

// processWatch reads the sandbox's own /proc, which lists its processes and no others.
type processWatch struct {
	first  int
	bounds bounds
	disk   *diskWatch
	blind  int // samples in a row that saw nothing

	memory  *fair.Hold
	counted int64 // the bytes that it has of the budget
}

func (w *processWatch) check() error {
	proc := fmt.Sprintf("/proc/%d/root/proc/", w.first)
	// Until bwrap has set the sandbox up, that path leads nowhere, or to the host's.
	ours, _ := os.Readlink(fmt.Sprintf("/proc/%d/ns/pid", w.first))
	seen, _ := os.Readlink(proc + "1/ns/pid")
	entries, err := os.ReadDir(proc)
	if err != nil || ours == "" || ours != seen {
		w.blind++
		if w.blind > int(10*time.Second/sampleInterval) {
			return errors.New("stopped, as the server can't watch the sandbox's processes")
		}
		return nil
	}
	w.blind = 0
	var pids []string
	for _, entry := range entries {
		if _, err := strconv.Atoi(entry.Name()); err == nil {
			pids = append(pids, entry.Name())
		}
	}
	if len(pids) > w.bounds.processes {
		return fmt.Errorf("stopped at the limit of %d processes", w.bounds.processes)
	}
	var threads, memory int64
	unlinked := map[uint64]int64{}
	for _, pid := range pids { // Any of them may have ended by now.
		status, _ := os.ReadFile(proc + pid + "/status")
		threads += statusField(status, "Threads")
		memory += (statusField(status, "RssAnon") + statusField(status, "RssShmem") + statusField(status, "VmSwap")) << 10
		addUnlinked(proc+pid+"/fd/", unlinked)
	}
	var held int64
	for _, size := range unlinked {
		held += size
	}
	w.disk.unlinked.Store(held)
	switch {
	case threads > maxThreads:
		return fmt.Errorf("stopped at the limit of %d threads", maxThreads)
	case memory > w.bounds.memory:
		return fmt.Errorf("stopped at the memory limit of %d MiB", w.bounds.memory>>20)
	}
	return w.count(max(memory, leastMemory))
}

// count keeps the budget in step with a sample. The memory is in use already, so it can't be waited for.
func (w *processWatch) count(memory int64) error {
	if memory <= w.counted {
		w.memory.Shrink(w.counted - memory)
	} else if !w.memory.TryGrow(memory - w.counted) {
		return fmt.Errorf("stopped at the memory limit: the server has no room for %d MiB now", memory>>20)
	}
	w.counted = memory
	return nil
}

func statusField(status []byte, name string) (n int64) {
	_, rest, _ := strings.Cut(string(status), "\n"+name+":")
	_, _ = fmt.Sscan(rest, &n) // A process that is ending lacks some.
	return n
}

// addUnlinked finds, by inode, the open files that have no name and still take room.
func addUnlinked(descriptors string, sizes map[uint64]int64) {
	entries, _ := os.ReadDir(descriptors)
	for _, entry := range entries {
		var stat syscall.Stat_t
		if syscall.Stat(descriptors+entry.Name(), &stat) == nil && stat.Mode&syscall.S_IFMT == syscall.S_IFREG && stat.Nlink == 0 {
			sizes[stat.Ino] = stat.Blocks * 512
		}
	}
}

// diskWatch measures a thread's folder. One that is over a bound already may stay
// so, or no command could clear it out.
type diskWatch struct {
	folder *os.Root
	bounds bounds
	most   usage
	// longest is the size that the kernel lets no file pass. In a full folder it is 0,
	// or each call could add what it writes before the first sample.
	longest  int64
	unlinked atomic.Int64
	// take asks for room in the user's account, which has counted the folder at taken bytes.
	take  func(bytes int64) error
	taken int64
}

type usage struct{ bytes, files, largest int64 }

func newDiskWatch(ctx context.Context, folder *os.Root, b bounds) *diskWatch {
	var before usage
	before.add(folder)
	w := &diskWatch{folder: folder, bounds: b, most: usage{bytes: max(b.disk-1, before.bytes), files: max(b.files, before.files)}}
	w.take, w.taken = func(bytes int64) error { return diskroom.Take(ctx, bytes) }, before.bytes
	if before.bytes < b.disk && w.take(1) == nil {
		w.longest = b.disk - before.bytes + before.largest
	}
	return w
}

func (w *diskWatch) check() error {
	now := usage{bytes: w.unlinked.Load()}
	switch now.add(w.folder); {
	case now.bytes > w.most.bytes:
		return fmt.Errorf("stopped at the limit of %d MiB in a conversation's files; delete some", w.bounds.disk>>20)
	case now.files > w.most.files:
		return fmt.Errorf("stopped at the limit of %d files in a conversation; delete some", w.bounds.files)
	}
	if err := w.take(now.bytes - w.taken); err != nil {
		return fmt.Errorf("stopped, as %w", err)
	}
	w.taken = max(w.taken, now.bytes)
	return nil
}

// add skips what goes away as it looks. It gives back to the owner a folder that
// a command has closed, or that would hide what is in it.
func (u *usage) add(folder *os.Root) {
	dir, err := folder.Open(".")
	if err != nil {
		return
	}
	names, _ := dir.Readdirnames(0)
	dir.Close()
	for _, name := range names {
		info, err := folder.Lstat(name)
		if err != nil {
			continue
		}
		u.files++
		if !info.IsDir() {
			u.bytes += max(info.Size(), info.Sys().(*syscall.Stat_t).Blocks*512)
			u.largest = max(u.largest, info.Size())
			continue
		}
		if readable := fs.FileMode(0o500); info.Mode()&readable != readable {
			_ = folder.Chmod(name, info.Mode().Perm()|readable)
		}
		if child, err := folder.OpenRoot(name); err == nil {
			u.add(child)
			child.Close()
		}
	}
}
