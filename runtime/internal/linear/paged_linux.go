//go:build linux && (amd64 || arm64)

package linear

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	// nearGrowth is how far past the snapshot a memory has small pages. Beyond it
	// they are huge, which are far cheaper by the byte, and dear for a few bytes.
	nearGrowth = 1 << 20
	// A restored page stays private, so the next call writes to it with no fault,
	// and every later reset must look at it. These say when to give pages back to
	// the kernel: at once past maxKept bytes, or after maxWastefulResets in a row
	// at which more than spareKept bytes, and most of those kept, were unchanged.
	maxKept           = 4 << 20
	spareKept         = 128 << 10
	maxWastefulResets = 16
)

var (
	pageSize = os.Getpagesize()
	zeroPage = make([]byte, pageSize)
)

// CanPage reports whether TakePaged works here. It trusts no version number: a
// container may hide or refuse what the kernel has, so it tries a reset.
func CanPage() bool { return canPage() }

var canPage = sync.OnceValue(func() bool {
	const size = 64 << 10
	content := bytes.Repeat([]byte{1}, size)
	snapshot, err := TakePaged(content)
	if err != nil {
		return false
	}
	defer snapshot.Close()
	memory, err := snapshot.NewMemory(2 * size)
	if err != nil {
		return false
	}
	defer memory.Close()
	memory.Grow(2 * size)
	memory.Bytes()[0], memory.Bytes()[size] = 2, 2
	if memory.Reset() != nil {
		return false
	}
	memory.Grow(2 * size)
	return memory.Bytes()[0] == 1 && memory.Bytes()[size] == 0
})

// pagedSnapshot is a file. One that TakePaged makes is in memory, with holes for its pages of zeros.
type pagedSnapshot struct {
	file    *os.File
	content []byte           // the file, mapped for reading
	holders []*pagedSnapshot // by page: this snapshot or its base, or nil for zeros

	// The file has the runs in own, and the base, if there is one, has the rest.
	base *pagedSnapshot
	own  []run
}

// TakePaged makes a snapshot whose memories restore only their written pages.
func TakePaged(content []byte) (Snapshot, error) {
	return takePaged(content, nil, []run{{0, len(content)}})
}

// TakeOver is TakePaged for content that has developed from a base, which must outlast the result.
// It keeps only what differs. It gives nil if the base is not a whole paged snapshot.
func TakeOver(base Snapshot, content []byte) (Snapshot, error) {
	paged, ok := base.(*pagedSnapshot)
	if !ok || paged.base != nil || len(content) < paged.Size() {
		return nil, nil
	}
	// Each run is a mapping in every memory, so they are made of steps larger than a page.
	const step = 64 << 10
	var own []run
	for start := 0; start < len(content); start += step {
		switch end, last := start+step, len(own)-1; {
		case end <= paged.Size() && bytes.Equal(content[start:end], paged.content[start:end]):
		case last >= 0 && own[last].end == start:
			own[last].end = end
		default:
			own = append(own, run{start, end})
		}
	}
	return takePaged(content, paged, own)
}

func takePaged(content []byte, base *pagedSnapshot, own []run) (Snapshot, error) {
	fd, err := unix.MemfdCreate("deerflow-snapshot", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, fmt.Errorf("creating a snapshot: %w", err)
	}
	s := &pagedSnapshot{file: os.NewFile(uintptr(fd), "snapshot"), holders: make([]*pagedSnapshot, len(content)/pageSize), base: base, own: own}
	if err := s.fill(content); err != nil {
		s.Close()
		return nil, fmt.Errorf("writing a snapshot: %w", err)
	}
	return s, nil
}

func loadPaged(file *os.File, size int) (Snapshot, error) {
	content, err := unix.Mmap(int(file.Fd()), 0, size, unix.PROT_READ, unix.MAP_SHARED)
	if err != nil {
		file.Close()
		return nil, fmt.Errorf("mapping a snapshot: %w", err)
	}
	s := &pagedSnapshot{file: file, content: content, own: []run{{0, size}}}
	s.holders = slices.Repeat([]*pagedSnapshot{s}, size/pageSize)
	return s, nil
}

func (s *pagedSnapshot) fill(content []byte) (err error) {
	if len(content) == 0 {
		return nil
	}
	if err := s.file.Truncate(int64(len(content))); err != nil {
		return err
	}
	if s.base != nil {
		copy(s.holders, s.base.holders)
	}
	for _, run := range s.own {
		for offset := run.start; offset < run.end; offset += pageSize {
			page := content[offset:][:pageSize]
			s.holders[offset/pageSize] = nil
			if bytes.Equal(page, zeroPage) {
				continue
			}
			s.holders[offset/pageSize] = s
			if _, err := s.file.WriteAt(page, int64(offset)); err != nil {
				return err
			}
		}
	}
	s.content, err = unix.Mmap(int(s.file.Fd()), 0, len(content), unix.PROT_READ, unix.MAP_SHARED)
	return err
}

func (s *pagedSnapshot) Size() int { return len(s.content) }

// page gives what the page at offset must hold after a reset.
func (s *pagedSnapshot) page(offset int) []byte {
	if offset < len(s.content) && s.holders[offset/pageSize] != nil {
		return s.holders[offset/pageSize].content[offset:][:pageSize]
	}
	return zeroPage
}

func (s *pagedSnapshot) Close() {
	if s.content != nil {
		_ = unix.Munmap(s.content)
	}
	s.file.Close()
}

// pagedMemory is one mapping as long as its limit, so it never moves: the
// snapshot's file, privately, and then anonymous zeros.
type pagedMemory struct {
	snapshot *pagedSnapshot
	all      []byte
	size     int
	near     int // where huge pages start
	wasteful int // resets in a row
	scanner  scanner
}

func (s *pagedSnapshot) NewMemory(limit int) (Memory, error) {
	const access = unix.PROT_READ | unix.PROT_WRITE
	all, err := unix.Mmap(-1, 0, max(limit, s.Size(), pageSize), access, unix.MAP_PRIVATE|unix.MAP_ANON|unix.MAP_NORESERVE)
	if err != nil {
		return nil, fmt.Errorf("reserving a guest's memory: %w", err)
	}
	m := &pagedMemory{snapshot: s, all: all, size: s.Size(), near: min(s.Size()+nearGrowth, len(all))}
	// Both are hints, which a kernel without huge pages refuses.
	_ = unix.Madvise(all[:m.near], unix.MADV_NOHUGEPAGE)
	_ = unix.Madvise(all[m.near:], unix.MADV_HUGEPAGE)
	if err := s.mapInto(all); err != nil {
		m.Close()
		return nil, fmt.Errorf("mapping a snapshot: %w", err)
	}
	return m, nil
}

func (s *pagedSnapshot) mapInto(memory []byte) error {
	if s.base != nil {
		if err := s.base.mapInto(memory); err != nil {
			return err
		}
	}
	for _, run := range s.own {
		if run.start == run.end {
			continue
		}
		_, err := unix.MmapPtr(int(s.file.Fd()), int64(run.start), unsafe.Pointer(&memory[run.start]), uintptr(run.end-run.start),
			unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_FIXED)
		if err != nil {
			return err
		}
	}
	return nil
}

func (m *pagedMemory) Bytes() []byte { return m.all[:m.size:m.size] }
func (m *pagedMemory) Grow(size int) { m.size = size }
func (m *pagedMemory) Close()        { _ = unix.Munmap(m.all) }

func (m *pagedMemory) Reset() error {
	used := m.size
	m.size = m.snapshot.Size()
	if used > m.near {
		if err := unix.Madvise(m.all[m.near:], unix.MADV_DONTNEED); err != nil {
			return err
		}
	}
	private, err := m.scanner.private(m.all[:min(used, m.near)])
	if err != nil {
		return err
	}
	kept := 0
	for _, run := range private {
		kept += run.end - run.start
	}
	if kept > maxKept || m.wasteful >= maxWastefulResets {
		m.wasteful = 0
		return unix.Madvise(m.all[:m.near], unix.MADV_DONTNEED)
	}
	if unchanged := m.restore(private); unchanged > max(spareKept, kept/2) {
		m.wasteful++
	} else {
		m.wasteful = 0
	}
	return nil
}

// restore copies the snapshot over the runs, and gives how many bytes needed no copy.
func (m *pagedMemory) restore(runs []run) (unchanged int) {
	for _, run := range runs {
		for offset := run.start; offset < run.end; offset += pageSize {
			page, original := m.all[offset:][:pageSize], m.snapshot.page(offset)
			if bytes.Equal(page, original) {
				unchanged += pageSize
			} else {
				copy(page, original)
			}
		}
	}
	return unchanged
}
