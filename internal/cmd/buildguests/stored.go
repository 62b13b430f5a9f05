package main

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
)

// storedGuest is a guest's files in the folder that is embedded. All but the module
// start with an underscore, so that go:embed leaves them out.
type storedGuest struct{ dir, name string }

func (g storedGuest) moduleFile() string   { return filepath.Join(g.dir, g.name+".wasm.gz") }
func (g storedGuest) licencesFile() string { return filepath.Join(g.dir, "_"+g.name+".licences.txt") }

// digestFile is apart from the module, so that an edit which gives the same bytes adds a line to the history, not megabytes.
func (g storedGuest) digestFile() string { return filepath.Join(g.dir, "_"+g.name+".sources.txt") }

// builtFrom gives the digest of the sources, or "" if there is none.
func (g storedGuest) builtFrom() string {
	digest, _ := os.ReadFile(g.digestFile())
	return strings.TrimSpace(string(digest))
}

// module gives the WebAssembly, or nil if it can't be read.
func (g storedGuest) module() []byte {
	packed, _ := os.ReadFile(g.moduleFile())
	r, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil
	}
	wasm, err := io.ReadAll(r)
	if err != nil {
		return nil
	}
	return wasm
}

func (g storedGuest) compare(built product) error {
	licences, _ := os.ReadFile(g.licencesFile()) // a Go guest has none
	switch {
	case !bytes.Equal(g.module(), built.wasm):
		return fmt.Errorf("%s is not what its sources give: run task generate:tools -- %s", g.moduleFile(), g.name)
	case !bytes.Equal(licences, built.licences):
		return fmt.Errorf("%s is out of date: run task generate:tools -- %s", g.licencesFile(), g.name)
	}
	return nil
}

// replace writes the digest last, so that a guest that was only partly written stays stale.
func (g storedGuest) replace(built product, digest string) error {
	if err := os.Remove(g.digestFile()); err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	if !bytes.Equal(g.module(), built.wasm) {
		var packed bytes.Buffer
		w, _ := gzip.NewWriterLevel(&packed, gzip.BestCompression) // a valid level
		_, _ = w.Write(built.wasm)                                 // Close reports it
		if err := errors.Join(w.Close(), os.WriteFile(g.moduleFile(), packed.Bytes(), 0o644)); err != nil {
			return err
		}
	}
	if built.licences != nil {
		if err := os.WriteFile(g.licencesFile(), built.licences, 0o644); err != nil {
			return err
		}
	}
	return os.WriteFile(g.digestFile(), []byte(digest+"\n"), 0o644)
}
