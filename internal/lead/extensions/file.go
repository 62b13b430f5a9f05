// Package extensions reads and edits extensions_config.json, which lists MCP
// servers and switches skills on and off.
//
// People edit the file too, so it is read afresh for every operation, and an
// edit keeps every key that it does not concern.
package extensions

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
)

// FileName is the file's name. It sits beside config.yaml.
const FileName = "extensions_config.json"

const maxFileSize = 1 << 20

// ErrInvalid marks a change that was refused. The file is then untouched.
var ErrInvalid = errors.New("invalid extensions configuration")

// File is an extensions_config.json, which need not exist yet. It is safe for
// concurrent use.
type File struct {
	path    string
	editing sync.Mutex
	// serversSet is what AfterSetServers was given.
	serversSet atomic.Pointer[func()]
}

// Open names the file. Nothing is read until it is used.
func Open(path string) *File { return &File{path: path} }

// object is a JSON object whose members pass through an edit unread.
type object map[string]json.RawMessage

func (o object) set(key string, value any) error {
	raw, err := marshal(value)
	o[key] = raw
	return err
}

// document is the file twice over: typed for reading, and raw for editing.
type document struct {
	typed struct {
		Servers map[string]entry `json:"mcpServers"`
		Skills  map[string]struct {
			Enabled *bool `json:"enabled"`
		} `json:"skills"`
	}
	raw object
	// blank means that the file is missing or has no text.
	blank bool
}

// section gives the entries under a top-level key, for editing.
func (d *document) section(key string) (map[string]object, error) {
	var entries map[string]object
	if raw, ok := d.raw[key]; ok {
		if err := json.Unmarshal(raw, &entries); err != nil {
			return nil, err
		}
	}
	if entries == nil {
		entries = map[string]object{}
	}
	return entries, nil
}

// edit changes the entries under one top-level key.
func (f *File) edit(key string, change func(doc *document, entries map[string]object) error) error {
	f.editing.Lock()
	defer f.editing.Unlock()
	doc, err := f.read()
	if err != nil {
		return err
	}
	entries, err := doc.section(key)
	if err != nil {
		return err
	}
	if err := change(doc, entries); err != nil {
		return err
	}
	if err := doc.raw.set(key, entries); err != nil {
		return err
	}
	data, err := marshal(doc.raw)
	if err != nil {
		return err
	}
	if len(data) > maxFileSize {
		return fmt.Errorf("%w: the file would be larger than 1 MiB", ErrInvalid)
	}
	return replace(f.path, data)
}

func marshal(value any) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(value)
	return out.Bytes(), err
}

// replace swaps the file's content in one step, so that neither a reader nor a
// crash sees half of it. A new file is private, because it may hold secrets.
func replace(path string, data []byte) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	temp, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+"-*")
	if err != nil {
		return err
	}
	defer os.Remove(temp.Name())
	if old, statErr := os.Stat(path); statErr == nil {
		err = temp.Chmod(old.Mode().Perm())
	}
	_, writeErr := temp.Write(data)
	if err := errors.Join(err, writeErr, temp.Sync(), temp.Close()); err != nil {
		return err
	}
	return os.Rename(temp.Name(), path)
}
