package bundle

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// tree reads a folder and a zip by the same rules, on every system: each step of
// a path is spelt exactly as it is listed, and none is a symlink.
type tree struct {
	fs       fs.FS
	closer   io.Closer
	listings map[string][]fs.DirEntry
}

// faults says which rule a file breaks by being a symlink, by being no plain file, and by its size.
type faults struct{ symlink, irregular, size Rule }

var (
	assetFaults   = faults{ruleAssetSymlink, ruleAssetFile, ruleAssetSize}
	backendFaults = faults{ruleBundleFile, ruleBundleFile, ruleBundleSize}
)

func newTree(files fs.FS, closer io.Closer) *tree {
	return &tree{files, closer, map[string][]fs.DirEntry{}}
}

func (t *tree) close() {
	if t.closer != nil {
		_ = t.closer.Close()
	}
}

func (t *tree) list(dir string) ([]fs.DirEntry, error) {
	if entries, ok := t.listings[dir]; ok {
		return entries, nil
	}
	entries, err := fs.ReadDir(t.fs, dir)
	if err == nil {
		t.listings[dir] = entries
	}
	return entries, err
}

// read gives a regular file of at most limit bytes, and never nil for an empty one.
func (t *tree) read(name string, limit int64, rules faults) ([]byte, *fault) {
	info, p := t.find(name, rules)
	if p != nil {
		return nil, p
	}
	// A zip's reader fails as soon as a file passes the size in its header.
	if size := info.Size(); size < 0 || size > limit {
		return nil, problem(rules.size, inFile(name), "it has %d bytes, and the limit is %s", uint64(size), byteSize(limit))
	}
	data, err := fs.ReadFile(t.fs, name)
	if err != nil {
		return nil, unreadable(rules, name, err)
	}
	return data, nil
}

// readText is read for a JSON file, which an editor may have begun with a byte order mark.
func (t *tree) readText(name string, limit int64, rules faults) ([]byte, *fault) {
	data, p := t.read(name, limit, rules)
	if p != nil {
		return nil, p
	}
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, unreadable(rules, name, err)
	}
	return data, nil
}

func (t *tree) find(name string, rules faults) (fs.FileInfo, *fault) {
	var found fs.DirEntry
	at := "."
	for step := range strings.SplitSeq(name, "/") {
		if found != nil && !found.IsDir() {
			return nil, problem(rules.irregular, inFile(name), "%s is not a folder", at).causedBy(fs.ErrNotExist)
		}
		entries, err := t.list(at)
		if err != nil {
			return nil, unreadable(rules, name, err)
		}
		found, err = pick(entries, step)
		if err != nil {
			return nil, problem(rules.irregular, inFile(name), "%v", err).causedBy(errors.Unwrap(err))
		}
		at = path.Join(at, step)
		if found.Type()&fs.ModeSymlink != 0 {
			return nil, problem(rules.symlink, inFile(name), "%s is a symlink; put a copy there", at)
		}
	}
	if !found.Type().IsRegular() {
		return nil, problem(rules.irregular, inFile(name), "it is a folder or a special file; name a plain file")
	}
	info, err := found.Info()
	if err != nil {
		return nil, unreadable(rules, name, err)
	}
	return info, nil
}

func unreadable(rules faults, name string, err error) *fault {
	return problem(rules.irregular, inFile(name), "it cannot be read: %v", err).causedBy(err)
}

// pick finds a name in a listing. Windows and macOS ignore case, so a name that
// matches only loosely, or that has a twin, would mean another file there.
func pick(entries []fs.DirEntry, name string) (fs.DirEntry, error) {
	var exact, twin fs.DirEntry
	for _, entry := range entries {
		if entry.Name() == name {
			exact = entry
		} else if strings.EqualFold(entry.Name(), name) {
			twin = entry
		}
	}
	switch {
	case exact == nil && twin == nil:
		return nil, fmt.Errorf("%w; add it to the bundle, or correct the path", fs.ErrNotExist)
	case exact == nil:
		return nil, fmt.Errorf("%w; rename %q to %q, since case matters", fs.ErrNotExist, twin.Name(), name)
	case twin != nil:
		return nil, fmt.Errorf("%q and %q differ only in case; rename one", name, twin.Name())
	}
	return exact, nil
}

func byteSize(n int64) string {
	if n >= 1<<20 {
		return fmt.Sprintf("%d MiB", n>>20)
	}
	return fmt.Sprintf("%d KiB", n>>10)
}
