// Package backup copies all that a deployment has stored: to an archive, back from
// one, or straight to another database.
//
// An archive is a zip of
//
//	backup.json     its format, and that of the records
//	records.jsonl   the store at one moment, the same from either database
//	files/...       the data folder's own files, read after the records; of two
//	                neighbours with one name, the second counts
package backup

import (
	"archive/zip"
	"compress/flate"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"time"

	"github.com/deerflow-wasm/deerflow/internal/store"
)

const (
	format       = 1
	manifestName = "backup.json"
	recordsName  = "records.jsonl"
	filesPrefix  = "files/"
)

type manifest struct {
	Format        int       `json:"format"`
	RecordsFormat int       `json:"records_format"`
	CreatedAt     time.Time `json:"created_at"`
}

// Write makes an archive of the records, and of the files in the data folder. It notes the records'
// own format, so the version that stored them can restore it.
func (j *Job) Write(ctx context.Context, w io.Writer, records Records, recordsFormat int, dataDir string) error {
	archive := zip.NewWriter(w)
	// A server's database can't reuse what is freed until its records have been read.
	archive.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) { return flate.NewWriter(w, flate.BestSpeed) })
	now := time.Now().UTC()
	part, err := archive.CreateHeader(&zip.FileHeader{Name: manifestName, Modified: now})
	if err != nil {
		return err
	}
	if err := json.NewEncoder(part).Encode(manifest{format, recordsFormat, now}); err != nil {
		return err
	}
	if part, err = archive.CreateHeader(&zip.FileHeader{Name: recordsName, Modified: now, Method: zip.Deflate}); err != nil {
		return err
	}
	if err := Encode(part, j.countRecords(records)); err != nil {
		return fmt.Errorf("records: %w", err)
	}
	err = j.countFiles(ctx, j.inFolder(ctx, dataDir))(func(f file) error {
		header := &zip.FileHeader{Name: filesPrefix + f.name, Modified: f.changed, Method: zip.Deflate}
		header.SetMode(f.mode)
		if f.mode.IsDir() {
			header.Name += "/"
		}
		part, err := archive.CreateHeader(header)
		if err == nil {
			_, err = io.Copy(part, f.content)
		}
		return err
	})
	if err != nil {
		return err
	}
	return archive.Close()
}

// Archive is a backup that this version can restore.
type Archive struct {
	zip *zip.ReadCloser
}

// Open reads what a backup says of itself.
func Open(name string) (*Archive, error) {
	archive, err := zip.OpenReader(name)
	if errors.Is(err, zip.ErrFormat) {
		return nil, fmt.Errorf("%s is not a deerflow backup, or is cut short", name)
	} else if err != nil {
		return nil, err
	}
	var m manifest
	text, err := fs.ReadFile(archive, manifestName)
	switch {
	case err != nil || json.Unmarshal(text, &m) != nil || m.Format < 1:
		err = fmt.Errorf("%s is not a deerflow backup: it has no usable %s at its top", name, manifestName)
	case m.Format > format || m.RecordsFormat > store.Format:
		err = fmt.Errorf("%s was %w: upgrade deerflow", name, store.ErrNewerFormat)
	default:
		return &Archive{archive}, nil
	}
	return nil, errors.Join(err, archive.Close())
}

// Close releases the file.
func (a *Archive) Close() error { return a.zip.Close() }

// Restore fills an empty store, and a data folder that has no files yet.
func (j *Job) Restore(ctx context.Context, from *Archive, to *store.Store, dataDir string) error {
	records, err := from.zip.Open(recordsName)
	if err != nil {
		return fmt.Errorf("the backup is damaged: %w", err)
	}
	defer records.Close()
	return j.fill(ctx, to, dataDir, Decode(records), from.files)
}

func (a *Archive) files(visit func(file) error) error {
	for _, entry := range a.zip.File {
		name, isFile := strings.CutPrefix(entry.Name, filesPrefix)
		if !isFile || name == "" {
			continue
		}
		content, err := entry.Open()
		if err == nil {
			err = errors.Join(visit(file{strings.TrimSuffix(name, "/"), entry.Mode(), entry.Modified, content}), content.Close())
		}
		if err != nil {
			return err
		}
	}
	return nil
}
