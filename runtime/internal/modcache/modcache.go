// Package modcache keeps prepared and compiled modules on disk, and the snapshots of guests that are slow to start.
//
// What is in the cache runs as native code, unchecked, so it is used only if
// nobody but the server's user can write to it. Deleting it is always safe, even under a running server.
package modcache

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path"
	"path/filepath"
	"time"

	"github.com/rogpeppe/go-internal/lockedfile"
	"github.com/tetratelabs/wazero"

	"github.com/deerflow-wasm/deerflow/internal/files/privatedir"
	"github.com/deerflow-wasm/deerflow/runtime/internal/prepare"
)

const (
	entryPrefix  = "module-"
	preparedFile = "prepared"
)

// Cache is a folder with an entry for each module and rewriter.
type Cache struct {
	dir string
	// engine stands for wazero's version, the system and the processor's features. It is part of an entry's
	// name, since wazero would not find another's code there, and would compile the module again in this process.
	engine string
}

// Open creates or opens the cache in dir.
func Open(dir string) (*Cache, error) {
	if err := privatedir.Make(dir); err != nil {
		return nil, err
	}
	engine, err := engineName(dir)
	if err != nil {
		return nil, err
	}
	return &Cache{dir, engine}, nil
}

// engineName is made of the path at which wazero keeps an empty module in a new cache.
func engineName(dir string) (string, error) {
	trial, err := os.MkdirTemp(dir, "trial-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(trial)
	cache, err := wazero.NewCompilationCacheWithDir(trial)
	if err != nil {
		return "", err
	}
	ctx := context.Background()
	defer cache.Close(ctx)
	engine := wazero.NewRuntimeWithConfig(ctx, wazero.NewRuntimeConfig().WithCompilationCache(cache))
	defer engine.Close(ctx)
	if _, err := engine.CompileModule(ctx, []byte("\x00asm\x01\x00\x00\x00")); err != nil {
		return "", err
	}
	kept, err := fs.Glob(os.DirFS(trial), "*/*")
	if len(kept) == 0 { // Where wazero has no compiler, it keeps nothing.
		return "", err
	}
	version, key := path.Split(kept[0])
	return fmt.Sprintf("%s-%.8s", path.Clean(version), key), nil
}

// Entry is the folder of one module. The engine keeps its native code there.
// The zero Entry is no folder: it holds nothing.
type Entry struct{ Dir string }

// Entry gives the entry for the module with a digest, and marks it as used. A nil
// Cache gives the zero Entry, as does an error.
func (c *Cache) Entry(digest [32]byte) (Entry, error) {
	if c == nil {
		return Entry{}, nil
	}
	dir, now := filepath.Join(c.dir, fmt.Sprintf("%s%x-%s-%s", entryPrefix, digest, prepare.Version(), c.engine)), time.Now()
	if err := errors.Join(os.MkdirAll(dir, 0o700), os.Chtimes(dir, now, now)); err != nil {
		return Entry{}, err
	}
	return Entry{dir}, nil
}

// Read gives the prepared module, or an error if it is missing or damaged.
func (e Entry) Read() (*prepare.Prepared, error) {
	prepared := new(prepare.Prepared)
	return prepared, e.ReadNote(preparedFile, prepared)
}

// Held is a prepared module, which can be read even after its entry has been deleted.
type Held struct{ file *os.File }

// Hold opens the prepared module, if it is whole. The caller must close it.
func (e Entry) Hold() (Held, error) {
	file, err := e.openSealed(preparedFile)
	return Held{file}, err
}

// Read gives the module.
func (h Held) Read() (*prepare.Prepared, error) {
	prepared := new(prepare.Prepared)
	return prepared, gob.NewDecoder(io.NewSectionReader(h.file, 0, math.MaxInt64)).Decode(prepared)
}

// Close lets go of the module.
func (h Held) Close() { h.file.Close() }

// Write stores the prepared module.
func (e Entry) Write(prepared *prepare.Prepared) error { return e.WriteNote(preparedFile, prepared) }

// WriteNote keeps a value under a name, for as long as the entry lasts.
func (e Entry) WriteNote(name string, value any) error {
	var data bytes.Buffer
	if err := gob.NewEncoder(&data).Encode(value); err != nil {
		return err
	}
	return e.writeSealed(name, data.Bytes())
}

// ReadNote gives what WriteNote kept, or an error if it is missing or damaged.
func (e Entry) ReadNote(name string, value any) error {
	file, err := e.openSealed(name)
	if err != nil {
		return err
	}
	defer file.Close()
	return gob.NewDecoder(file).Decode(value)
}

// RemoveNote deletes what WriteNote kept, if it can.
func (e Entry) RemoveNote(name string) { _ = os.Remove(filepath.Join(e.Dir, name)) }

// Compiled reports whether the entry has been filled. The prepared module is written after the native code.
func (e Entry) Compiled() bool {
	_, err := os.Stat(filepath.Join(e.Dir, preparedFile))
	return e.Dir != "" && err == nil
}

// Lock waits until no other process holds the cache's lock. That only saves work, so a failure is ignored.
func (e Entry) Lock() (unlock func()) {
	if e.Dir != "" {
		if unlock, err := lockedfile.MutexAt(filepath.Join(filepath.Dir(e.Dir), "lock")).Lock(); err == nil {
			return unlock
		}
	}
	return func() {}
}

// Remove deletes the entry. What it can't delete is met again, and does no harm.
func (e Entry) Remove() { _ = os.RemoveAll(e.Dir) }
