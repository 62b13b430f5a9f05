package blockfs

import (
	"os"
	"strings"
	"syscall"
	"time"
)

// Stat describes what a path names. Paths are relative to the root, which is ".".
func (f *FS) Stat(path string) (Info, error) {
	e, err := f.existing(path)
	if err != nil {
		return Info{}, err
	}
	return e.node.info(), nil
}

// OpenFile takes the flags of [os.OpenFile].
func (f *FS) OpenFile(path string, flag int) (*File, error) {
	e, err := f.find(path)
	if err != nil {
		return nil, err
	}
	file := &File{
		fs: f, appends: flag&os.O_APPEND != 0, readable: flag&os.O_WRONLY == 0, writable: flag&(os.O_WRONLY|os.O_RDWR) != 0,
	}
	creates := flag&os.O_CREATE != 0
	switch {
	case e.node == nil && !creates:
		err = syscall.ENOENT
	case e.node == nil && strings.HasSuffix(path, "/"):
		err = syscall.EISDIR
	case e.node == nil:
		err = f.create(e, false)
	case creates && flag&os.O_EXCL != 0:
		err = syscall.EEXIST
	case e.node.isDir && (file.writable || flag&(os.O_CREATE|os.O_TRUNC) != 0):
		err = syscall.EISDIR
	case flag&os.O_TRUNC != 0:
		err = f.truncate(e.node, 0)
	}
	if err != nil {
		return nil, err
	}
	file.node = e.node
	file.node.opens++
	f.opened[file] = true
	return file, nil
}

// Mkdir makes a folder.
func (f *FS) Mkdir(path string) error {
	e, err := f.find(path)
	if err != nil {
		return err
	} else if e.node != nil {
		return syscall.EEXIST
	}
	return f.create(e, true)
}

func (f *FS) create(e *entry, isDir bool) error {
	if err := f.loadSuper(); err != nil {
		return err
	}
	if err := f.checkRoom(e.cost()); err != nil {
		return err
	}
	if err := f.checkChange(e); err != nil {
		return err
	}
	if err := f.attach(e); err != nil {
		return err
	}
	f.link(e, &node{inode: f.super.next, isDir: isDir, isNew: true, modified: time.Now().UnixNano()})
	f.super.next++
	return nil
}

// link gives a node the name of an attached entry that is free.
func (f *FS) link(e *entry, n *node) {
	e.node, n.entry = n, e
	f.growth += e.cost()
	f.changed[e], f.mutated = true, true
}

// detach takes its name from a node.
func (f *FS) detach(e *entry) *node {
	n := e.node
	e.node, n.entry = nil, nil
	f.growth -= e.cost()
	f.changed[e], f.mutated = true, true
	if e.stored == nil {
		delete(f.changed, e)
		delete(e.parent.children, e.name)
		f.held -= entryMemory + int64(len(e.name))
	}
	return n
}

// unlink removes a node. A file that is open lasts, and counts, until it is closed.
func (f *FS) unlink(e *entry) {
	n := f.detach(e)
	if n.storedSize > 0 {
		f.removed = append(f.removed, n)
	}
	f.freeIfUnused(n)
}

func (f *FS) freeIfUnused(n *node) {
	if n.entry != nil || n.opens > 0 || n.isDir {
		return
	}
	f.growth -= n.size
	for _, block := range n.dirty {
		f.held -= int64(cap(block))
	}
	n.dirty = nil
}

// Remove removes a file, or with isDir an empty folder.
func (f *FS) Remove(path string, isDir bool) error {
	e, err := f.existing(path)
	if err == nil {
		err = f.checkRemovable(e, isDir)
	}
	if err == nil {
		err = f.checkChange(e)
	}
	if err == nil {
		f.unlink(e)
	}
	return err
}

func (f *FS) checkRemovable(e *entry, isDir bool) error {
	switch {
	case e.node.isDir && !isDir:
		return syscall.EISDIR
	case !e.node.isDir && isDir:
		return syscall.ENOTDIR
	case !isDir:
		return nil
	case e.node == f.root:
		return syscall.EINVAL
	}
	if err := f.list(e.node); err != nil {
		return err
	}
	if !e.node.hasNoChild() {
		return syscall.ENOTEMPTY
	}
	return nil
}

// Rename moves a file or a folder, in place of one of its own kind if there is one. It copies no block.
func (f *FS) Rename(fromPath, toPath string) error {
	from, err := f.find(fromPath)
	if err != nil {
		return err
	}
	to, err := f.find(toPath)
	switch {
	case err != nil:
		return err
	case from.node == nil:
		return syscall.ENOENT
	case from.node == to.node:
		return nil
	case from.node.holds(to):
		return syscall.EINVAL
	case to.node != nil && to.node.holds(from):
		return syscall.ENOTEMPTY
	case to.node != nil:
		err = f.checkRemovable(to, from.node.isDir)
	case !from.node.isDir && strings.HasSuffix(toPath, "/"):
		return syscall.ENOTDIR
	default:
		err = f.checkRoom(to.cost() - from.cost())
	}
	if err == nil {
		err = f.checkChange(from, to)
	}
	if err == nil {
		err = f.attach(to)
	}
	if err != nil {
		return err
	}
	if to.node != nil {
		f.unlink(to)
		_ = f.attach(to) // It takes back only the memory that unlink gave up.
	}
	f.link(to, f.detach(from))
	return nil
}

// holds reports whether an entry is in the folder, at any depth.
func (n *node) holds(e *entry) bool {
	for ; e != nil && e.parent != nil; e = e.parent.entry {
		if e.parent == n {
			return true
		}
	}
	return false
}

// SetModified sets the time of a file or a folder. The root has none.
func (f *FS) SetModified(path string, modified time.Time) error {
	e, err := f.existing(path)
	if err != nil {
		return err
	}
	return f.touch(e.node, modified)
}

// touch marks a node as changed.
func (f *FS) touch(n *node, modified time.Time) error {
	if n == f.root {
		return nil
	}
	if err := f.checkChange(n.entry); err != nil {
		return err
	}
	if n.entry != nil {
		f.changed[n.entry] = true
	}
	n.modified, f.mutated = modified.UnixNano(), true
	return nil
}
