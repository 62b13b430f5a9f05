package modcache

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"io"
	"os"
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

// WriteState keeps a started guest.
func (e Entry) WriteState(state State, memory []byte) error {
	var tail bytes.Buffer
	if err := gob.NewEncoder(&tail).Encode(state); err != nil {
		return err
	}
	return e.writeSealed(stateFile, memory, binary.BigEndian.AppendUint32(tail.Bytes(), uint32(tail.Len())))
}

// ReadState gives what WriteState kept, with an open file that starts with the memory, or an error
// if that is missing or damaged.
func (e Entry) ReadState() (State, *os.File, error) {
	file, err := e.openSealed(stateFile)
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
	size := int64(binary.BigEndian.Uint32(last[:]))
	err = gob.NewDecoder(io.NewSectionReader(file, end-size, size)).Decode(&state)
	return state, err
}
