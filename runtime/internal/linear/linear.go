// Package linear keeps a guest's linear memory, and resets it to a snapshot.
//
// There are two kinds. Paged memory maps the snapshot copy-on-write, and restores
// only the pages that the kernel says were written; it needs Linux 6.7. Copied
// memory works everywhere, and restores everything.
package linear

import (
	"bytes"
	"os"
)

// Snapshot is the fixed content that memories start from and return to.
type Snapshot interface {
	// Size is the length of the content, in bytes.
	Size() int
	// NewMemory gives a memory with the snapshot's content, which may grow to limit bytes.
	NewMemory(limit int) (Memory, error)
	// Close frees the snapshot. Its memories must be closed first.
	Close()
}

// Memory is one instance's memory. It is not safe for concurrent use.
type Memory interface {
	// Bytes is the content. It is valid until the next call of another method.
	Bytes() []byte
	// Grow lengthens the memory with zeros, to a size within its limit.
	Grow(size int)
	// Reset restores the snapshot's size and content. After an error, the memory
	// must only be closed.
	Reset() error
	Close()
}

// Take makes a snapshot of content, of the fastest kind that the system has.
// The length of content is a multiple of 64 KiB, as are all sizes and limits.
func Take(content []byte) (Snapshot, error) {
	if CanPage() {
		return TakePaged(content)
	}
	return TakeCopied(content)
}

// Load makes a snapshot of the first size bytes of a file, which must never change, and takes
// the file over. Where memory is paged, the file is mapped, so the system keeps only what is in use.
func Load(file *os.File, size int) (Snapshot, error) {
	if CanPage() {
		return loadPaged(file, size)
	}
	defer file.Close()
	content := make([]byte, size)
	_, err := file.ReadAt(content, 0)
	return copiedSnapshot(content), err
}

// TakeCopied makes a snapshot whose memories are reset by copying all of it.
func TakeCopied(content []byte) (Snapshot, error) {
	return copiedSnapshot(bytes.Clone(content)), nil
}

type copiedSnapshot []byte

func (s copiedSnapshot) Size() int { return len(s) }
func (s copiedSnapshot) Close()    {}

func (s copiedSnapshot) NewMemory(limit int) (Memory, error) {
	home := bytes.Clone(s)
	return &copiedMemory{snapshot: s, home: home, bytes: home[:len(s):len(s)], limit: limit}, nil
}

// copiedMemory lives in home until it grows. What it grows into is left to the
// collector at a reset, so spare capacity has never been written.
type copiedMemory struct {
	snapshot, home, bytes []byte
	limit                 int
}

func (m *copiedMemory) Bytes() []byte { return m.bytes }
func (m *copiedMemory) Close()        {}

func (m *copiedMemory) Grow(size int) {
	if size > cap(m.bytes) {
		m.bytes = append(make([]byte, 0, max(size, min(2*len(m.bytes), m.limit))), m.bytes...)
	}
	m.bytes = m.bytes[:size]
}

func (m *copiedMemory) Reset() error {
	n := copy(m.home, m.snapshot)
	m.bytes = m.home[:n:n]
	return nil
}
