// Package blockfs is a file system kept in ordered keys, as one call sees it. It reads only
// the entries and blocks that the call touches, and holds every change in memory until
// [FS.Changes] hands them over to be committed together.
//
// There are three kinds of key. Numbers in them are big-endian.
//
//	"s"                      the next inode, then the stamp
//	"e" folder's inode, name  an entry: its kind, inode, size and time of change
//	"b" file's inode, index   a block; what it lacks, up to the file's size, is zeros
//
// There are no links, owners or modes. Errors are syscall.Errno, or the backend's own.
package blockfs

import (
	"encoding/binary"
	"errors"
	"maps"
	"slices"
)

const (
	// BlockSize is the unit in which files are read and stored.
	BlockSize = 16 << 10
	// MaxChanged bounds the files and folders that one FS may make, change or remove.
	MaxChanged = 10_000

	maxName = 255
	// An entry counts toward the size as its name and entryOverhead, and a file as its length too.
	entryOverhead = 128
	// entryMemory is about what an entry takes in memory, besides its name.
	entryMemory = 384
	// The caches of what the call has only read are emptied, or stop growing, at these lengths.
	maxCachedBlocks = 64
	maxCachedMisses = 256

	superKey  = "s"
	rootInode = 1
)

var (
	// ErrFull means that the files would grow by more than the backend has room for.
	ErrFull = errors.New("the folder is full")
	// ErrTooManyChanges means that MaxChanged was reached.
	ErrTooManyChanges = errors.New("too many files and folders were changed")
	// ErrDamaged means that a stored key has a value that this package did not write.
	ErrDamaged = errors.New("a stored entry is damaged")
)

// Backend holds the stored keys, and sets the limits.
type Backend interface {
	// Get gives a stored value, which is not changed afterwards, or nil.
	Get(key string) ([]byte, error)
	// Scan calls yield for every stored key that has the prefix. The value is valid only during yield.
	Scan(prefix string, yield func(key string, value []byte)) error
	// Room gives the number of bytes by which the stored size may grow.
	Room() (int64, error)
	// Reserve is asked before the FS holds n more bytes of memory.
	Reserve(n int64) error
	// Refused is told of ErrFull, ErrTooManyChanges and ErrDamaged, which a guest sees only as a number.
	Refused(err error)
}

// FS is not safe for concurrent use.
type FS struct {
	backend Backend
	root    *node

	super   *superblock // nil until it is needed
	changed map[*entry]bool
	removed []*node // stored files whose blocks are to be deleted
	opened  map[*File]bool
	mutated bool

	growth     int64 // of the size that counts toward a quota
	held, peak int64 // bytes of memory, and the most that were reserved
	blocks     map[string][]byte
	misses     int
}

type superblock struct {
	next               uint64
	stamp, storedStamp string
}

// New gives the file system that a backend holds. It reads nothing yet.
func New(backend Backend) *FS {
	return &FS{
		backend: backend, root: &node{inode: rootInode, isDir: true},
		changed: map[*entry]bool{}, opened: map[*File]bool{}, blocks: map[string][]byte{},
	}
}

func (f *FS) loadSuper() error {
	if f.super != nil {
		return nil
	}
	value, err := f.backend.Get(superKey)
	switch {
	case err != nil:
		return err
	case value == nil:
		f.super = &superblock{next: rootInode + 1}
	case len(value) < 8:
		return f.refuse(ErrDamaged)
	default:
		next, stamp := binary.BigEndian.Uint64(value), string(value[8:])
		f.super = &superblock{next, stamp, stamp}
	}
	return nil
}

// Stamp gives a text that is kept with the files and is not among them. It is empty at first.
func (f *FS) Stamp() (string, error) {
	if err := f.loadSuper(); err != nil {
		return "", err
	}
	return f.super.stamp, nil
}

// SetStamp replaces that text.
func (f *FS) SetStamp(stamp string) error {
	if err := f.loadSuper(); err != nil {
		return err
	}
	f.super.stamp = stamp
	return nil
}

// Mutated reports whether anything was written, even if it was removed again.
func (f *FS) Mutated() bool { return f.mutated }

// OpenFiles counts the files and folders that are open.
func (f *FS) OpenFiles() int { return len(f.opened) }

// Growth is how much more the files count toward a quota than the stored ones. It may be negative.
func (f *FS) Growth() int64 { return f.growth }

// CloseAll closes every file, as the end of a process does, and so releases its locks too.
// WASI has no locks, so SQLite locks NAME by making the folder NAME.lock. Left behind,
// that would lock the database for ever.
func (f *FS) CloseAll() {
	for file := range f.opened {
		if e := file.node.entry; e != nil && !file.node.isDir {
			lock := e.parent.children[e.name+".lock"]
			if lock != nil && lock.stored == nil && lock.node != nil && lock.node.isDir && lock.node.hasNoChild() {
				f.unlink(lock)
			}
		}
		_ = file.Close() // It fails only for a file that is closed.
	}
}

// Change sets a key, or deletes it if Value is nil.
type Change struct {
	Key   string
	Value []byte
}

// Changes gives what would make the backend hold the files as they are now, in key order, with one
// change for each key. There is none for what was made and removed again.
func (f *FS) Changes() []Change {
	values := map[string][]byte{}
	for _, n := range f.removed {
		n.dropBlocks(values, 0)
	}
	usesNewInode := false
	for e := range f.changed {
		n := e.node
		if encoded := n.encode(); !slices.Equal(encoded, e.stored) {
			values[e.key()] = encoded
		}
		if n == nil {
			continue
		}
		usesNewInode = usesNewInode || n.isNew
		n.dropBlocks(values, n.intact)
		for index, block := range n.dirty {
			values[n.blockKey(index)] = block
		}
	}
	if s := f.super; s != nil && (usesNewInode || s.stamp != s.storedStamp) {
		values[superKey] = append(binary.BigEndian.AppendUint64(nil, s.next), s.stamp...)
	}
	changes := make([]Change, 0, len(values))
	for _, key := range slices.Sorted(maps.Keys(values)) {
		changes = append(changes, Change{key, values[key]})
	}
	return changes
}

func (f *FS) refuse(err error) error {
	f.backend.Refused(err)
	return err
}

// checkRoom refuses to let the size grow by n if that is too much. What shrinks is never refused.
func (f *FS) checkRoom(n int64) error {
	if n <= 0 {
		return nil
	}
	room, err := f.backend.Room()
	if err == nil && n > room-f.growth {
		return f.refuse(ErrFull)
	}
	return err
}

// hold counts n more bytes of memory, or fewer. What was reserved stays so, to be used again.
func (f *FS) hold(n int64) error {
	if more := f.held + n - f.peak; more > 0 {
		if err := f.backend.Reserve(more); err != nil {
			return err
		}
		f.peak += more
	}
	f.held += n
	return nil
}

// checkChange refuses to let the entries change if too many have. A nil entry is that of a removed file.
func (f *FS) checkChange(entries ...*entry) error {
	count := len(f.changed)
	for _, e := range entries {
		if e != nil && !f.changed[e] {
			count++
		}
	}
	if count > MaxChanged {
		return f.refuse(ErrTooManyChanges)
	}
	return nil
}
