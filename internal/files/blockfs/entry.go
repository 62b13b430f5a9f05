package blockfs

import (
	"bytes"
	"encoding/binary"
	"io/fs"
	"strings"
	"syscall"
	"time"
)

// entry is a name in a folder.
type entry struct {
	parent *node
	name   string
	node   *node  // nil if nothing has the name
	stored []byte // nil if the backend has nothing under it
}

// node is a file or a folder. It keeps its inode, and so its blocks or entries, when it is renamed.
type node struct {
	entry    *entry // nil for the root, and once it is removed
	inode    uint64
	isDir    bool
	isNew    bool // The backend has nothing of it.
	size     int64
	modified int64 // in Unix nanoseconds
	opens    int

	children map[string]*entry
	listed   bool // All of a folder's entries are in children.

	// storedSize is the file's size in the backend, and intact how much of that was never cut off.
	storedSize, intact int64
	dirty              map[int64][]byte
}

const encodedSize = 1 + 3*8

func (n *node) encode() []byte {
	if n == nil {
		return nil
	}
	value := make([]byte, 1, encodedSize)
	if n.isDir {
		value[0] = 1
	}
	for _, number := range []uint64{n.inode, uint64(n.size), uint64(n.modified)} {
		value = binary.BigEndian.AppendUint64(value, number)
	}
	return value
}

func (n *node) entryPrefix() string {
	return string(binary.BigEndian.AppendUint64([]byte("e"), n.inode))
}

func (e *entry) key() string { return e.parent.entryPrefix() + e.name }

func (e *entry) cost() int64 { return int64(len(e.name)) + entryOverhead }

func (n *node) hasNoChild() bool {
	for _, e := range n.children {
		if e.node != nil {
			return false
		}
	}
	return true
}

// remember adds to a folder's children the entry that the backend has, or lacks, under a name.
func (f *FS) remember(dir *node, name string, stored []byte) (*entry, error) {
	e := &entry{parent: dir, name: name, stored: stored}
	if stored != nil {
		if len(stored) != encodedSize {
			return nil, f.refuse(ErrDamaged)
		}
		number := func(i int) uint64 { return binary.BigEndian.Uint64(stored[1+8*i:]) }
		size := int64(number(1))
		e.node = &node{
			entry: e, isDir: stored[0] == 1, inode: number(0), modified: int64(number(2)), size: size, storedSize: size, intact: size,
		}
	}
	return e, f.attach(e)
}

func (f *FS) attach(e *entry) error {
	if e.parent.children[e.name] == e {
		return nil
	}
	if err := f.hold(entryMemory + int64(len(e.name))); err != nil {
		return err
	}
	if e.parent.children == nil {
		e.parent.children = map[string]*entry{}
	}
	e.name = strings.Clone(e.name) // It is a part of a longer path.
	e.parent.children[e.name] = e
	return nil
}

// child gives the entry of a name. If nothing has the name, the entry may not be attached to the folder yet.
func (f *FS) child(dir *node, name string) (*entry, error) {
	if e := dir.children[name]; e != nil {
		return e, nil
	}
	e := &entry{parent: dir, name: name}
	if dir.isNew || dir.listed {
		return e, nil
	}
	stored, err := f.backend.Get(e.key())
	if err != nil {
		return nil, err
	}
	if stored == nil {
		if f.misses == maxCachedMisses {
			return e, nil
		}
		f.misses++
	}
	return f.remember(dir, name, stored)
}

// list reads all of a folder's entries into its children.
func (f *FS) list(dir *node) error {
	if dir.isNew || dir.listed {
		return nil
	}
	// Reserving memory may wait, so it is left until the backend is done.
	var stored []Change
	prefix := dir.entryPrefix()
	err := f.backend.Scan(prefix, func(key string, value []byte) {
		if name := key[len(prefix):]; dir.children[name] == nil {
			stored = append(stored, Change{name, bytes.Clone(value)})
		}
	})
	for i := 0; err == nil && i < len(stored); i++ {
		_, err = f.remember(dir, stored[i].Key, stored[i].Value)
	}
	dir.listed = err == nil
	return err
}

// find gives the entry of a path, whose folder must exist. The root's entry has no parent.
// A path that ends in a slash can't name a file.
func (f *FS) find(path string) (*entry, error) {
	e := &entry{node: f.root}
	for name := range strings.SplitSeq(path, "/") {
		switch {
		case name == "" || name == ".":
			continue
		case name == ".." || strings.Contains(name, "\x00"):
			return nil, syscall.EINVAL
		case e.node == nil:
			return nil, syscall.ENOENT
		case !e.node.isDir:
			return nil, syscall.ENOTDIR
		case len(name) > maxName:
			return nil, syscall.ENAMETOOLONG
		}
		var err error
		e, err = f.child(e.node, name)
		if err != nil {
			return nil, err
		}
	}
	if strings.HasSuffix(path, "/") && e.node != nil && !e.node.isDir {
		return nil, syscall.ENOTDIR
	}
	return e, nil
}

// existing is find for a path that must name something.
func (f *FS) existing(path string) (*entry, error) {
	e, err := f.find(path)
	if err == nil && e.node == nil {
		return nil, syscall.ENOENT
	}
	return e, err
}

// Info describes a file or a folder. A folder's time is that of its making.
type Info struct {
	Name     string
	Inode    uint64
	IsDir    bool
	Size     int64
	Modified time.Time
}

// Mode gives the kind, with the permissions that everything has.
func (i Info) Mode() fs.FileMode {
	if i.IsDir {
		return fs.ModeDir | 0o700
	}
	return 0o600
}

func (n *node) info() Info {
	info := Info{Inode: n.inode, IsDir: n.isDir, Size: n.size, Modified: time.Unix(0, n.modified)}
	if n.entry != nil {
		info.Name = n.entry.name
	}
	return info
}
