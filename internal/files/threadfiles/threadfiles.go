// Package threadfiles keeps each thread's workspace, uploads and outputs.
//
// They are at DATA/users/USER/threads/THREAD/user-data on the host, and at
// /mnt/user-data to everyone else. Every access goes through an os.Root, so a symlink
// planted by a tool leads nowhere outside, and no error names a host path.
package threadfiles

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/deerflow-wasm/deerflow/internal/files/diskroom"
)

// A thread's folders, as tools and clients name them.
const (
	Mount     = "/mnt/user-data"
	Workspace = Mount + "/workspace"
	Uploads   = Mount + "/uploads"
	Outputs   = Mount + "/outputs"
)

// ErrPath means that a path or a file name is malformed, or is not a file of the
// thread's. A file that is merely missing is fs.ErrNotExist.
var ErrPath = errors.New("invalid path")

// Thread is one thread's files. Nothing is on disk until something is written.
type Thread struct {
	dir   string
	quota int64
}

// Store is where all threads' files are, and how much each thread may hold.
type Store struct {
	// Dir is the data folder.
	Dir string
	// Quota is the size, in bytes, past which nothing is written to a thread's folder. Zero is the default.
	Quota int64
}

// Of returns the files of a user's thread. Any IDs are safe to pass.
func (s Store) Of(userID, threadID string) Thread {
	return Thread{filepath.Join(s.Dir, "users", folderName(userID), "threads", folderName(threadID)), s.Quota}
}

var (
	plainID    = regexp.MustCompile(`^[a-z0-9_-]{1,64}$`)
	deviceName = regexp.MustCompile(`(?i)^(con|prn|aux|nul|com\d|lpt\d)(\.|$)`)
)

// folderName gives distinct IDs distinct names, also on a file system that ignores case.
func folderName(id string) string {
	if plainID.MatchString(id) && !deviceName.MatchString(id) {
		return id
	}
	return fmt.Sprintf("=%.16x", sha256.Sum256([]byte(id)))
}

// HostDir returns the host's path of /mnt/user-data, for mounting in a sandbox.
func (t Thread) HostDir() string { return filepath.Join(t.dir, "user-data") }

// Create makes the thread's three folders, if they are not there.
func (t Thread) Create() error {
	root, err := t.create()
	if err != nil {
		return err
	}
	return root.Close()
}

func (t Thread) create() (*os.Root, error) {
	if err := os.MkdirAll(t.HostDir(), 0o700); err != nil {
		return nil, named(Mount, err)
	}
	root, err := t.open()
	if err != nil {
		return nil, err
	}
	for _, folder := range []string{Workspace, Uploads, Outputs} {
		if err := root.Mkdir(path.Base(folder), 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
			root.Close()
			return nil, named(folder, err)
		}
	}
	return root, nil
}

func (t Thread) open() (*os.Root, error) {
	root, err := os.OpenRoot(t.HostDir())
	return root, named(Mount, err)
}

// Remove deletes all of the thread's files.
func (t Thread) Remove() error { return named(Mount, removeAll(t.dir)) }

// Clean returns the canonical form of a path below /mnt/user-data, whose leading slash
// may be missing.
func Clean(name string) (string, error) {
	clean := path.Clean("/" + name)
	if rel, ok := strings.CutPrefix(clean, Mount+"/"); ok && filepath.IsLocal(rel) && !strings.ContainsAny(rel, "\\\x00") {
		return clean, nil
	}
	return "", fmt.Errorf("%w: %.200q is not inside %s", ErrPath, name, Mount)
}

func relative(clean string) string { return strings.TrimPrefix(clean, Mount+"/") }

// Open opens the regular file at a path below /mnt/user-data, for reading.
func (t Thread) Open(name string) (*os.File, fs.FileInfo, error) {
	name, err := Clean(name)
	if err != nil {
		return nil, nil, err
	}
	root, err := t.open()
	if err != nil {
		return nil, nil, named(name, err)
	}
	defer root.Close()
	// Looking first keeps a named pipe from blocking the open.
	info, err := root.Stat(relative(name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil, named(name, err)
	}
	if err != nil || !info.Mode().IsRegular() {
		return nil, nil, fmt.Errorf("%w: %s is not a regular file inside %s", ErrPath, name, Mount)
	}
	file, err := root.Open(relative(name))
	return file, info, named(name, err)
}

// WriteFile writes a file below /mnt/user-data, and makes the folders above it.
func (t Thread) WriteFile(ctx context.Context, name string, data []byte) error {
	name, err := Clean(name)
	if err != nil {
		return err
	}
	root, err := t.create()
	if err != nil {
		return err
	}
	defer root.Close()
	if err := t.roomFor(int64(len(data))); err != nil {
		return err
	}
	if err := diskroom.Take(ctx, int64(len(data))+diskroom.PerEntry); err != nil {
		return err
	}
	if err := root.MkdirAll(path.Dir(relative(name)), 0o700); err != nil {
		return named(name, err)
	}
	return named(name, root.WriteFile(relative(name), data, 0o600))
}

// named puts name in the place of whatever path an error of the os package has.
func named(name string, err error) error {
	if err == nil {
		return nil
	}
	for {
		if e, ok := errors.AsType[*fs.PathError](err); ok {
			err = e.Err
		} else if e, ok := errors.AsType[*os.LinkError](err); ok {
			err = e.Err
		} else {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
}
