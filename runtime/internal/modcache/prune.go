package modcache

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const (
	// Prune keeps the entries that no bundle pins within maxBytes, but leaves whatever was used within minAge.
	maxBytes = 1 << 30
	minAge   = time.Hour
	// A pin is a file that holds the name of an entry and, on the next line, the path of a bundle.
	pinPrefix = "pin-"
)

// Pin spares the entry from Prune, in every process, until the bundle at path is gone or pins another.
func (e Entry) Pin(path string) error {
	path, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	dir, name := filepath.Split(e.Dir)
	pin, content := filepath.Join(dir, fmt.Sprintf("%s%x", pinPrefix, sha256.Sum256([]byte(path)))), name+"\n"+path
	if known, _ := os.ReadFile(pin); string(known) == content {
		return nil
	}
	return replace(pin, []byte(content))
}

// Prune deletes the entries used longest ago, until the cache is within its size.
func (c *Cache) Prune() error {
	children, err := os.ReadDir(c.dir)
	if err != nil {
		return err
	}
	pinned := c.pinned(children)
	var entries []fs.FileInfo
	for _, child := range children {
		if !strings.HasPrefix(child.Name(), entryPrefix) || pinned[child.Name()] {
			continue
		}
		if info, err := child.Info(); err == nil {
			entries = append(entries, info)
		}
	}
	slices.SortFunc(entries, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	var total int64
	for _, info := range entries {
		entry := Entry{filepath.Join(c.dir, info.Name())}
		total += entry.size()
		if total > maxBytes && time.Since(info.ModTime()) > minAge {
			entry.Remove()
		}
	}
	return nil
}

// pinned gives the names of the entries that have a pin, and deletes the pins whose bundles are gone.
func (c *Cache) pinned(children []fs.DirEntry) map[string]bool {
	names := map[string]bool{}
	for _, child := range children {
		if !strings.HasPrefix(child.Name(), pinPrefix) {
			continue
		}
		pin := filepath.Join(c.dir, child.Name())
		content, _ := os.ReadFile(pin)
		name, path, _ := strings.Cut(string(content), "\n")
		if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
			_ = os.Remove(pin)
		} else {
			names[name] = true
		}
	}
	return names
}

// size leaves out what another process deletes meanwhile.
func (e Entry) size() (total int64) {
	_ = filepath.WalkDir(e.Dir, func(_ string, file fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if info, err := file.Info(); err == nil {
			total += info.Size()
		}
		return nil
	})
	return total
}
