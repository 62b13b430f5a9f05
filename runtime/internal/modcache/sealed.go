package modcache

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// writeSealed writes a file of the entry, with a checksum at its end.
func (e Entry) writeSealed(name string, parts ...[]byte) error {
	var sum uint32
	for _, part := range parts {
		sum = crc32.Update(sum, crc32.IEEETable, part)
	}
	return replace(filepath.Join(e.Dir, name), append(parts, binary.LittleEndian.AppendUint32(nil, sum))...)
}

// openSealed opens what writeSealed wrote, or gives an error if that is missing or damaged.
func (e Entry) openSealed(name string) (*os.File, error) {
	if e.Dir == "" {
		return nil, fs.ErrNotExist
	}
	file, err := os.Open(filepath.Join(e.Dir, name))
	if err != nil {
		return nil, err
	}
	// This is the CRC-32 of any bytes that end with the CRC-32 of those before.
	const residue = 0x2144df1c
	sum := crc32.NewIEEE()
	_, err = io.Copy(sum, io.NewSectionReader(file, 0, 1<<62))
	if err == nil && sum.Sum32() != residue {
		err = errors.New("a file of the compile cache is damaged")
	}
	if err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}

// replace writes a new file in place of the one at name, which another process may hold open or have mapped.
func replace(name string, parts ...[]byte) error {
	file, err := os.CreateTemp(filepath.Dir(name), "new-")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	for _, part := range parts {
		if err == nil {
			_, err = file.Write(part)
		}
	}
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), name)
}
