// Package javascript runs a plugin that is a script, on QuickJS. The engine's source is in
// builtins/javascript, and the kit that a build puts into the script is pdk/typescript.
//
// The engine evaluates the file plugin.js as a module, once, before the snapshot.
package javascript

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	_ "embed"
	"errors"
	"io"
	"sync"

	"github.com/deerflow-wasm/deerflow/runtime/internal/sandbox"
)

// Script is the file that the engine evaluates.
const Script = "plugin.js"

//go:embed dist/javascript.wasm.gz
var packed []byte

var digest = sync.OnceValue(func() [sha256.Size]byte { return sha256.Sum256(packed) })

func module() ([]byte, error) {
	r, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(r)
}

// Interpreter gives the engine for one plugin. Its script may read any of files, at any time.
func Interpreter(files map[string][]byte) (*sandbox.Interpreter, error) {
	if _, ok := files[Script]; !ok {
		return nil, errors.New("it has no " + Script + "; make it with `deerflow plugin build`")
	}
	return &sandbox.Interpreter{
		Digest: digest(), Read: module, Imports: imports,
		Enter: func(f *sandbox.Frame, handler string, input []byte) (sandbox.Result, error) {
			return enter(f, &call{files: files, handler: handler, input: input})
		},
	}, nil
}

func enter(f *sandbox.Frame, c *call) (sandbox.Result, error) {
	f.State = c
	export := "invoke"
	if c.handler == "install" {
		export = "install"
		if _, err := f.Run("_initialize"); err != nil {
			return sandbox.Result{}, err
		}
	}
	if _, err := f.Run(export); err != nil {
		return sandbox.Result{}, err
	}
	if !c.ended {
		return sandbox.Result{}, errors.New("the script ended with no result")
	}
	return c.result, nil
}
