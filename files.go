package deerflow

import (
	"context"
	"io/fs"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/internal/app"
	"github.com/deerflow-wasm/deerflow/internal/files/threadfiles"
)

// Upload copies local files into a thread, all of them or none, within the
// configured limits. A name that is taken gets a number. Pass the result to
// [WithFiles] to attach the files to a message.
func (c *Client) Upload(threadID string, paths ...string) ([]agent.File, error) {
	return c.app.Upload(context.Background(), c.key(threadID), paths...)
}

// Uploads lists a thread's uploads, by name.
func (c *Client) Uploads(threadID string) ([]agent.File, error) {
	files, err := c.files(threadID)
	if err != nil {
		return nil, err
	}
	stored, err := files.ListUploads()
	return app.Attachments(stored), err
}

// DeleteUpload removes the upload with the given name.
func (c *Client) DeleteUpload(threadID, name string) error {
	return c.app.DeleteUpload(context.Background(), c.key(threadID), name)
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
	return c.app.ThreadFiles(c.key(threadID))
}
