package boltdb

import (
	"errors"
	"fmt"
	"io/fs"
	"math/bits"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"github.com/deerflow-wasm/deerflow/internal/store/record"
)

// ErrLocked means that another process holds the file.
var ErrLocked = errors.New("in use by another deerflow process")

// A new or compacted file is made under the database's name, this, and a random ending,
// and is then renamed. So the database's own name never has a file that is half made.
//
// The lock belongs to a file and not to its name. That is safe because whoever has taken
// it removes all drafts, which fails any rename to come, and then checks that the name
// still has the file that they locked.
const draftInfix = ".new-"

// Open opens or creates a file. It does not wait for one that a writer holds.
func Open(path string) (*DB, error) {
	if err := create(path); err != nil {
		return nil, err
	}
	d, err := Salvage(path)
	if err != nil {
		return nil, err
	}
	var used int64
	err = errors.Join(d.damaged(), d.within(false, func(t *bolt.Tx) error {
		used = t.Size()
		return nil
	}), d.bolt.Close())
	if err == nil {
		err = d.hold(used)
	}
	if err != nil {
		return nil, err
	}
	return d, nil
}

// Salvage opens a file for reading only, and accepts damage that spares the records.
func Salvage(path string) (*DB, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	d := &DB{path: path}
	if info.Size() == 0 {
		return nil, d.foundWith("it is empty", restore+", or delete the file to start with no data")
	}
	if info, err := os.Lstat(path); err == nil && info.Mode().Type() == fs.ModeSymlink {
		if d.path, err = filepath.EvalSymlinks(path); err != nil { // so that a rename leaves the link
			return nil, err
		}
	}
	d.handle, err = openFile(d.path, bolt.Options{ReadOnly: true})
	if err == nil {
		if err = d.within(false, d.inspect); err != nil {
			_ = d.bolt.Close()
		}
	}
	if _, ofSystem := errors.AsType[syscall.Errno](err); ofSystem || errors.Is(err, ErrLocked) || errors.Is(err, record.ErrDamaged) {
		return nil, err
	} else if err != nil {
		return nil, d.found(err.Error())
	}
	return d, nil
}

// inspect reads all that bbolt takes on trust when it opens a file for writing.
func (d *DB) inspect(t *bolt.Tx) error {
	info, err := d.file.Stat()
	if err != nil {
		return err
	}
	if info.Size() < t.Size() {
		return d.found(fmt.Sprintf("it has %d of its %d bytes", info.Size(), t.Size()))
	}
	if err := t.ForEach(func([]byte, *bolt.Bucket) error { return nil }); err != nil {
		return err
	}
	_, err = readLayout(d.file, t)
	if errors.Is(err, errHeader) || errors.Is(err, errFreelist) {
		_ = d.foundWith(err.Error(), "save its records with `deerflow backup`, and "+restore)
		return nil
	}
	return err
}

// hold opens the file for writing.
func (d *DB) hold(used int64) (err error) {
	h, err := openForWriting(d.path, used)
	if err != nil {
		return err
	}
	// A file that has been replaced gives no right to remove drafts: they may be its successor's.
	if err = stillNamed(h.file, d.path); err == nil {
		removeDrafts(d.path)
		err = stillNamed(h.file, d.path)
	}
	if err != nil {
		return errors.Join(err, h.bolt.Close())
	}
	d.handle = h
	return nil
}

// stillNamed gives ErrLocked if another file has taken the path.
func stillNamed(file *os.File, path string) error {
	locked, lockedErr := file.Stat()
	named, namedErr := os.Stat(path)
	err := errors.Join(lockedErr, namedErr)
	if err == nil && !os.SameFile(locked, named) {
		return ErrLocked
	}
	return err
}

// headroom is how far a file may grow before bbolt must map it again. That waits for every
// open transaction and holds up all new ones, so it should not come during a backup. Where
// it can be had, the headroom is more than a server writes between two starts.
func headroom(used int64) int64 {
	switch {
	case runtime.GOOS == "windows": // where the file is made as long as its map
		return 32<<20 + used/4
	case bits.UintSize == 32:
		return 256 << 20
	}
	return min(64<<30, addressSpace()/16)
}

// readersLeave is how long a writer waits for a reader's lock. bbolt releases that only by closing the
// file, so our own outlives the close in a child process that is between its fork and its exec.
const readersLeave = time.Second

// openForWriting settles for less headroom if there is no space for it.
func openForWriting(path string, used int64) (handle, error) {
	for room := headroom(used); ; room /= 4 {
		size := used + room
		if room < 1<<20 || size != int64(int(size)) {
			size = 0
		}
		h, err := openFile(path, bolt.Options{InitialMmapSize: int(size), Timeout: readersLeave})
		if err == nil || size == 0 || errors.Is(err, ErrLocked) {
			return h, err
		}
	}
}

func openFile(path string, options bolt.Options) (h handle, err error) {
	options.Timeout = max(options.Timeout, time.Nanosecond) // one attempt at the lock; zero would wait for ever
	options.FreelistType = bolt.FreelistMapType
	options.OpenFile = func(name string, flag int, mode os.FileMode) (_ *os.File, err error) {
		h.file, err = os.OpenFile(name, flag&^os.O_CREATE, mode)
		return h.file, err
	}
	h.bolt, err = bolt.Open(path, 0, &options)
	if errors.Is(err, bolterrors.ErrTimeout) {
		err = ErrLocked
	}
	return h, err
}

// create makes a database with no tables, unless there is a file.
func create(path string) error {
	missing := func() bool {
		_, err := os.Lstat(path)
		return errors.Is(err, fs.ErrNotExist)
	}
	if !missing() {
		return nil
	}
	name, err := draft(path, func(handle) error { return nil })
	if err == nil {
		defer os.Remove(name)
		if missing() {
			err = replace(name, path)
		}
	}
	if !missing() { // Another process may have been quicker.
		return nil
	}
	return err
}

// draft makes a database beside path, which is closed and on disk when it returns.
func draft(path string, fill func(handle) error) (name string, err error) {
	file, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+draftInfix+"*")
	if err != nil {
		return "", err
	}
	var h handle
	if err = file.Close(); err == nil {
		h, err = openFile(file.Name(), bolt.Options{NoSync: true, NoGrowSync: true})
	}
	if err == nil {
		err = errors.Join(fill(h), h.file.Sync(), h.bolt.Close())
	}
	if err != nil {
		_ = os.Remove(file.Name())
		return "", err
	}
	return file.Name(), nil
}

func replace(draft, path string) error {
	if err := os.Rename(draft, path); err != nil {
		return err
	}
	if dir, err := os.Open(filepath.Dir(path)); err == nil {
		_, _ = dir.Sync(), dir.Close() // Not every system can sync a folder.
	}
	return nil
}

func removeDrafts(path string) {
	entries, _ := os.ReadDir(filepath.Dir(path))
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), filepath.Base(path)+draftInfix) {
			_ = os.Remove(filepath.Join(filepath.Dir(path), entry.Name()))
		}
	}
}
