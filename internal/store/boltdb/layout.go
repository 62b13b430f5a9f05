package boltdb

import (
	"encoding/binary"
	"errors"
	"io"
	"os"

	bolt "go.etcd.io/bbolt"
)

// bbolt's API tells whether a page is free only by reading it, so the list of free pages
// is read here. These are the parts of version 2 of its file format that it takes, from
// its internal/common/page.go and meta.go.
type (
	pageHeader struct {
		ID           uint64
		Flags, Count uint16
		Overflow     uint32
	}
	// fileHeader is what bbolt calls a meta page. The first two pages take turns at being the newer.
	fileHeader struct {
		_                         pageHeader
		Magic                     uint32
		_                         [3]uint32
		Root, _                   uint64
		Freelist, Pages, Revision uint64
	}
)

const (
	magic        = 0xED0CDAED
	freelistFlag = 0x10
	longFreelist = 0xFFFF // as a Count, says that the true one is the first element
)

var (
	errHeader   = errors.New("a header is lost, and perhaps the last write with it")
	errFreelist = errors.New("its list of free pages is lost")
)

// layout is how a file's pages are used.
type layout struct {
	file         *os.File
	pageSize     int64
	newer, older fileHeader
	free         []uint64 // ascending
}

func (l layout) used() int64 { return int64(l.newer.Pages) * l.pageSize }
func (l layout) idle() int64 { return int64(len(l.free)) * l.pageSize }

// readLayout needs t to be a reader of the last commit, with no write under way.
func readLayout(file *os.File, t *bolt.Tx) (l layout, err error) {
	l.file, l.pageSize = file, int64(t.DB().Info().PageSize)
	if err := errors.Join(read(l.from(0), &l.newer), read(l.from(1), &l.older)); err != nil {
		return l, err
	}
	// A header that a power cut has torn keeps its magic, and its commit was never acknowledged.
	if l.newer.Magic != magic || l.older.Magic != magic {
		return l, errHeader
	}
	if l.newer.Revision != uint64(t.ID()) {
		l.newer, l.older = l.older, l.newer
	}
	l.free, err = l.readFreelist()
	return l, err
}

// readFreelist trusts nothing, since the pages that it names will be erased.
func (l layout) readFreelist() ([]uint64, error) {
	first, pages := l.newer.Freelist, l.newer.Pages
	if first >= pages {
		return nil, errFreelist
	}
	var page pageHeader
	r := l.from(first)
	err := read(r, &page)
	count := uint64(page.Count)
	if count == longFreelist {
		err = read(r, &count)
	}
	if err != nil {
		return nil, err
	}
	last := first + uint64(page.Overflow)
	if page.ID != first || page.Flags != freelistFlag || last >= pages || count > (last-first+1)*uint64(l.pageSize)/8 {
		return nil, errFreelist
	}
	free := make([]uint64, count)
	if err := read(r, free); err != nil {
		return nil, err
	}
	before := uint64(1)
	for _, id := range free {
		if id <= before || id >= pages || id == l.newer.Root || first <= id && id <= last {
			return nil, errFreelist
		}
		before = id
	}
	return free, nil
}

func (l layout) from(page uint64) io.Reader {
	return io.NewSectionReader(l.file, int64(page)*l.pageSize, 1<<62)
}

func read(r io.Reader, into any) error { return binary.Read(r, binary.NativeEndian, into) }
