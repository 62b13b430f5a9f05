package main

import (
	"archive/tar"
	"archive/zip"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"os"
	"time"
)

// member is a file of an archive.
type member struct {
	name string
	mode fs.FileMode
	data []byte
}

// modified is every member's time, so that an archive doesn't depend on when it was made.
var modified = time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)

// members are what an archive holds. The manual and the units have their paths in the checkout.
func (r release) members(goos string, binary, terms []byte) ([]member, error) {
	members := []member{{"deerflow", 0o755, binary}, {"THIRD_PARTY_LICENSES.txt", 0o644, terms}}
	patterns := []string{"LICENSE", "README.md", "CHANGELOG.md", "docs/*.md", "docs/*.png"}
	switch goos {
	case "windows":
		members[0].name += ".exe"
	case "linux":
		patterns = append(patterns, "packaging/*")
	}
	checkout := os.DirFS(r.root)
	for _, pattern := range patterns {
		names, _ := fs.Glob(checkout, pattern) // a valid pattern
		for _, name := range names {
			data, err := fs.ReadFile(checkout, name)
			if err != nil {
				return nil, err
			}
			members = append(members, member{name, 0o644, data})
		}
	}
	return members, nil
}

func packTar(w io.Writer, top string, members []member) error {
	compressed := gzip.NewWriter(w)
	archive := tar.NewWriter(compressed)
	for _, m := range members {
		if err := archive.WriteHeader(&tar.Header{Name: top + "/" + m.name, Mode: int64(m.mode), Size: int64(len(m.data)), ModTime: modified}); err != nil {
			return err
		}
		if _, err := archive.Write(m.data); err != nil {
			return err
		}
	}
	return errors.Join(archive.Close(), compressed.Close())
}

func packZip(w io.Writer, top string, members []member) error {
	archive := zip.NewWriter(w)
	for _, m := range members {
		header := &zip.FileHeader{Name: top + "/" + m.name, Method: zip.Deflate, Modified: modified}
		header.SetMode(m.mode)
		file, err := archive.CreateHeader(header)
		if err != nil {
			return err
		}
		if _, err := file.Write(m.data); err != nil {
			return err
		}
	}
	return archive.Close()
}
