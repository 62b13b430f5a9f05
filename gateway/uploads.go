package gateway

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"mime/multipart"
	"net/http"
	"net/url"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/internal/files/threadfiles"
	"github.com/deerflow-wasm/deerflow/internal/store/record"
)

// multipartOverhead is room for the boundaries and headers around the files.
const multipartOverhead = 1 << 20

type fileView struct {
	Filename    string `json:"filename"`
	Size        int64  `json:"size"`
	Path        string `json:"path"` // never the host's
	VirtualPath string `json:"virtual_path"`
	ArtifactURL string `json:"artifact_url"`
}

func viewFiles(threadID string, files []threadfiles.File) []fileView {
	return each(files, func(f threadfiles.File) fileView {
		link := url.URL{Path: "/api/threads/" + threadID + "/artifacts" + f.Path}
		return fileView{Filename: f.Name, Size: f.Size, Path: f.Path, VirtualPath: f.Path, ArtifactURL: link.EscapedPath()}
	})
}

func (s *Server) files(thread agent.ThreadKey) threadfiles.Thread {
	return s.app.Files.Of(thread.UserID, thread.ThreadID)
}

// makingThread finds the thread in the path. With if_not_exists=create it makes one that is missing, and
// deletes that again if h puts nothing in it, as when the upload is refused or its sender leaves.
func (s *Server) makingThread(h handler) handler {
	return func(c *call) (err error) {
		key, ifMissing := c.threadKey(), c.query("if_not_exists")
		if err := oneOf("if_not_exists", ifMissing, "reject", "create"); err != nil {
			return err
		}
		if ifMissing == "create" {
			if _, err := s.addThread(c, key.ThreadID, nil); err == nil {
				defer func() { _ = s.app.DeleteThreadIfUnused(context.WithoutCancel(c.ctx), key) }() // At worst it stays listed.
			} else if !errors.Is(err, record.ErrExists) {
				return err
			}
		}
		if c.thread, err = s.app.Store.Thread(c.ctx, key.UserID, key.ThreadID); err != nil {
			return missing(err, "Thread")
		}
		return h(c)
	}
}

// upload streams each file to disk, so its size costs no memory.
func (s *Server) upload(c *call) error {
	limit := s.app.UploadLimits().WithDefaults().MaxTotalSize
	if err := c.limitBody(limit + multipartOverhead); err != nil {
		return asRefusal(err).as("files_too_large", "bytes", limit)
	}
	const how = `Send the files as multipart/form-data, in parts named "files".`
	parts, err := c.Request.MultipartReader()
	if err != nil {
		return invalid(how)
	}
	saved, skipped, err := s.app.SaveUploads(c.ctx, c.threadKey(), uploadsIn(parts), c.Request.ContentLength)
	if gone := s.app.KeepFilesIfListed(c.ctx, c.threadKey()); gone != nil {
		return missing(gone, "Thread")
	}
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return unreadable(err)
	case err != nil:
		return err
	case len(saved)+len(skipped) == 0:
		return invalid(how)
	}
	return c.ok(object{
		"success": len(skipped) == 0, "files": viewFiles(c.thread.ID, saved), "skipped_files": append([]string{}, skipped...),
		"message": fmt.Sprintf("Uploaded %d of %d.", len(saved), len(saved)+len(skipped)),
	})
}

func uploadsIn(parts *multipart.Reader) iter.Seq2[threadfiles.Upload, error] {
	return func(yield func(threadfiles.Upload, error) bool) {
		for {
			part, err := parts.NextPart()
			if err == io.EOF { // a wrapped EOF is a body that was cut short
				return
			}
			if err != nil {
				yield(threadfiles.Upload{}, unreadable(err))
				return
			}
			if part.FormName() == "files" && !yield(threadfiles.Upload{Name: part.FileName(), Content: part}, nil) {
				return
			}
		}
	}
}

func (s *Server) listUploads(c *call) error {
	files, err := s.files(c.threadKey()).ListUploads()
	if err != nil {
		return err
	}
	return c.ok(object{"files": viewFiles(c.thread.ID, files), "count": len(files)})
}

func (s *Server) deleteUpload(c *call) error {
	if err := s.app.DeleteUpload(c.ctx, c.threadKey(), c.param("name")); err != nil {
		return missingFile(err)
	}
	return c.ok(object{"success": true, "message": "File deleted."})
}

func missingFile(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return refuse(http.StatusNotFound, "File not found.").as("file_not_found")
	}
	return err
}
