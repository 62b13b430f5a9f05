package threadfiles

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/deerflow-wasm/deerflow/internal/files/diskroom"
	"github.com/deerflow-wasm/deerflow/internal/files/threadfiles/document"
	"github.com/deerflow-wasm/deerflow/internal/text/errcode"
)

// ErrTooLarge means that an upload is over one of its Limits.
var ErrTooLarge = errors.New("upload is too large")

// Limits bound one batch of uploads. A zero is the default.
type Limits struct {
	MaxFiles     int   `yaml:"max_files"`      // 10
	MaxFileSize  int64 `yaml:"max_file_size"`  // in bytes; 50 MiB
	MaxTotalSize int64 `yaml:"max_total_size"` // in bytes; 100 MiB
}

// WithDefaults returns the limits with each zero filled in.
func (l Limits) WithDefaults() Limits {
	return Limits{cmp.Or(l.MaxFiles, 10), cmp.Or(l.MaxFileSize, 50<<20), cmp.Or(l.MaxTotalSize, 100<<20)}
}

// Upload is a file on its way in. Any folders in Name are dropped.
type Upload struct {
	Name    string
	Content io.Reader
}

// File is a stored upload.
type File struct {
	Name     string
	Size     int64
	Path     string // below Uploads
	Modified time.Time
}

// maxNameBytes leaves room for a "_N" in the 255 bytes that file systems allow.
const maxNameBytes = 240

// SaveUploads stores a batch, reading each file before it asks for the next. A name that
// is taken gets a number, as in "report_1.pdf", and one that no file can have is returned
// in skipped. If there is an error, none of the batch is kept. The ID is the batch's own, for [Thread.DropIncoming].
func (t Thread) SaveUploads(ctx context.Context, id string, batch iter.Seq2[Upload, error], limits Limits) (saved []File, skipped []string, err error) {
	root, err := t.create()
	if err != nil {
		return nil, nil, err
	}
	defer root.Close()
	staging, err := os.MkdirTemp(t.dir, incoming+id)
	if err != nil {
		return nil, nil, named(Uploads, err)
	}
	defer os.RemoveAll(staging)

	limits = limits.WithDefaults()
	room := limits.MaxTotalSize
	for upload, err := range batch {
		if err != nil {
			return nil, nil, err
		}
		if len(saved)+len(skipped) >= limits.MaxFiles {
			return nil, nil, errcode.With(fmt.Errorf("%w: more than %d files at once", ErrTooLarge, limits.MaxFiles), "too_many_files", "max", limits.MaxFiles)
		}
		name := upload.Name[strings.LastIndexAny(upload.Name, `/\`)+1:]
		if !validName(name) || len(name) > maxNameBytes {
			skipped = append(skipped, upload.Name)
			continue
		}
		size, err := receive(ctx, filepath.Join(staging, strconv.Itoa(len(saved))), upload.Content, min(limits.MaxFileSize, room)+1)
		switch room -= size; {
		case err != nil:
			return nil, nil, unlessDropped(named(name, err))
		case size > limits.MaxFileSize:
			err := fmt.Errorf("%w: %s is over the limit of %d bytes for a file", ErrTooLarge, name, limits.MaxFileSize)
			return nil, nil, errcode.With(err, "file_too_large", "name", name, "bytes", limits.MaxFileSize)
		case room < 0:
			err := fmt.Errorf("%w: the files together are over the limit of %d bytes", ErrTooLarge, limits.MaxTotalSize)
			return nil, nil, errcode.With(err, "files_too_large", "bytes", limits.MaxTotalSize)
		}
		saved = append(saved, File{Name: name, Size: size, Modified: time.Now()})
	}
	if err := t.roomFor(limits.MaxTotalSize - room); err != nil {
		return nil, nil, errcode.With(fmt.Errorf("%w: %w", ErrTooLarge, err), "thread_files_full", "bytes", t.Quota())
	}
	if err := t.publish(filepath.Base(staging), saved); err != nil {
		return nil, nil, unlessDropped(err)
	}
	return saved, skipped, nil
}

// incoming starts the name of a folder for files to arrive in. It is beside user-data, so that no tool sees half of one.
const incoming = "incoming"

// ErrDropped means that a batch was taken for one that had been cut short, and was deleted as it arrived.
var ErrDropped = errors.New("the upload was interrupted; send it again")

func unlessDropped(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return ErrDropped
	}
	return err
}

// DropIncoming deletes what has arrived of the batch with the given ID, or of all if that is "".
func (t Thread) DropIncoming(id string) {
	entries, _ := os.ReadDir(t.dir) // most threads have no folder
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), incoming+id) {
			_ = os.RemoveAll(filepath.Join(t.dir, entry.Name())) // at worst it goes with the thread
		}
	}
}

func validName(name string) bool {
	return filepath.IsLocal(name) && name != "." && strings.TrimSpace(name) != "" && utf8.ValidString(name) &&
		!strings.ContainsAny(name, `/\`) && !strings.ContainsFunc(name, unicode.IsControl)
}

func receive(ctx context.Context, name string, content io.Reader, limit int64) (int64, error) {
	if err := diskroom.Take(ctx, diskroom.PerEntry); err != nil {
		return 0, err
	}
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	size, err := io.Copy(counted{ctx, file}, io.LimitReader(content, limit))
	if err != nil {
		return 0, err
	}
	return size, file.Sync()
}

// counted takes room for each write before it is made.
type counted struct {
	ctx  context.Context
	file *os.File
}

func (c counted) Write(p []byte) (int, error) {
	if err := diskroom.Take(c.ctx, int64(len(p))); err != nil {
		return 0, err
	}
	return c.file.Write(p)
}

// publish moves the staged files into the uploads folder, and sets their final names.
func (t Thread) publish(staging string, files []File) error {
	root, err := os.OpenRoot(t.dir)
	if err != nil {
		return named(Uploads, err)
	}
	defer root.Close()
	const folder = "user-data/uploads/"
	if info, err := root.Lstat(path.Clean(folder)); err != nil || !info.IsDir() {
		return fmt.Errorf("%w: %s is not a folder", ErrPath, Uploads)
	}
	var claimed []string
	for i := range files {
		name, err := claim(root, path.Join(staging, strconv.Itoa(i)), folder, files[i].Name)
		if err != nil {
			for _, name := range claimed {
				_ = root.Remove(folder + name) // the first error is the one to report
			}
			return named(files[i].Name, err)
		}
		claimed = append(claimed, name)
		files[i].Name, files[i].Path = name, Uploads+"/"+name
	}
	return nil
}

// claim gives a staged file the first free variant of name.
func claim(root *os.Root, staged, folder, name string) (string, error) {
	ext := path.Ext(name)
	stem := strings.TrimSuffix(name, ext)
	for n := 1; ; n++ {
		err := place(root, staged, folder+name)
		if err == nil {
			return name, nil
		}
		if _, statErr := root.Lstat(folder + name); statErr != nil {
			return "", err
		}
		name = fmt.Sprintf("%s_%d%s", stem, n, ext)
	}
}

// place follows no symlink, and lets only one of two concurrent uploads have a name. A link
// makes the file appear whole. On a file system without links, a crash can leave it empty.
func place(root *os.Root, staged, name string) error {
	if err := root.Link(staged, name); err == nil || errors.Is(err, fs.ErrExist) {
		return err
	}
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	if err = cmp.Or(file.Close(), root.Rename(staged, name)); err != nil {
		_ = root.Remove(name)
	}
	return err
}

// ListUploads returns the regular files in the uploads folder, by name.
func (t Thread) ListUploads() ([]File, error) {
	root, err := t.open()
	var entries []fs.DirEntry
	if err == nil {
		defer root.Close()
		entries, err = fs.ReadDir(root.FS(), relative(Uploads))
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, named(Uploads, err)
	}
	files := []File{}
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && info.Mode().IsRegular() {
			files = append(files, File{entry.Name(), info.Size(), Uploads + "/" + entry.Name(), info.ModTime()})
		}
	}
	return files, nil
}

// DeleteUpload removes the upload with the given file name, and its text.
func (t Thread) DeleteUpload(name string) error {
	if !validName(name) {
		return fmt.Errorf("%w: %.200q is not a file name", ErrPath, name)
	}
	root, err := t.open()
	if err != nil {
		return named(name, err)
	}
	defer root.Close()
	_ = root.Remove(relative(document.TextOf(Uploads + "/" + name))) // most have none
	return named(name, root.Remove(relative(Uploads)+"/"+name))
}
