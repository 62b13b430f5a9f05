package app

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"os"
	"path/filepath"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/internal/files/diskroom"
	"github.com/deerflow-wasm/deerflow/internal/files/threadfiles"
	"github.com/deerflow-wasm/deerflow/internal/store/record"
)

// ThreadFiles returns a thread's files, if key can name a thread.
func (a *App) ThreadFiles(key agent.ThreadKey) (threadfiles.Thread, error) {
	return a.Files.Of(key.UserID, key.ThreadID), checkKey(key)
}

// Upload copies local files into a thread, all of them or none.
func (a *App) Upload(ctx context.Context, key agent.ThreadKey, paths ...string) ([]agent.File, error) {
	if err := checkKey(key); err != nil {
		return nil, err
	}
	batch := func(yield func(threadfiles.Upload, error) bool) {
		for _, path := range paths {
			file, err := openRegular(path)
			if err != nil {
				yield(threadfiles.Upload{}, err)
				return
			}
			more := yield(threadfiles.Upload{Name: filepath.Base(path), Content: file}, nil)
			file.Close()
			if !more {
				return
			}
		}
	}
	saved, skipped, err := a.SaveUploads(ctx, key, batch, 0)
	if err == nil && len(skipped) > 0 {
		for _, file := range saved {
			err = errors.Join(err, a.DeleteUpload(ctx, key, file.Name))
		}
		err = errors.Join(fmt.Errorf("an upload can't be named %q: rename it", skipped[0]), err)
	}
	if err != nil {
		return nil, err
	}
	return Attachments(saved), nil
}

// SaveUploads stores a batch within its user's share of the disk. Room for the bytes that are
// expected is reserved at once, so that of batches which don't all fit, some are kept whole.
func (a *App) SaveUploads(ctx context.Context, key agent.ThreadKey, batch iter.Seq2[threadfiles.Upload, error], expected int64) ([]threadfiles.File, []string, error) {
	disk := a.Store.ClaimDisk(key)
	defer disk.Close() // a sweep settles what this can't
	// Even with none expected, since it is by its reservation that an upload which is cut short is found.
	if err := disk.Expect(max(expected, 1)); err != nil {
		return nil, nil, err
	}
	return a.Files.Of(key.UserID, key.ThreadID).SaveUploads(diskroom.With(ctx, disk.Take), disk.ID(), batch, a.UploadLimits())
}

// DeleteUpload removes the upload with the given file name, and gives its room back.
func (a *App) DeleteUpload(ctx context.Context, key agent.ThreadKey, name string) error {
	files, err := a.ThreadFiles(key)
	if err == nil {
		err = files.DeleteUpload(name)
	}
	if err != nil {
		return err
	}
	return a.Store.CountFiles(context.WithoutCancel(ctx), key)
}

// KeepFilesIfListed deletes what an upload has stored if its thread was deleted meanwhile, and then gives record.ErrNotFound.
func (a *App) KeepFilesIfListed(ctx context.Context, key agent.ThreadKey) error {
	ctx = context.WithoutCancel(ctx)
	_, err := a.Store.Thread(ctx, key.UserID, key.ThreadID)
	if errors.Is(err, record.ErrNotFound) {
		return errors.Join(err, a.removeFiles(ctx, key))
	}
	return nil
}

func (a *App) removeFiles(ctx context.Context, key agent.ThreadKey) error {
	if err := a.Files.Of(key.UserID, key.ThreadID).Remove(); err != nil {
		return err
	}
	return a.Store.CountFiles(ctx, key)
}

// openRegular looks first, since opening a named pipe would wait for ever.
func openRegular(path string) (*os.File, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	return os.Open(path)
}

// Attachments describes uploads as a message carries them.
func Attachments(stored []threadfiles.File) []agent.File {
	files := make([]agent.File, len(stored))
	for i, file := range stored {
		files[i] = agent.File{Name: file.Name, Size: file.Size, Path: file.Path}
	}
	return files
}

// UploadLimits bound one batch of uploads.
func (a *App) UploadLimits() threadfiles.Limits {
	u := a.Config.Uploads
	return threadfiles.Limits{MaxFiles: int(u.MaxFiles), MaxFileSize: int64(u.MaxFileSize), MaxTotalSize: int64(u.MaxTotalSize)}
}
