package backup

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/deerflow-wasm/deerflow/internal/files/privatedir"
	"github.com/deerflow-wasm/deerflow/internal/store"
)

func checkVacant(dataDir string) error {
	for _, name := range folders {
		if entries, _ := os.ReadDir(filepath.Join(dataDir, name)); len(entries) > 0 {
			return fmt.Errorf("%s already holds files; move it away, or choose another data folder", filepath.Join(dataDir, name))
		}
	}
	return nil
}

// place writes files into a data folder: all of them, durably, or none.
func place(dataDir string, from files) error {
	stage := filepath.Join(dataDir, store.Staging)
	if err := errors.Join(os.RemoveAll(stage), privatedir.MkdirAll(stage)); err != nil {
		return err
	}
	defer os.RemoveAll(stage)
	if err := writeAll(stage, from); err != nil {
		return err
	}
	for _, name := range folders {
		_ = os.Remove(filepath.Join(dataDir, name)) // an empty one is in the way on Windows
		if err := os.Rename(filepath.Join(stage, name), filepath.Join(dataDir, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

func writeAll(dir string, from files) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	var previous string
	return from(func(f file) error {
		if top, _, _ := strings.Cut(f.name, "/"); !slices.Contains(folders, top) || path.Clean(f.name) != f.name {
			return errors.New("a backup has no such file")
		}
		// Any other clash, as of two names that this file system takes for one, is an error.
		if f.name == previous {
			if err := root.Remove(f.name); err != nil {
				return err
			}
		}
		previous = f.name
		if f.mode.IsDir() {
			return root.MkdirAll(f.name, 0o700)
		}
		if f.mode.Type() == fs.ModeSymlink {
			target, err := io.ReadAll(io.LimitReader(f.content, maxName))
			if err != nil {
				return err
			}
			return root.Symlink(string(target), f.name)
		}
		out, err := root.OpenFile(f.name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600|f.mode&0o100)
		if err != nil {
			return err
		}
		_, err = io.Copy(out, f.content)
		return errors.Join(err, out.Sync(), out.Close(), root.Chtimes(f.name, f.changed, f.changed))
	})
}
