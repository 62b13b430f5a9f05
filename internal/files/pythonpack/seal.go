package pythonpack

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// sealFile lists a folder's other files, each with a checksum. It finds what a crash or a cache
// cleaner did. It is no defence against a person: only the user can write to the folder.
const sealFile = ".contents"

func seal(dir string) error {
	list, err := contents(dir)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, sealFile), list, 0o644)
}

// verify reads all of a sealed folder, and fails unless it is as it was.
func verify(dir string) error {
	sealed, err := os.ReadFile(filepath.Join(dir, sealFile))
	if err != nil {
		return err
	}
	found, err := contents(dir)
	if err == nil && !bytes.Equal(found, sealed) {
		return fmt.Errorf("files in %s were changed, added or deleted", dir)
	}
	return err
}

func contents(dir string) (list []byte, err error) {
	folder, buffer := os.DirFS(dir), make([]byte, 256<<10)
	err = fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		// The Finder leaves a .DS_Store in any folder that it shows.
		if err != nil || entry.IsDir() || name == sealFile || entry.Name() == ".DS_Store" {
			return err
		}
		file, err := folder.Open(name)
		if err != nil {
			return err
		}
		defer file.Close()
		sum := crc32.NewIEEE()
		size, err := io.CopyBuffer(sum, struct{ io.Reader }{file}, buffer)
		list = fmt.Appendf(list, "%08x %d %s\n", sum.Sum32(), size, name)
		return err
	})
	return list, err
}
