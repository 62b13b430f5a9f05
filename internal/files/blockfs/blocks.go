package blockfs

import (
	"encoding/binary"
	"time"
)

func (n *node) blockKey(index int64) string {
	return string(binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64([]byte("b"), n.inode), uint64(index)))
}

// dropBlocks deletes the stored blocks that lie wholly past a length.
func (n *node) dropBlocks(values map[string][]byte, length int64) {
	for index := (length + BlockSize - 1) / BlockSize; index*BlockSize < n.storedSize; index++ {
		values[n.blockKey(index)] = nil
	}
}

// block gives a block as it is now, for reading. It may be short.
func (f *FS) block(n *node, index int64) ([]byte, error) {
	if block, isDirty := n.dirty[index]; isDirty || index*BlockSize >= n.intact {
		return block, nil
	}
	key := n.blockKey(index)
	if block, isCached := f.blocks[key]; isCached {
		return block, nil
	}
	block, err := f.backend.Get(key)
	if err != nil {
		return nil, err
	}
	if len(f.blocks) == maxCachedBlocks {
		clear(f.blocks)
	}
	f.blocks[key] = block
	return block, nil
}

// dirtyBlock gives a block for writing, of at least a length. If it is to be
// overwritten whole, what is stored is not read.
func (f *FS) dirtyBlock(n *node, index int64, length int, whole bool) (block []byte, err error) {
	block, isDirty := n.dirty[index]
	if !isDirty || length > cap(block) {
		before := cap(block)
		if !whole {
			block, err = f.block(n, index)
			if err != nil {
				return nil, err
			}
		}
		capacity := max(len(block), length, min(2*before, BlockSize))
		if err := f.hold(int64(capacity - before)); err != nil {
			return nil, err
		}
		block = append(make([]byte, 0, capacity), block...)
	}
	// Past its length a block holds zeros, since truncate clears what it cuts off.
	block = block[:max(len(block), length)]
	if n.dirty == nil {
		n.dirty = map[int64][]byte{}
	}
	n.dirty[index] = block
	return block, nil
}

func (f *FS) read(n *node, p []byte, at int64) (done int, err error) {
	p = p[:max(0, min(int64(len(p)), n.size-at))]
	for done < len(p) {
		index, start := at/BlockSize, int(at%BlockSize)
		block, err := f.block(n, index)
		if err != nil {
			return done, err
		}
		part := p[done:min(len(p), done+BlockSize-start)]
		clear(part[copy(part, block[min(start, len(block)):]):])
		done, at = done+len(part), at+int64(len(part))
	}
	return done, nil
}

func (f *FS) write(n *node, p []byte, at int64) (done int, err error) {
	if len(p) == 0 {
		return 0, nil
	}
	if err := f.checkRoom(at + int64(len(p)) - n.size); err != nil {
		return 0, err
	}
	if err := f.touch(n, time.Now()); err != nil {
		return 0, err
	}
	for done < len(p) {
		index, start := at/BlockSize, int(at%BlockSize)
		length := min(len(p)-done, BlockSize-start)
		block, err := f.dirtyBlock(n, index, start+length, length == BlockSize)
		if err != nil {
			return done, err
		}
		copy(block[start:], p[done:done+length])
		done, at = done+length, at+int64(length)
		f.resize(n, max(n.size, at))
	}
	return done, nil
}

func (f *FS) resize(n *node, size int64) {
	f.growth += size - n.size
	n.size = size
}

func (f *FS) truncate(n *node, size int64) error {
	if err := f.checkRoom(size - n.size); err != nil {
		return err
	}
	if err := f.touch(n, time.Now()); err != nil {
		return err
	}
	if size < n.size {
		if index, kept := size/BlockSize, int(size%BlockSize); kept > 0 {
			block, err := f.dirtyBlock(n, index, kept, false)
			if err != nil {
				return err
			}
			clear(block[kept:])
			n.dirty[index] = block[:kept]
		}
		for index, block := range n.dirty {
			if index*BlockSize >= size {
				f.held -= int64(cap(block))
				delete(n.dirty, index)
			}
		}
		n.intact = min(n.intact, size)
	}
	f.resize(n, size)
	return nil
}
