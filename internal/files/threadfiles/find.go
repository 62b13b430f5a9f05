package threadfiles

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"

	"github.com/deerflow-wasm/deerflow/internal/files/threadfiles/lookalike"
)

// Find returns the clean path that a model means by one below /mnt/user-data. A part of it that
// does not exist stands for the one entry there that looks the same, and is otherwise left as it
// is. Several such entries are an error that lists them.
func (t Thread) Find(name string) (string, error) {
	name, err := Clean(name)
	if err != nil {
		return "", err
	}
	root, err := t.open()
	if err != nil {
		return name, nil // whoever opens the file reports it
	}
	defer root.Close()
	parts := strings.Split(relative(name), "/")
	for i, part := range parts {
		folder := path.Join(".", path.Join(parts[:i]...))
		_, err := root.Lstat(path.Join(folder, part))
		if err == nil {
			continue
		}
		if !errors.Is(err, fs.ErrNotExist) {
			break
		}
		alike := lookalikes(root, folder, part)
		if len(alike) == 0 {
			break
		}
		if len(alike) > 1 {
			return "", fmt.Errorf("%w: %s has no %+q, but several names that look like it; give one of %+q",
				ErrPath, path.Join(Mount, folder), part, alike[:min(len(alike), 10)])
		}
		parts[i] = alike[0]
	}
	return path.Join(Mount, path.Join(parts...)), nil
}

func lookalikes(root *os.Root, folder, name string) (alike []string) {
	entries, _ := fs.ReadDir(root.FS(), folder) // a folder that can't be listed has none
	name = lookalike.Fold(name)
	for _, entry := range entries {
		if lookalike.Fold(entry.Name()) == name {
			alike = append(alike, entry.Name())
		}
	}
	return alike
}
