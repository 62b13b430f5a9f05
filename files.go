package deerflow

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/internal/threadfiles"
)

// Upload copies local files into a thread, all of them or none, within the
// configured limits. A name that is taken gets a number. Pass the result to
// [WithFiles] to attach the files to a message.
func (c *Client) Upload(threadID string, paths ...string) ([]agent.File, error) {
	files, err := c.files(threadID)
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
			if file.Close(); !more {
				return
			}
		}
	}
	saved, skipped, err := files.SaveUploads(batch, c.app.UploadLimits())
	if err == nil && len(skipped) > 0 {
		for _, file := range saved {
			err = errors.Join(err, files.DeleteUpload(file.Name))
		}
		err = errors.Join(fmt.Errorf("an upload can't be named %q: rename it", skipped[0]), err)
	}
	if err != nil {
		return nil, err
	}
	return attachments(saved), nil
}

// openRegular looks first, since opening a named pipe would wait for ever.
func openRegular(path string) (*os.File, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	return os.Open(path)
}

// Uploads lists a thread's uploads, by name.
func (c *Client) Uploads(threadID string) ([]agent.File, error) {
	files, err := c.files(threadID)
	if err != nil {
		return nil, err
	}
	stored, err := files.ListUploads()
	return attachments(stored), err
}

// DeleteUpload removes the upload with the given name.
func (c *Client) DeleteUpload(threadID, name string) error {
	files, err := c.files(threadID)
	if err != nil {
		return err
	}
	return files.DeleteUpload(name)
}

// OpenArtifact opens a file of a thread by the path that the agent knows it by,
// such as /mnt/user-data/outputs/report.md. No path or symlink leads outside the
// thread's folder. Close the file when done.
func (c *Client) OpenArtifact(threadID, path string) (fs.File, error) {
	files, err := c.files(threadID)
	if err != nil {
		return nil, err
	}
	file, _, err := files.Open(path)
	if err != nil {
		return nil, err
	}
	return file, nil
}

func (c *Client) files(threadID string) (threadfiles.Thread, error) {
	return c.app.Files(c.key(threadID))
}

func attachments(stored []threadfiles.File) []agent.File {
	files := make([]agent.File, len(stored))
	for i, file := range stored {
		files[i] = agent.File{Name: file.Name, Size: file.Size, Path: file.Path}
	}
	return files
}
