package sandbox

import (
	"bytes"
	"slices"
)

// arena is Extism's memory for one call. Its bookkeeping is out of the guest's
// reach, and an offset is never used twice, so a stale one finds nothing.
type arena struct {
	blocks []block // by offset
	freed  int     // how many of blocks are only gaps now
	next   uint64
	recent int // the block found last: guests copy a word at a time
}

type block struct {
	offset uint64
	data   []byte // nil once freed
	lent   bool   // data is the host's, so the first write copies it
}

// blockOverhead is what a block costs beyond its bytes.
const blockOverhead = 128

// add makes a block of data, and gives its offset. Offset 0 is the empty block.
func (a *arena) add(data []byte) uint64 {
	if len(data) == 0 {
		return 0
	}
	const gap = 8 // so that running off one block's end doesn't reach the next
	offset := a.next + gap
	a.next = offset + (uint64(len(data))+7)&^7
	a.blocks = append(a.blocks, block{offset: offset, data: data})
	return offset
}

// lend is add for bytes that the guest must not change.
func (a *arena) lend(data []byte) uint64 {
	offset := a.add(data)
	if offset != 0 {
		a.blocks[len(a.blocks)-1].lent = true
	}
	return offset
}

// find gives the block that holds offset, or nil.
func (a *arena) find(offset uint64) *block {
	if a.recent < len(a.blocks) && a.blocks[a.recent].holds(offset) {
		return &a.blocks[a.recent]
	}
	after, _ := slices.BinarySearchFunc(a.blocks, offset, func(b block, offset uint64) int {
		if b.offset <= offset {
			return -1
		}
		return 1
	})
	if after == 0 || !a.blocks[after-1].holds(offset) {
		return nil
	}
	a.recent = after - 1
	return &a.blocks[a.recent]
}

func (b *block) holds(offset uint64) bool { return offset-b.offset < uint64(len(b.data)) }

// at gives the block that starts at offset. Any other offset is the empty block.
func (a *arena) at(offset uint64) []byte {
	if b := a.find(offset); b != nil && b.offset == offset {
		return b.data
	}
	return nil
}

// from gives the rest of the block that holds offset, to read.
func (a *arena) from(offset uint64) []byte {
	if b := a.find(offset); b != nil {
		return b.data[offset-b.offset:]
	}
	return nil
}

// writable is from, for writing.
func (a *arena) writable(offset uint64) []byte {
	if b := a.find(offset); b != nil && b.lent {
		b.data, b.lent = bytes.Clone(b.data), false
	}
	return a.from(offset)
}

// free drops the block that starts at offset, if there is one, and gives what it held.
func (a *arena) free(offset uint64) []byte {
	data := a.at(offset)
	if data == nil {
		return nil
	}
	a.find(offset).data = nil
	a.freed++
	if a.freed > len(a.blocks)/2 {
		a.blocks = slices.DeleteFunc(a.blocks, func(b block) bool { return b.data == nil })
		a.freed = 0
	}
	return data
}
