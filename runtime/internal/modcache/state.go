package modcache

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// stateFile holds a guest's memory, then its State, then the length of that and a checksum of all before it.
const stateFile = "state"

// State is a guest after its start-up, apart from the content of its memory.
type State struct {
	MemorySize int
	Globals    []uint64
	// Installed is the output of install.
	Installed []byte
}

// WriteState keeps a started guest. It replaces the file whole, since another process may have it mapped.
func (e Entry) WriteState(state State, memory []byte) error {
	var tail bytes.Buffer
	if err := gob.NewEncoder(&tail).Encode(state); err != nil {
		return err
	}
	sealed := binary.BigEndian.AppendUint32(tail.Bytes(), uint32(tail.Len()))
	sealed = binary.BigEndian.AppendUint32(sealed, crc32.Update(crc32.ChecksumIEEE(memory), crc32.IEEETable, sealed))
	file, err := os.CreateTemp(e.Dir, stateFile)
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = io.Copy(file, io.MultiReader(bytes.NewReader(memory), bytes.NewReader(sealed)))
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), filepath.Join(e.Dir, stateFile))
}

// ReadState gives what WriteState kept, with an open file that starts with the memory, or an error
// if that is missing or damaged.
func (e Entry) ReadState() (State, *os.File, error) {
	if e.Dir == "" {
		return State{}, nil, fs.ErrNotExist
	}
	file, err := os.Open(filepath.Join(e.Dir, stateFile))
	if err != nil {
		return State{}, nil, err
	}
	state, err := readState(file)
	if err != nil {
		file.Close()
		return State{}, nil, err
	}
	return state, file, nil
}

func readState(file *os.File) (state State, err error) {
	var last [8]byte
	end, err := file.Seek(-int64(len(last)), io.SeekEnd)
	if err == nil {
		_, err = file.ReadAt(last[:], end)
	}
	if err != nil {
		return state, err
	}
	sum := crc32.NewIEEE()
	if _, err := io.CopyBuffer(sum, io.NewSectionReader(file, 0, end+4), make([]byte, 256<<10)); err != nil {
		return state, err
	}
	if sum.Sum32() != binary.BigEndian.Uint32(last[4:]) {
		return state, errors.New("the cached snapshot is damaged")
	}
	size := int64(binary.BigEndian.Uint32(last[:]))
	err = gob.NewDecoder(io.NewSectionReader(file, end-size, size)).Decode(&state)
	return state, err
}
