package app

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/internal/files/threadfiles"
)

// ThreadFiles returns a thread's files, if key can name a thread.
func (a *App) ThreadFiles(key agent.ThreadKey) (threadfiles.Thread, error) {
	return a.Files.Of(key.UserID, key.ThreadID), checkKey(key)
}

// Upload copies local files into a thread, all of them or none.
func (a *App) Upload(key agent.ThreadKey, paths ...string) ([]agent.File, error) {
	files, err := a.ThreadFiles(key)
	if err != nil {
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
	saved, skipped, err := files.SaveUploads(batch, a.UploadLimits())
	if err == nil && len(skipped) > 0 {
		for _, file := range saved {
			err = errors.Join(err, files.DeleteUpload(file.Name))
		}
		err = errors.Join(fmt.Errorf("an upload can't be named %q: rename it", skipped[0]), err)
	}
	if err != nil {
		return nil, err
	}
	return Attachments(saved), nil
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
