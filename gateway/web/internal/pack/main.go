// Pack makes dist/workspace.zip from Vite's output folder, its one argument. Run it in
// the workspace's folder. The archive's comment is the hash of the sources.
package main

import (
	"archive/zip"
	"bytes"
	"compress/flate"
	"errors"
	"io"
	"io/fs"
	"log"
	"os"

	"github.com/deerflow-wasm/deerflow/gateway/web/internal/sources"
)

const target = "dist/workspace.zip"

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: pack FOLDER")
	}
	if err := pack(os.DirFS(os.Args[1])); err != nil {
		log.Fatal(err)
	}
}

// pack records no times or modes, so the same build gives the same bytes.
func pack(build fs.FS) error {
	hash, err := sources.Hash(os.DirFS("."))
	if err != nil {
		return err
	}
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	archive.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) {
		return flate.NewWriter(w, flate.BestCompression)
	})
	err = fs.WalkDir(build, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(build, name)
		if err != nil {
			return err
		}
		file, err := archive.Create(name)
		if err == nil {
			_, err = file.Write(data)
		}
		return err
	})
	if err := errors.Join(err, archive.SetComment(hash), archive.Close()); err != nil {
		return err
	}
	if err := os.WriteFile(target+".new", packed.Bytes(), 0o644); err != nil {
		return err
	}
	return os.Rename(target+".new", target)
}
