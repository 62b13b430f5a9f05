package bundle

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"time"
)

// Zip packs the files. Nothing but their names and contents decides the result.
func (f Files) Zip() ([]byte, error) {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	for _, name := range slices.Sorted(maps.Keys(f)) {
		header := &zip.FileHeader{Name: name, Method: zip.Deflate, Modified: time.Date(1980, 1, 1, 0, 0, 0, 0, time.UTC)}
		header.SetMode(0o644)
		w, err := archive.CreateHeader(header)
		if err == nil {
			_, err = w.Write(f[name])
		}
		if err != nil {
			return nil, fmt.Errorf("packing %.200q: %w", name, err)
		}
	}
	err := archive.Close()
	return packed.Bytes(), err
}

// ReadPacked gives the bytes of a bundle that is one file, for [Digest] and [ParseFiles].
func ReadPacked(path string) ([]byte, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, problem(RuleNotBundle, outside(path), "there is no such file, or it can't be read").causedBy(err)
	}
	if !info.Mode().IsRegular() {
		return nil, problem(RuleNotBundle, outside(path), "one file is needed here; `deerflow plugin pack` makes one of a folder")
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data := bytes.NewBuffer(make([]byte, 0, min(info.Size(), maxArchiveBytes)+bytes.MinRead))
	_, err = data.ReadFrom(io.LimitReader(file, maxArchiveBytes+1))
	if data.Len() > maxArchiveBytes {
		return nil, problem(ruleBundleSize, outside(path), "the limit for one file is %s", byteSize(maxArchiveBytes))
	}
	return data.Bytes(), err
}

// Digest is "sha256:" and the SHA-256, in hex, of a bundle's zip or bare module.
func Digest(packed []byte) string {
	return fmt.Sprintf("sha256:%x", sha256.Sum256(packed))
}
