//go:build !wasip1

package pdktest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"

	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/internal/files/blockfs"
	"github.com/deerflow-wasm/deerflow/pdk/internal/host"
)

// ownFolders are one call's /data and /tmp. A native handler calls package os directly, so /data
// is copied from the user's storage to a real folder, and back again if the handler succeeds.
type ownFolders struct {
	mu   sync.Mutex
	top  string
	open func(dir string) (*blockfs.FS, error) // fills /data; nil during the first install
	used bool                                  // /data was asked for
	data *blockfs.FS
	err  error
}

// path gives the real name of one that is under /data or /tmp.
func (o *ownFolders) path(name string) (real string, ok bool) {
	first, _, _ := strings.Cut(strings.TrimPrefix(name, "/"), "/")
	if first != "data" && first != "tmp" {
		return "", false
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	dir := filepath.Join(o.top, first)
	o.err = errors.Join(o.err, os.MkdirAll(dir, 0o700))
	if first == "data" && !o.used {
		o.used = true
		if o.open != nil && o.err == nil {
			o.data, o.err = o.open(dir)
		}
	}
	return filepath.Join(o.top, name), true
}

func (o *ownFolders) conn() host.Conn {
	return host.Conn{Path: func(name string) string {
		if real, ok := o.path(name); ok {
			return real
		}
		return mounts(nil).path(name)
	}}
}

// ownFolders gives a call's folders, and a function that removes them.
func (h *Host) ownFolders(ctx context.Context, session *hostfuncs.Session) (o *ownFolders, done func()) {
	o = &ownFolders{top: filepath.Join(h.dir, fmt.Sprint(h.calls.Add(1)))}
	o.open = func(dir string) (*blockfs.FS, error) {
		data, err := session.Data(ctx)
		if err == nil {
			err = copyOut(data, ".", dir)
		}
		if err == nil && h.setUp != nil {
			err = h.setUpOnce(data, o.top)
		}
		return data, err
	}
	if h.installTop == "" {
		return o, func() { _ = os.RemoveAll(o.top) }
	}
	// Install may have kept a name in a variable, so every call finds /data at that name, in turn.
	h.turn.Lock()
	o.top = h.installTop
	o.path("/data")
	return o, func() {
		_ = os.RemoveAll(o.top)
		h.turn.Unlock()
	}
}

func (h *Host) setUpOnce(data *blockfs.FS, top string) error {
	if stamp, err := data.Stamp(); err != nil || stamp != "" {
		return err
	}
	if err := h.setUp((&ownFolders{top: top}).conn()); err != nil {
		return fmt.Errorf("install, on the user's /data: %w", err)
	}
	return data.SetStamp("installed")
}

// save stores what the handler left in /data.
func (o *ownFolders) save() error {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.data == nil || o.err != nil {
		return o.err
	}
	real := os.DirFS(filepath.Join(o.top, "data"))
	if err := removeStale(o.data, ".", real); err != nil {
		return err
	}
	return fs.WalkDir(real, ".", func(name string, entry fs.DirEntry, err error) error {
		if _, missing := o.data.Stat(name); err != nil || entry.IsDir() && missing == nil {
			return err
		} else if entry.IsDir() {
			return o.data.Mkdir(name)
		}
		content, err := fs.ReadFile(real, name)
		if stored, missing := readFile(o.data, name); err != nil || missing == nil && bytes.Equal(stored, content) {
			return err
		}
		file, err := o.data.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC)
		if err != nil {
			return err
		}
		_, err = file.Write(content)
		return errors.Join(err, file.Close())
	})
}

// removeStale removes from a stored folder what the real one lacks, or has as another kind.
func removeStale(data *blockfs.FS, dir string, real fs.FS) error {
	entries, err := readDir(data, dir)
	for i := 0; err == nil && i < len(entries); i++ {
		name, isDir := path.Join(dir, entries[i].Name), entries[i].IsDir
		if isDir {
			err = removeStale(data, name, real)
		}
		if info, missing := fs.Stat(real, name); err == nil && (missing != nil || info.IsDir() != isDir) {
			err = data.Remove(name, isDir)
		}
	}
	return err
}

func copyOut(data *blockfs.FS, dir, to string) error {
	entries, err := readDir(data, dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		name, real := path.Join(dir, entry.Name), filepath.Join(to, entry.Name)
		if entry.IsDir {
			err = errors.Join(os.Mkdir(real, 0o700), copyOut(data, name, real))
		} else {
			content, unread := readFile(data, name)
			err = errors.Join(unread, os.WriteFile(real, content, 0o600), os.Chtimes(real, entry.Modified, entry.Modified))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func readDir(data *blockfs.FS, name string) ([]blockfs.Info, error) {
	dir, err := data.OpenFile(name, os.O_RDONLY)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	return dir.ReadDir(0)
}

func readFile(data *blockfs.FS, name string) ([]byte, error) {
	file, err := data.OpenFile(name, os.O_RDONLY)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content := make([]byte, file.Stat().Size)
	_, err = file.Read(content)
	return content, err
}
