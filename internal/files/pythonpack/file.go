package pythonpack

import (
	"archive/zip"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// FileName is the usual name of the file that [Download] writes: a zip of the pinned wheels.
const FileName = "python-pack.zip"

// besideTheBinary gives where the full archive has that file, and where the container image does.
func besideTheBinary() []string {
	binary, err := os.Executable()
	if err == nil {
		binary, err = filepath.EvalSymlinks(binary)
	}
	if err != nil {
		return nil
	}
	dir := filepath.Dir(binary)
	return []string{filepath.Join(dir, FileName), filepath.Join(dir, "..", "share", "deerflow", FileName)}
}

// shippedFile passes over a file that an older release left there.
func (i *Installer) shippedFile() string {
	for _, path := range i.shipped {
		if i.pins.areIn(path) {
			return path
		}
	}
	return ""
}

func (p pins) areIn(path string) bool {
	archive, err := zip.OpenReader(path)
	if err != nil {
		return false
	}
	defer archive.Close()
	for _, w := range p.all() {
		if _, err := fs.Stat(archive, w.file); err != nil {
			return false
		}
	}
	return true
}

// copyFrom copies the wheels out of a zip or a folder, and checks the copies, which no one else can change.
func (p pins) copyFrom(from, dir string) error {
	info, err := os.Stat(from)
	if err != nil {
		return err
	}
	source := os.DirFS(from)
	if !info.IsDir() {
		archive, err := zip.OpenReader(from)
		if err != nil {
			return fmt.Errorf("%s is cut short, or is not from `deerflow runtime download python`: %w", from, err)
		}
		defer archive.Close()
		source = archive
	}
	for _, w := range p.all() {
		err := w.copy(source, dir)
		if errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("%s has no %s; make the file with `deerflow runtime download python`, using this release of deerflow", from, w.file)
		}
		if err != nil {
			return fmt.Errorf("%s: %s: %w", from, w.file, err)
		}
	}
	if err := p.check(os.DirFS(dir)); err != nil {
		return fmt.Errorf("%s: %w", from, err)
	}
	return nil
}

// copy stops a byte past the wheel's size, which is enough to spoil the digest of a file that is too long.
func (w wheel) copy(from fs.FS, dir string) error {
	file, err := from.Open(w.file)
	if err != nil {
		return err
	}
	defer file.Close()
	return create(filepath.Join(dir, w.file), io.LimitReader(file, w.size+1))
}

// check fails unless every wheel is there, with its pinned digest.
func (p pins) check(wheels fs.FS) error {
	for _, w := range p.all() {
		file, err := wheels.Open(w.file)
		if err != nil {
			return err
		}
		sum := sha256.New()
		_, err = io.Copy(sum, file)
		if err := errors.Join(err, file.Close()); err != nil {
			return err
		}
		if got := hex.EncodeToString(sum.Sum(nil)); got != w.sha256 {
			return fmt.Errorf("%s is damaged or is not the pinned file: its SHA-256 is %s, not %s", w.file, got, w.sha256)
		}
	}
	return nil
}

// Download fetches the wheels with pip, and writes them to a file for [Installer.Install] on any machine.
// The file is whole or is not there, and always has the same bytes. progress may be nil.
func Download(ctx context.Context, file string, progress func(Progress)) error {
	return pinned.download(ctx, file, progress)
}

func (p pins) download(ctx context.Context, file string, progress func(Progress)) error {
	parent, err := os.MkdirTemp(filepath.Dir(file), ".python-pack-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(parent)
	var wheels string
	done := make(chan struct{})
	go func() {
		defer close(done)
		wheels, err = p.fetch(ctx, filepath.Join(parent, workPrefix, downloadDir))
	}()
	watcher := Installer{options: Options{Dir: parent}, pins: p}
	_ = watcher.watch(context.WithoutCancel(ctx), done, progress) // fetch returns when ctx ends
	if err != nil {
		return err
	}
	partial := filepath.Join(parent, FileName)
	if err := p.writeZip(partial, wheels); err != nil {
		return err
	}
	return os.Rename(partial, file)
}

func (p pins) writeZip(path, wheels string) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	defer file.Close()
	archive := zip.NewWriter(file)
	for _, w := range p.all() {
		content, err := os.ReadFile(filepath.Join(wheels, w.file))
		if err != nil {
			return err
		}
		member, err := archive.CreateHeader(&zip.FileHeader{Name: w.file, Method: zip.Store, Modified: time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)})
		if err != nil {
			return err
		}
		if _, err := member.Write(content); err != nil {
			return err
		}
	}
	return errors.Join(archive.Close(), file.Close())
}
